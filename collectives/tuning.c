#include "collectives/tuning.h"

struct wf_tuning wf_tuning = {
    .few_ranks = 8,
    .direct_ranks = 4,
    .crowded_direct_ranks = 8,
    .direct_ranks_per_cpu = 3,
    .direct_piece_ranks = 32,
    .dense_ranks = 16,

    .bcast_bytes = 256 * WF_KIB,
    .reduce_bytes = 64 * WF_KIB,
    .allreduce_bytes = 16 * WF_KIB,
    .direct_allreduce_bytes = 2 * WF_KIB,
    .by_cpu_allreduce_bytes = WF_MIB,
    .pair_allreduce_bytes = 256 * WF_KIB,
    .gather_block_bytes = 2 * WF_KIB,
    .alltoall_block_bytes = 256,
    .scan_piece_bytes = 8 * WF_KIB,

    .window = 32,
    .in_place_bytes = WF_MIB,
};
