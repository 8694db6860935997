#include "api/mpi/call.h"
#include "api/mpi/communicator.h"
#include "api/mpi/topology.h"
#include "collectives/shapes/graph.h"

static wf_status check_graph_arguments(const struct wf_comm *comm, const struct wf_graph *graph)
{
    wf_status status = wf_mpi_check_intra(comm, "the communicator");
    return status ? status : wf_mpi_check_length(graph->nodes, "nnodes");
}

wf_status wf_mpi_graph_create(struct wf_comm *comm_old, int nnodes, const int indx[], const int edges[],
                              WF_UNUSED int reorder, MPI_Comm *comm_graph)
{
    struct wf_graph graph = {nnodes, indx, edges};
    struct wf_shaped made = {0};
    wf_status status = check_graph_arguments(comm_old, &graph);
    if (!status) status = wf_graph_create(comm_old, &graph, &made);
    return wf_mpi_shaped_deliver(status, &made, comm_old, NULL, comm_graph);
}

wf_status wf_mpi_graph_map(struct wf_comm *comm, int nnodes, const int indx[], const int edges[], int *newrank)
{
    struct wf_graph graph = {nnodes, indx, edges};
    wf_status status = check_graph_arguments(comm, &graph);
    if (!status) status = wf_graph_check(&graph, comm->local->size);
    if (!status) *newrank = comm->rank < nnodes ? comm->rank : MPI_UNDEFINED;
    return status;
}

/* Copies as many of `count` numbers as the program has `room` for. `argument` is the name of `room`. */
static wf_status copy_list(int *to, int room, const char *argument, const int *from, int count)
{
    if (room > 0) memcpy(to, from, WF_MIN(room, count) * sizeof *to);
    return wf_mpi_check_length(room, argument);
}

wf_status wf_mpi_graphdims_get(struct wf_comm *comm, int *nnodes, int *nedges)
{
    const struct wf_shape *shape;
    wf_status status = wf_mpi_find_shape(comm, WF_GRAPH, &shape);
    if (status) return status;
    *nnodes = shape->graph.nodes;
    *nedges = wf_graph_edge_count(&shape->graph);
    return WF_OK;
}

wf_status wf_mpi_graph_get(struct wf_comm *comm, int maxindex, int maxedges, int indx[], int edges[])
{
    const struct wf_shape *shape;
    wf_status status = wf_mpi_find_shape(comm, WF_GRAPH, &shape);
    if (status) return status;
    const struct wf_graph *graph = &shape->graph;
    status = copy_list(indx, maxindex, "maxindex", graph->ends, graph->nodes);
    return status ? status : copy_list(edges, maxedges, "maxedges", graph->edges, wf_graph_edge_count(graph));
}

static wf_status find_neighbours(const struct wf_comm *comm, int rank, const int **neighbours, int *count)
{
    const struct wf_shape *shape;
    wf_status status = wf_mpi_find_shape(comm, WF_GRAPH, &shape);
    if (!status) status = wf_mpi_check_rank(comm, rank, "rank");
    if (!status) *count = wf_graph_neighbours(&shape->graph, rank, neighbours);
    return status;
}

wf_status wf_mpi_graph_neighbors_count(struct wf_comm *comm, int rank, int *nneighbors)
{
    const int *found;
    return find_neighbours(comm, rank, &found, nneighbors);
}

wf_status wf_mpi_graph_neighbors(struct wf_comm *comm, int rank, int maxneighbors, int neighbors[])
{
    const int *found;
    int count;
    wf_status status = find_neighbours(comm, rank, &found, &count);
    return status ? status : copy_list(neighbors, maxneighbors, "maxneighbors", found, count);
}

/* The array behind an argument for weights, or NULL if it is one of the two constants. */
static int *weight_list(const int *weights)
{
    return weights == MPI_UNWEIGHTED || weights == MPI_WEIGHTS_EMPTY ? NULL : (int *)weights;
}

