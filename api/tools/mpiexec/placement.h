/* Which CPUs each rank gets. This is arithmetic on a topology; binding.h applies it to the host. */
#pragma once

#include "providers-glue/base.h"

#include <hwloc.h>

#define LEVEL_UNSET HWLOC_OBJ_TYPE_MAX

struct policy {
    bool unbound, report;
    hwloc_obj_type_t map_by, bind_to;
    int cores_per_rank;        /* 0 if it is not given. */
    int threads;               /* That each rank is expected to keep busy. */
    hwloc_bitmap_t interrupts; /* The CPUs whose cores are used last. NULL for those that serve the network. */
};

struct seat {
    hwloc_bitmap_t bound; /* Where the rank may run. */
    hwloc_bitmap_t own;   /* The part of that which no other rank, of any job, is to own. */
    hwloc_bitmap_t spare; /* For its progress thread: the nearest CPUs that no rank owns. It may stay empty. */
};

/* Fills the empty bitmaps of `seats`, owning only CPUs of `vacant`, which is a part of `allowed`. The policy
 * has its interrupts. False if the ranks do not fit. */
bool place_ranks(hwloc_topology_t topology, const struct policy *policy, hwloc_const_bitmap_t allowed,
                 hwloc_const_bitmap_t vacant, struct seat *seats, int count);
