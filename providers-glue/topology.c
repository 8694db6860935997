#include "providers-glue/topology.h"

#include "providers-glue/procfs.h"

#include <dirent.h>
#include <hwloc.h>
#include <hwloc/glibc-sched.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static hwloc_topology_t topology;

static void load(void)
{
    hwloc_topology_t loaded;
    if (hwloc_topology_init(&loaded) != 0) return;
    /* The x86 component moves the caller to each CPU in turn, to learn little that Linux has not told. */
    hwloc_topology_set_components(loaded, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    /* Processes in different cgroups must number the objects alike. */
    hwloc_topology_set_flags(loaded, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    if (hwloc_topology_load(loaded) == 0)
        topology = loaded;
    else
        hwloc_topology_destroy(loaded);
}

struct hwloc_topology *wf_topology(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!topology) wf_set_last_error("hwloc cannot read this host's topology");
    return topology;
}

void wf_topology_set_aside(pthread_t thread, const char *cpus)
{
    hwloc_bitmap_t wanted = cpus && *cpus ? hwloc_bitmap_alloc() : NULL;
    int count = wanted && hwloc_bitmap_list_sscanf(wanted, cpus) == 0 ? hwloc_bitmap_last(wanted) + 1 : 0;
    cpu_set_t *mask = count > 0 ? CPU_ALLOC(count) : NULL;
    if (mask) {
        hwloc_cpuset_to_glibc_sched_affinity(NULL, wanted, mask, CPU_ALLOC_SIZE(count));
        pthread_setaffinity_np(thread, CPU_ALLOC_SIZE(count), mask);
    }
    CPU_FREE(mask);
    hwloc_bitmap_free(wanted);
}

static bool add_program_threads(hwloc_bitmap_t cpus, hwloc_bitmap_t one)
{
    DIR *threads = opendir("/proc/self/task");
    if (!threads) return false;
    for (const struct dirent *entry; (entry = readdir(threads));) {
        int thread = (int)strtol(entry->d_name, NULL, 10);
        struct wf_task task;
        if (!thread || !wf_task_read(getpid(), thread, &task) || strcmp(task.name, "weft-progress") == 0) continue;
        if (hwloc_get_proc_cpubind(topology, thread, one, HWLOC_CPUBIND_THREAD) == 0) hwloc_bitmap_or(cpus, cpus, one);
    }
    closedir(threads);
    return !hwloc_bitmap_iszero(cpus);
}

/* The binding may change at any time, so it is not kept. */
wf_status wf_topology_binding(hwloc_bitmap_t *binding)
{
    if (!wf_topology()) return WF_ERR_SYSTEM;
    hwloc_bitmap_t cpus = hwloc_bitmap_alloc(), one = hwloc_bitmap_alloc();
    wf_status status = cpus && one ? WF_OK : wf_no_memory();
    if (!status && !add_program_threads(cpus, one))
        status = wf_fail(WF_ERR_SYSTEM, "cannot read this process's CPU binding: %m");
    hwloc_bitmap_free(one);
    if (status)
        hwloc_bitmap_free(cpus);
    else
        *binding = cpus;
    return status;
}

static struct wf_place place_at(int depth, hwloc_const_bitmap_t binding)
{
    struct wf_place place = {hwloc_obj_type_string(hwloc_get_depth_type(topology, depth)), -1};
    hwloc_obj_t object = hwloc_get_next_obj_covering_cpuset_by_depth(topology, binding, depth, NULL);
    if (object && hwloc_bitmap_isincluded(binding, object->cpuset)) place.index = (int)object->logical_index;
    return place;
}

wf_status wf_topology_place(const char *type, struct wf_place *place)
{
    static const char scheme[] = "hwloc://";
    if (strncasecmp(type, scheme, strlen(scheme)) == 0) type += strlen(scheme);

    hwloc_bitmap_t binding;
    wf_status status = wf_topology_binding(&binding);
    if (status != WF_OK) return status;
    int depth;
    bool known = hwloc_type_sscanf_as_depth(type, NULL, topology, &depth) == 0 &&
                 (depth >= 0 || depth == HWLOC_TYPE_DEPTH_NUMANODE);
    *place = known ? place_at(depth, binding) : (struct wf_place){"Unknown", -1};
    hwloc_bitmap_free(binding);
    return WF_OK;
}

/* NUMA nodes hang beside hwloc's tree. As a level, they follow the objects that they are attached to. */
static int list_depths(int depths[WF_MOST_LEVELS])
{
    hwloc_obj_t holder = hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, 0);
    while (holder->depth < 0) holder = holder->parent;

    int count = 0;
    for (int depth = 0; depth < hwloc_topology_get_depth(topology) && count + 2 <= WF_MOST_LEVELS; depth++) {
        if (depth > 0) depths[count++] = depth;
        if (depth == holder->depth) depths[count++] = HWLOC_TYPE_DEPTH_NUMANODE;
    }
    return count;
}

wf_status wf_topology_places(struct wf_place places[WF_MOST_LEVELS], int *count)
{
    hwloc_bitmap_t binding;
    wf_status status = wf_topology_binding(&binding);
    if (status != WF_OK) return status;
    int depths[WF_MOST_LEVELS];
    *count = list_depths(depths);
    for (int i = 0; i < *count; i++) places[i] = place_at(depths[i], binding);
    hwloc_bitmap_free(binding);
    return WF_OK;
}

static void describe_level(FILE *out, int depth)
{
    hwloc_obj_t first = hwloc_get_obj_by_depth(topology, depth, 0);
    fprintf(out, "%u x %s", hwloc_get_nbobjs_by_depth(topology, depth), hwloc_obj_type_string(first->type));
    if (hwloc_obj_type_is_cache(first->type)) fprintf(out, " (%zu KiB)", (size_t)first->attr->cache.size / WF_KIB);
    if (first->type == HWLOC_OBJ_NUMANODE) fprintf(out, " (%zu MiB)", (size_t)first->total_memory / WF_MIB);
}

static void describe(FILE *out, hwloc_const_bitmap_t binding)
{
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    if (model) fprintf(out, "%s\n", model);

    int depths[WF_MOST_LEVELS];
    int count = list_depths(depths);
    for (int i = 0; i < count; i++) {
        describe_level(out, depths[i]);
        fputs(i + 1 < count ? ", " : "\n", out);
    }
    char cpus[256];
    hwloc_bitmap_list_snprintf(cpus, sizeof cpus, binding);
    fprintf(out, "this process may use CPUs %s\n", cpus);
}

wf_status wf_topology_describe(char *text, size_t size)
{
    hwloc_bitmap_t binding;
    wf_status status = wf_topology_binding(&binding);
    if (status != WF_OK) return status;
    FILE *out = fmemopen(text, size, "w");
    if (out) {
        describe(out, binding);
        fclose(out);
    } else {
        status = wf_no_memory();
    }
    hwloc_bitmap_free(binding);
    return status;
}

const char *wf_hwloc_version(void)
{
    hwloc_obj_t machine = wf_topology() ? hwloc_get_root_obj(topology) : NULL;
    const char *running = machine ? hwloc_obj_get_info_by_name(machine, "hwlocVersion") : NULL;
    return running ? running : HWLOC_VERSION;
}
