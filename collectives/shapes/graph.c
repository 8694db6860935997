#include "collectives/shapes/graph.h"

wf_status wf_graph_check(const struct wf_graph *graph, int ranks)
{
    if (graph->nodes > ranks)
        return wf_fail(WF_ERR_ARG, "the graph has %d nodes, but the communicator has %d ranks", graph->nodes, ranks);
    for (int node = 0, begin = 0; node < graph->nodes; begin = graph->ends[node++])
        if (graph->ends[node] < begin)
            return wf_fail(WF_ERR_ARG, "index[%d] is %d, but it cannot be below %d", node, graph->ends[node], begin);
    return wf_shape_check_ranks("edges", graph->edges, wf_graph_edge_count(graph), graph->nodes);
}

int wf_graph_neighbours(const struct wf_graph *graph, int node, const int **neighbours)
{
    int begin = node ? graph->ends[node - 1] : 0;
    *neighbours = graph->edges + begin;
    return graph->ends[node] - begin;
}

static struct wf_shape *make_whole(const struct wf_graph *graph, int rank)
{
    size_t edge_count = wf_graph_edge_count(graph);
    struct wf_shape *shape = wf_shape_new(WF_GRAPH, graph->nodes + edge_count);
    if (!shape) return NULL;
    shape->graph.nodes = graph->nodes;
    shape->graph.ends = wf_shape_store(shape, graph->ends, graph->nodes);
    shape->graph.edges = wf_shape_store(shape, graph->edges, edge_count);
    const int *ranks;
    int count = wf_graph_neighbours(&shape->graph, rank, &ranks);
    shape->neighbours = (struct wf_neighbours){ranks, ranks, count, count, .cartesian = false};
    return shape;
}

wf_status wf_graph_create(struct wf_comm *parent, const struct wf_graph *graph, struct wf_shaped *made)
{
    wf_status status = wf_graph_check(graph, parent->local->size);
    if (status) return status;
    struct wf_shape *shape = parent->rank < graph->nodes ? make_whole(graph, parent->rank) : NULL;
    return wf_shape_lay(parent, graph->nodes, shape, made);
}

wf_status wf_graph_check_weights(const int *weights, int count)
{
    if (count > 0 && !weights) return wf_fail(WF_ERR_ARG, "%d edges have no array of weights", count);
    for (int i = 0; i < count; i++)
        if (weights[i] < 0) return wf_fail(WF_ERR_ARG, "weight %d is %d, but none can be negative", i, weights[i]);
    return WF_OK;
}

static struct wf_shape *make_adjacent(const struct wf_neighbours *neighbours, const struct wf_weights *weights)
{
    size_t in = neighbours->source_count, out = neighbours->destination_count;
    struct wf_shape *shape = wf_shape_new(WF_DISTRIBUTED_GRAPH, (weights ? 2 : 1) * (in + out));
    if (!shape) return NULL;
    shape->neighbours = *neighbours;
    shape->neighbours.sources = wf_shape_store(shape, neighbours->sources, in);
    shape->neighbours.destinations = wf_shape_store(shape, neighbours->destinations, out);
    shape->weights.sources = weights ? wf_shape_store(shape, weights->sources, in) : NULL;
    shape->weights.destinations = weights ? wf_shape_store(shape, weights->destinations, out) : NULL;
    return shape;
}

wf_status wf_graph_create_adjacent(struct wf_comm *parent, const struct wf_neighbours *neighbours,
                                   const struct wf_weights *weights, struct wf_shaped *made)
{
    int size = parent->local->size, in = neighbours->source_count, out = neighbours->destination_count;
    wf_status status = wf_shape_check_ranks("sources", neighbours->sources, in, size);
    if (!status) status = wf_shape_check_ranks("destinations", neighbours->destinations, out, size);
    if (!status && weights) status = wf_graph_check_weights(weights->sources, in);
    if (!status && weights) status = wf_graph_check_weights(weights->destinations, out);
    return status ? status : wf_shape_lay(parent, size, make_adjacent(neighbours, weights), made);
}
