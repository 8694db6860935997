#include "api/tools/mpiexec/interrupts.h"

#include "api/tools/mpiexec/fatal.h"
#include "providers-glue/procfs.h"

#include <dirent.h>
#include <glob.h>
#include <string.h>

static void add_interrupt(const char *number, hwloc_bitmap_t cpus)
{
    char list[4096];
    if (!wf_proc_read(list, sizeof list, "/proc/irq/%s/effective_affinity_list", number) &&
        !wf_proc_read(list, sizeof list, "/proc/irq/%s/smp_affinity_list", number))
        return;
    list[strcspn(list, "\n")] = '\0';
    hwloc_bitmap_t serving = need(hwloc_bitmap_alloc());
    if (hwloc_bitmap_list_sscanf(serving, list) == 0) hwloc_bitmap_or(cpus, cpus, serving);
    hwloc_bitmap_free(serving);
}

static bool add_listed(const char *device, const char *folder, hwloc_bitmap_t cpus)
{
    char *path = new_text("%s/%s", device, folder);
    DIR *interrupts = opendir(path);
    free(path);
    if (!interrupts) return false;
    for (const struct dirent *entry; (entry = readdir(interrupts));)
        if (*entry->d_name != '.') add_interrupt(entry->d_name, cpus);
    closedir(interrupts);
    return true;
}

static bool is_down(const char *device)
{
    char state[16];
    return wf_proc_read(state, sizeof state, "%s/operstate", device) && strcmp(state, "down\n") == 0;
}

void interrupts_find_cpus(hwloc_bitmap_t cpus)
{
    glob_t found;
    if (glob("/sys/class/{net,infiniband}/*", GLOB_BRACE | GLOB_NOSORT, NULL, &found) != 0) return;
    for (char **device = found.gl_pathv; *device; device++) {
        /* A virtio device has the interrupts of the PCI device above it. */
        if (!is_down(*device) && !add_listed(*device, "device/msi_irqs", cpus))
            add_listed(*device, "device/../msi_irqs", cpus);
    }
    globfree(&found);
}
