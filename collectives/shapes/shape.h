/* Shapes, which MPI calls virtual topologies: a grid or graph laid over a communicator's ranks.
 *
 * A shape never changes, so duplicates share it. Ranks are never reordered. */
#pragma once

#include "collectives/collectives.h"

enum wf_shape_kind { WF_GRID, WF_GRAPH, WF_DISTRIBUTED_GRAPH };

struct wf_shape {
    enum wf_shape_kind kind;
    int references;
    struct wf_neighbours neighbours; /* Of this process. */
    union {
        struct wf_grid {
            int dimensions;
            const int *extents, *periodic;
        } grid;
        struct wf_graph {
            int nodes;
            const int *ends; /* Node n's edges end before edges[ends[n]], and begin where node n - 1's end. */
            const int *edges;
        } graph;
        struct wf_weights {
            const int *sources, *destinations; /* NULL if the graph has no weights. */
        } weights;
    };
    size_t used;
    int storage[];
};

/* A communicator with its shape. Both are NULL in a process that the shape leaves out. */
struct wf_shaped {
    struct wf_comm *comm;
    struct wf_shape *shape;
};

static inline struct wf_shape *wf_shape_hold(struct wf_shape *shape)
{
    shape->references++;
    return shape;
}

void wf_shape_release(struct wf_shape *shape); /* Takes NULL too. */

/* The rest is for those that make shapes. */

/* With storage for this many numbers. NULL when memory runs out. */
struct wf_shape *wf_shape_new(enum wf_shape_kind kind, size_t numbers);

/* Takes the next `count` numbers of the storage, and fills them from `values` unless that is NULL. */
int *wf_shape_store(struct wf_shape *shape, const int *values, size_t count);

/* Collective over `parent`: gives its first `size` ranks a communicator. Takes over `shape`, which is NULL in the
 * other ranks, or for want of memory. */
wf_status wf_shape_lay(struct wf_comm *parent, int size, struct wf_shape *shape, struct wf_shaped *made);

/* The same for the members that `builder` holds. */
wf_status wf_shape_lay_on(struct wf_comm *parent, struct wf_group_builder *builder, struct wf_shape *shape,
                          struct wf_shaped *made);

/* `name` is the list's, for the message. */
wf_status wf_shape_check_ranks(const char *name, const int *ranks, int count, int size);
