/* Every number that chooses between algorithms. All members of a communicator must have the same values. Only tests
 * change them, to reach each algorithm with few ranks and little data. */
#pragma once

#include "providers-glue/base.h"

struct wf_tuning {
    /* Up to so many ranks (at least 1)... */
    int few_ranks;            /* ...blocks go straight to their owners, and bcast and scan have no long algorithm. */
    int direct_ranks;         /* ...on one host, barrier and short allreduce take one round, and reduce is a tree. */
    int crowded_direct_ranks; /* ...the same, where ranks outnumber CPUs and each round costs a context switch. */
    int direct_ranks_per_cpu; /* ...on each CPU, that one round also beats meeting by CPU. */
    int direct_piece_ranks;   /* ...the pieces of a long reduction may go straight to their owners. */
    int dense_ranks;          /* ...alltoallv sends its empty blocks too, which checks them. */

    /* Data is short up to so many bytes. */
    size_t bcast_bytes, reduce_bytes, allreduce_bytes;
    size_t direct_allreduce_bytes; /* Where all send to all. */
    size_t by_cpu_allreduce_bytes; /* Where a CPU's leader has room for all its members' data. */
    size_t pair_allreduce_bytes;   /* Two ranks move no more by swapping everything, but in place they need a copy. */
    size_t gather_block_bytes, alltoall_block_bytes, scan_piece_bytes;

    int window;            /* How many peers a member deals with at once. */
    size_t in_place_bytes; /* How much an alltoall in place sets aside at once, if no block is larger. */

    /* What to pretend about the machine. */
    const int *hosts; /* If not NULL, the host of each rank of this job. */
    enum { WF_CPUS_AS_THEY_ARE, WF_CPUS_TOO_FEW, WF_CPUS_ENOUGH } cpus;
    const int *shared_cpus; /* With too few and if not NULL, the CPU of each rank. */
};

extern struct wf_tuning wf_tuning;

/* Where the size chooses the algorithm, a member with long data first goes through the short algorithm with none, which
 * shows whether all have chosen alike. So an empty message always means "long", and no data at all counts as long. */
static inline bool wf_is_short(size_t bytes, size_t limit)
{
    return bytes - 1 < limit;
}
