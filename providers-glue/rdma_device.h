/* This host's RDMA devices, and the choice among them. */
#pragma once

#include <rdma/fabric.h>

#include "providers-glue/interface.h"
#include "providers-glue/rdma_address.h"

struct hwloc_topology;
struct hwloc_bitmap_s;

/* One address of a device that is up. */
struct wf_rdma_device {
    char name[64];
    enum wf_rdma_kind kind;
    struct wf_interface interface;
    int subnet_bits;
};

/* Whether the kernel has any at all, up or not. It costs a system call or two. */
bool wf_rdma_devices_exist(void);

/* Chooses among the endpoints that libfabric offers: by `wanted`, which is WEFT_IFACE's value or NULL, and then the
 * nearest to this process. Fails with WF_ERR_UNSUPPORTED if none will do. */
wf_status wf_rdma_device_choose(const struct fi_info *offers, const char *wanted, struct wf_rdma_device *device,
                                const struct fi_info **offer);

/* Calls `visit` for each offer that could be chosen. */
wf_status wf_rdma_devices_each(const struct fi_info *offers, void (*visit)(const struct wf_rdma_device *device));

/* How far a process that is bound to some CPUs is from a device that is next to others. Only the order has meaning. */
int wf_rdma_distance(struct hwloc_topology *topology, const struct hwloc_bitmap_s *process,
                     const struct hwloc_bitmap_s *device);
