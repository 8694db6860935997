/* Graphs: those that every process knows whole, and distributed ones, of which each knows its own edges. */
#pragma once

#include "collectives/shapes/shape.h"

/* Fails unless the graph is well formed and has at most `ranks` nodes. */
wf_status wf_graph_check(const struct wf_graph *graph, int ranks);

/* Sends nothing. */
wf_status wf_graph_create(struct wf_comm *parent, const struct wf_graph *graph, struct wf_shaped *made);

static inline int wf_graph_edge_count(const struct wf_graph *graph)
{
    return graph->nodes ? graph->ends[graph->nodes - 1] : 0;
}

/* Returns how many there are. */
int wf_graph_neighbours(const struct wf_graph *graph, int node, const int **neighbours);

/* Each process lists the edges that begin or end at it. `weights` is NULL if there are none. Sends nothing. */
wf_status wf_graph_create_adjacent(struct wf_comm *parent, const struct wf_neighbours *neighbours,
                                   const struct wf_weights *weights, struct wf_shaped *made);

/* Any edges at all: degrees[i] of them leave sources[i], for the next so many `destinations`. */
struct wf_edges {
    int source_count;
    const int *sources, *degrees, *destinations, *weights;
    bool weighted;
};

/* Brings each edge to its two ends in log2(ranks) exchanges. Bad edges in one process fail the call in all. */
wf_status wf_graph_create_distributed(struct wf_comm *parent, const struct wf_edges *edges, struct wf_shaped *made);

/* For those that make shapes. */
wf_status wf_graph_check_weights(const int *weights, int count);
