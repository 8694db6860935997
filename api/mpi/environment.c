/* Versions, clocks, the host, and memory for messages. */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "api/mpi/call.h"
#include "providers-glue/memory.h"
#include "providers-glue/topology.h"

wf_status wf_mpi_get_version(int *version, int *subversion)
{
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return WF_OK;
}

wf_status wf_mpi_get_library_version(char *version, int *length)
{
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", PACKAGE_STRING);
    return WF_OK;
}

double wf_mpi_wtime(void)
{
    return (double)wf_now() / WF_SECOND;
}

double wf_mpi_wtick(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC, &tick);
    return (double)tick.tv_sec + (double)tick.tv_nsec / WF_SECOND;
}

/* It exists for profilers to intercept. */
wf_status wf_mpi_pcontrol(WF_UNUSED int level)
{
    return WF_OK;
}

wf_status wf_mpi_get_processor_name(char *name, int *length)
{
    struct utsname system;
    uname(&system);
    *length = snprintf(name, MPI_MAX_PROCESSOR_NAME, "%s", system.nodename);
    return WF_OK;
}

wf_status wf_mpi_get_hw_resource_info(MPI_Info *handle)
{
    struct wf_place places[WF_MOST_LEVELS];
    int count = 0;
    wf_baton_give(); /* The first call reads the topology. */
    wf_status status = wf_topology_places(places, &count);
    wf_baton_take();
    struct wf_mpi_info *info = NULL;
    for (int i = 0; i < count && !status; i++) {
        char key[MPI_MAX_INFO_KEY];
        snprintf(key, sizeof key, "hwloc://%s", places[i].type);
        status = wf_mpi_info_put(&info, key, places[i].index >= 0 ? "true" : "false");
    }
    if (!status) status = wf_mpi_info_export(info, handle);
    wf_mpi_info_destroy(info);
    return status;
}

/* What MPI_Alloc_mem has handed out, so that MPI_Free_mem can refuse anything else. For tsearch(). */
static void *allocations;

static int compare_addresses(const void *left, const void *right)
{
    return ((uintptr_t)left > (uintptr_t)right) - ((uintptr_t)left < (uintptr_t)right);
}

static wf_status read_alignment(const struct wf_mpi_info *info, size_t *alignment)
{
    static const char key[] = "mpi_minimum_memory_alignment";
    const char *text = wf_mpi_info_value(info, key);
    if (!text) return WF_OK;
    char *end = NULL;
    long long wanted = strtoll(text, &end, 10);
    if (*end || wanted <= 0 || (wanted & (wanted - 1)))
        return wf_mpi_fail(MPI_ERR_INFO_VALUE, "%s is \"%s\", which is no power of two", key, text);
    *alignment = WF_MAX(*alignment, (size_t)wanted);
    return WF_OK;
}

wf_status wf_mpi_alloc_mem(MPI_Aint size, struct wf_mpi_info *info, void *base)
{
    if (size < 0) return wf_mpi_fail(MPI_ERR_SIZE, "size is %lld, which is negative", (long long)size);
    size_t alignment = WF_CACHE_LINE;
    wf_status status = read_alignment(info, &alignment);
    if (status) return status;
    void *memory = wf_memory_allocate(WF_MAX(size, 1), alignment);
    if (memory && tsearch(memory, &allocations, compare_addresses)) {
        *(void **)base = memory;
        return WF_OK;
    }
    if (memory) wf_memory_free(memory);
    return wf_fail(WF_ERR_NO_MEMORY, "size is %lld, and that much cannot be had", (long long)size);
}

wf_status wf_mpi_free_mem(void *base)
{
    if (!base) return WF_OK;
    if (!tdelete(base, &allocations, compare_addresses))
        return wf_mpi_fail(MPI_ERR_BASE, "base is %p, which is not from MPI_Alloc_mem or has been freed", base);
    wf_memory_free(base);
    return WF_OK;
}

/* Unsigned, so that they wrap round. */
MPI_Aint wf_mpi_aint_add(MPI_Aint base, MPI_Aint displacement)
{
    return (MPI_Aint)((uintptr_t)base + (uintptr_t)displacement);
}

MPI_Aint wf_mpi_aint_diff(MPI_Aint minuend, MPI_Aint subtrahend)
{
    return (MPI_Aint)((uintptr_t)minuend - (uintptr_t)subtrahend);
}
