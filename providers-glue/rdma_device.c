#include "providers-glue/rdma_device.h"

#include <dirent.h>
#include <hwloc.h>
#include <hwloc/linux.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "providers-glue/topology.h"

#define DEVICES "/sys/class/infiniband"

struct candidate {
    struct wf_rdma_device device;
    const struct fi_info *offer;
    struct ifaddrs entry;
    int distance;
};

struct candidates {
    struct ifaddrs *interfaces;
    struct candidate *items;
    size_t count;
};

bool wf_rdma_devices_exist(void)
{
    DIR *folder = opendir(DEVICES);
    if (!folder) return false;
    const struct dirent *entry;
    while ((entry = readdir(folder)) && entry->d_name[0] == '.') continue;
    closedir(folder);
    return entry != NULL;
}

/* ---- Listing ---- */

/* WF_NO_RDMA if the kernel knows no such device: libfabric also offers variants, such as mlx5_0-xrc. */
static enum wf_rdma_kind kind_of(const struct fi_info *offer)
{
    char path[PATH_MAX], type[32] = "";
    snprintf(path, sizeof path, DEVICES "/%s/node_type", offer->domain_attr->name);
    FILE *file = fopen(path, "re");
    if (!file) return WF_NO_RDMA;
    bool iwarp = fgets(type, sizeof type, file) && strstr(type, "RNIC");
    fclose(file);
    const char *link = offer->nic && offer->nic->link_attr ? offer->nic->link_attr->network_type : NULL;
    return iwarp ? WF_IWARP : link && strcmp(link, "InfiniBand") == 0 ? WF_INFINIBAND : WF_ROCE;
}

static const struct ifaddrs *find_interface(const struct ifaddrs *entry, const union wf_socket_address *socket)
{
    union wf_socket_address address;
    while (entry && !(wf_interface_address(entry, &address) && wf_address_same_host(&address, socket)))
        entry = entry->ifa_next;
    return entry;
}

static int count_subnet_bits(const struct ifaddrs *entry)
{
    const unsigned char *mask = wf_address_host((const void *)entry->ifa_netmask);
    int bits = 0;
    for (size_t i = 0; i < wf_address_host_size(entry->ifa_addr->sa_family); i++) bits += __builtin_popcount(mask[i]);
    return bits;
}

static bool describe(const struct fi_info *offer, const struct ifaddrs *interfaces, struct candidate *candidate)
{
    const struct ifaddrs *entry = offer->src_addr ? find_interface(interfaces, offer->src_addr) : NULL;
    if (!entry) return false;
    *candidate = (struct candidate){
        .device = {.kind = kind_of(offer), .subnet_bits = count_subnet_bits(entry)}, .offer = offer, .entry = *entry};
    candidate->entry.ifa_next = NULL;
    snprintf(candidate->device.name, sizeof candidate->device.name, "%s", offer->domain_attr->name);
    return candidate->device.kind && !wf_interface_choose_among(&candidate->entry, NULL, &candidate->device.interface);
}

static struct candidate *find_candidate(const struct candidates *list, const struct wf_interface *interface)
{
    for (size_t i = 0; i < list->count; i++) {
        if (wf_address_same_host(&list->items[i].device.interface.address, &interface->address)) return &list->items[i];
    }
    return NULL;
}

static void free_candidates(struct candidates *list)
{
    freeifaddrs(list->interfaces);
    free(list->items);
}

static wf_status list_candidates(const struct fi_info *offers, struct candidates *list)
{
    size_t most = 1;
    for (const struct fi_info *offer = offers; offer; offer = offer->next) most++;
    *list = (struct candidates){0};
    if (getifaddrs(&list->interfaces)) return wf_fail(WF_ERR_SYSTEM, "cannot list the network interfaces: %m");
    if (!(list->items = calloc(most, sizeof *list->items))) {
        free_candidates(list);
        return wf_no_memory();
    }
    for (const struct fi_info *offer = offers; offer; offer = offer->next) {
        struct candidate *next = &list->items[list->count];
        if (describe(offer, list->interfaces, next) && !find_candidate(list, &next->device.interface)) list->count++;
    }
    return WF_OK;
}

wf_status wf_rdma_devices_each(const struct fi_info *offers, void (*visit)(const struct wf_rdma_device *device))
{
    struct candidates list;
    wf_status status = list_candidates(offers, &list);
    if (status) return status;
    for (size_t i = 0; i < list.count; i++) visit(&list.items[i].device);
    free_candidates(&list);
    return WF_OK;
}

/* ---- Choosing ---- */

/* The size of the smallest part of the machine that holds both. Within that, sharing a CPU is nearer than not. */
int wf_rdma_distance(hwloc_topology_t topology, hwloc_const_cpuset_t process, hwloc_const_cpuset_t device)
{
    hwloc_obj_t machine = hwloc_get_root_obj(topology);
    hwloc_obj_t ours = hwloc_get_obj_covering_cpuset(topology, process);
    hwloc_obj_t its = hwloc_get_obj_covering_cpuset(topology, device);
    hwloc_obj_t both = ours && its ? hwloc_get_common_ancestor_obj(topology, ours, its) : machine;
    return 2 * hwloc_bitmap_weight(both->cpuset) + !hwloc_bitmap_intersects(process, device);
}

/* Asking for one device's CPUs spares hwloc a scan of the whole PCI bus. Software devices are next to none. */
static void measure_distances(struct candidates *list)
{
    hwloc_topology_t topology = wf_topology();
    hwloc_cpuset_t process = NULL, device = hwloc_bitmap_alloc();
    bool known = device && wf_topology_binding(&process) == WF_OK;
    for (size_t i = 0; known && i < list->count; i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, DEVICES "/%s/device/local_cpus", list->items[i].device.name);
        if (hwloc_linux_read_path_as_cpumask(path, device)) hwloc_bitmap_zero(device);
        list->items[i].distance = wf_rdma_distance(topology, process, device);
    }
    hwloc_bitmap_free(process);
    hwloc_bitmap_free(device);
}

/* Names settle ties, so that like hosts choose alike. */
static int nearest_first(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    return a->distance != b->distance ? a->distance - b->distance : strverscmp(a->device.name, b->device.name);
}

static wf_status choose(struct candidates *list, const char *wanted, const struct candidate **chosen)
{
    struct wf_interface interface;
    if (!list->count) return wf_fail(WF_ERR_UNSUPPORTED, "no RDMA device of this host is up and has an IP address");
    if (list->count > 1) measure_distances(list);
    qsort(list->items, list->count, sizeof *list->items, nearest_first);
    for (size_t i = 1; i < list->count; i++) list->items[i - 1].entry.ifa_next = &list->items[i].entry;
    if (wf_interface_choose_among(&list->items->entry, wanted, &interface))
        return wf_fail(WF_ERR_UNSUPPORTED, "WEFT_IFACE=%s matches no interface that has an RDMA device, such as %s",
                       wanted, list->items->device.interface.name);
    *chosen = find_candidate(list, &interface);
    return WF_OK;
}

wf_status wf_rdma_device_choose(const struct fi_info *offers, const char *wanted, struct wf_rdma_device *device,
                                const struct fi_info **offer)
{
    struct candidates list;
    const struct candidate *chosen;
    wf_status status = list_candidates(offers, &list);
    if (status) return status;
    if (!(status = choose(&list, wanted, &chosen))) {
        *device = chosen->device;
        *offer = chosen->offer;
    }
    free_candidates(&list);
    return status;
}