wf_status wf_mpi_dist_graph_create_adjacent(struct wf_comm *comm_old, int indegree, const int sources[],
                                            const int *sourceweights, int outdegree, const int destinations[],
                                            const int *destweights, struct wf_mpi_info *info, WF_UNUSED int reorder,
                                            MPI_Comm *comm_dist_graph)
{
    struct wf_neighbours neighbours = {sources, destinations, indegree, outdegree, .cartesian = false};
    struct wf_weights weights = {weight_list(sourceweights), weight_list(destweights)};
    bool weighted = sourceweights != MPI_UNWEIGHTED && destweights != MPI_UNWEIGHTED;
    struct wf_shaped made = {0};
    wf_status status = wf_mpi_check_intra(comm_old, "comm_old");
    if (!status) status = wf_mpi_check_length(indegree, "indegree");
    if (!status) status = wf_mpi_check_length(outdegree, "outdegree");
    if (!status && !weighted && ((indegree && weights.sources) || (outdegree && weights.destinations)))
        status = wf_fail(WF_ERR_ARG, "only one of sourceweights and destweights is MPI_UNWEIGHTED");
    if (!status) status = wf_graph_create_adjacent(comm_old, &neighbours, weighted ? &weights : NULL, &made);
    return wf_mpi_shaped_deliver(status, &made, comm_old, info, comm_dist_graph);
}

wf_status wf_mpi_dist_graph_create(struct wf_comm *comm_old, int n, const int sources[], const int degrees[],
                                   const int destinations[], const int *weights, struct wf_mpi_info *info,
                                   WF_UNUSED int reorder, MPI_Comm *comm_dist_graph)
{
    struct wf_edges edges = {n, sources, degrees, destinations, weight_list(weights), weights != MPI_UNWEIGHTED};
    struct wf_shaped made = {0};
    wf_status status = wf_mpi_check_intra(comm_old, "comm_old");
    if (!status) status = wf_graph_create_distributed(comm_old, &edges, &made);
    return wf_mpi_shaped_deliver(status, &made, comm_old, info, comm_dist_graph);
}

wf_status wf_mpi_dist_graph_neighbors_count(struct wf_comm *comm, int *indegree, int *outdegree, int *weighted)
{
    const struct wf_shape *shape;
    wf_status status = wf_mpi_find_shape(comm, WF_DISTRIBUTED_GRAPH, &shape);
    if (status) return status;
    *indegree = shape->neighbours.source_count;
    *outdegree = shape->neighbours.destination_count;
    *weighted = shape->weights.sources != NULL;
    return WF_OK;
}

/* Copies out the edges of one direction. */
static wf_status copy_edges(int *ranks, int *weights, int room, const char *argument, const int *all_ranks,
                            const int *all_weights, int count)
{
    wf_status status = copy_list(ranks, room, argument, all_ranks, count);
    if (status || !all_weights || weights == MPI_UNWEIGHTED || WF_MIN(room, count) == 0) return status;
    if (!weight_list(weights))
        return wf_fail(WF_ERR_ARG, "%s is %d, but there is no array for weights", argument, room);
    return copy_list(weights, room, argument, all_weights, count);
}

wf_status wf_mpi_dist_graph_neighbors(struct wf_comm *comm, int maxindegree, int sources[], int *sourceweights,
                                      int maxoutdegree, int destinations[], int *destweights)
{
    const struct wf_shape *shape;
    wf_status status = wf_mpi_find_shape(comm, WF_DISTRIBUTED_GRAPH, &shape);
    if (status) return status;
    const struct wf_neighbours *all = &shape->neighbours;
    status = copy_edges(sources, sourceweights, maxindegree, "maxindegree", all->sources, shape->weights.sources,
                        all->source_count);
    if (status) return status;
    return copy_edges(destinations, destweights, maxoutdegree, "maxoutdegree", all->destinations,
                      shape->weights.destinations, all->destination_count);
}
