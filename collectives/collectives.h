/* Collective operations on intra- and intercommunicators. The callers have checked ranks and buffers.
 *
 * With `later` NULL a call returns when this member's part is over. Otherwise it returns at once with a request; the
 * memory that the arguments describe must last until that is done, but the descriptions need not. */
#pragma once

#include "engine/request.h"

struct wf_reduction;

struct wf_later {
    bool persistent;            /* Make the request inactive, for wf_request_start(). */
    struct wf_request *request; /* The result. */
};

enum {
    WF_NOBODY = -1, /* No neighbour; or, as a root, another member of this side of an intercommunicator. */
    WF_ROOT = -2,   /* As a root in an intercommunicator: this process. */
};

/* A block for each rank or neighbour: those of `list` or, if that is NULL, copies of `first` that lie end to end. */
struct wf_buffers {
    const struct wf_buffer *list;
    struct wf_buffer first;
    ptrdiff_t stride;
};

static inline struct wf_buffers wf_buffers_of_bytes(const void *base, size_t bytes_each)
{
    return (struct wf_buffers){.first = wf_bytes(base, bytes_each), .stride = (ptrdiff_t)bytes_each};
}

static inline struct wf_buffers wf_buffers_of(const void *base, size_t count_each, struct wf_datatype *type)
{
    return (struct wf_buffers){.first = wf_buffer_of(base, count_each, type),
                               .stride = (ptrdiff_t)(count_each * (size_t)type->extent)};
}

/* The blocks of the "v" and "w" forms. If one member passes a list, all that pass blocks do. */
static inline struct wf_buffers wf_buffers_listed(const struct wf_buffer *list)
{
    return (struct wf_buffers){.list = list};
}

/* Blocks [first, first + count) of blocks that are not listed, as one buffer. */
static inline struct wf_buffer wf_buffer_run(const struct wf_buffers *blocks, int first, int count)
{
    uintptr_t base = (uintptr_t)blocks->first.base + (uintptr_t)first * (uintptr_t)blocks->stride;
    return (struct wf_buffer){(char *)base, blocks->first.bytes * (size_t)count, blocks->first.layout};
}

static inline struct wf_buffer wf_buffer_at(const struct wf_buffers *blocks, int index)
{
    return blocks->list ? blocks->list[index] : wf_buffer_run(blocks, index, 1);
}

wf_status wf_barrier(struct wf_comm *comm, struct wf_later *later);
wf_status wf_bcast(struct wf_comm *comm, const struct wf_buffer *buffer, int root, struct wf_later *later);

/* `all` matters only at the root, where `mine` is NULL if it is in place there. In the plain forms all blocks have one
 * size and are not listed. */
wf_status wf_gather(struct wf_comm *comm, const struct wf_buffer *mine, const struct wf_buffers *all, int root,
                    struct wf_later *later);
wf_status wf_gatherv(struct wf_comm *comm, const struct wf_buffer *mine, const struct wf_buffers *all, int root,
                     struct wf_later *later);
wf_status wf_scatter(struct wf_comm *comm, const struct wf_buffer *mine, const struct wf_buffers *all, int root,
                     struct wf_later *later);
wf_status wf_scatterv(struct wf_comm *comm, const struct wf_buffer *mine, const struct wf_buffers *all, int root,
                      struct wf_later *later);

/* These take listed blocks too. `mine` or `send` is NULL to work in place. */
wf_status wf_allgather(struct wf_comm *comm, const struct wf_buffer *mine, const struct wf_buffers *all,
                       struct wf_later *later);
wf_status wf_alltoall(struct wf_comm *comm, const struct wf_buffers *send, const struct wf_buffers *receive,
                      struct wf_later *later);

/* Reductions of `count` elements. They work in place if `send` equals `receive`. */
wf_status wf_reduce(struct wf_comm *comm, const void *send, void *receive, size_t count,
                    const struct wf_reduction *reduction, int root, struct wf_later *later);
wf_status wf_allreduce(struct wf_comm *comm, const void *send, void *receive, size_t count,
                       const struct wf_reduction *reduction, struct wf_later *later);
wf_status wf_scan(struct wf_comm *comm, const void *send, void *receive, size_t count,
                  const struct wf_reduction *reduction, struct wf_later *later);
wf_status wf_exscan(struct wf_comm *comm, const void *send, void *receive, size_t count,
                    const struct wf_reduction *reduction, struct wf_later *later);

/* Local rank r gets counts[r] elements of the result, or `count_each` if `counts` is NULL. */
wf_status wf_reduce_scatter(struct wf_comm *comm, const void *send, void *receive, const size_t *counts,
                            size_t count_each, const struct wf_reduction *reduction, struct wf_later *later);

/* Ranks, or WF_NOBODY. Repeated edges match in order, unless `cartesian`: then both lists hold each dimension's lower
 * and upper neighbour, and what is sent downwards arrives from above, even where the two are one process. */
struct wf_neighbours {
    const int *sources, *destinations;
    int source_count, destination_count;
    bool cartesian;
};

/* Sends a block to each destination and receives one from each source. A stride of 0 sends all the same block. */
wf_status wf_neighbour_exchange(struct wf_comm *comm, const struct wf_neighbours *neighbours,
                                const struct wf_buffers *send, const struct wf_buffers *receive,
                                struct wf_later *later);
