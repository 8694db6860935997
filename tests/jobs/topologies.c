// ranks: 7
#include <limits.h>

#include "members.h"

#define CHECK_LIST(list, ...) CHECK(memcmp(list, (int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__})) == 0)

static int kind_of(MPI_Comm comm)
{
    int kind;
    MPI_Topo_test(comm, &kind);
    return kind;
}

/* The checks run on a duplicate whose original is gone. */
static MPI_Comm replace(MPI_Comm original)
{
    MPI_Comm copy;
    MPI_Comm_dup(original, &copy);
    MPI_Comm_free(&original);
    return copy;
}

static void check_shifts(MPI_Comm grid, int row, int column)
{
    int from, to, heard[6] = {-1, -1, -1, -1, -1, -1};
    MPI_Cart_shift(grid, 0, 1, &from, &to);
    CHECK(from == (row > 0 ? world_rank - 2 : MPI_PROC_NULL) && to == (row < 2 ? world_rank + 2 : MPI_PROC_NULL));
    MPI_Cart_shift(grid, 2, INT_MAX, &from, &to);
    CHECK(from == 2 * row + !column && to == from);
    MPI_Cart_shift(grid, 0, INT_MIN, &from, &to);
    CHECK(from == MPI_PROC_NULL && to == MPI_PROC_NULL);
    MPI_Neighbor_allgather(&world_rank, 1, MPI_INT, heard, 1, MPI_INT, grid);
    CHECK_LIST(heard, row > 0 ? world_rank - 2 : -1, row < 2 ? world_rank + 2 : -1, world_rank, world_rank,
               world_rank ^ 1, world_rank ^ 1);
}

static void check_slices(MPI_Comm grid, int row, int column)
{
    MPI_Comm slice;
    int extents[2], periodic[2], coordinates[2];
    MPI_Cart_sub(grid, (int[]){1, 1, 0}, &slice);
    MPI_Cart_get(slice, 2, extents, periodic, coordinates);
    CHECK_LIST(extents, 3, 1);
    CHECK_LIST(periodic, 0, 1);
    CHECK_LIST(coordinates, row, 0);
    check_and_free(slice, (struct members){3, {column, column + 2, column + 4}});
    MPI_Cart_sub(grid, (int[]){0, 0, 1}, &slice);
    check_and_free(slice, (struct members){2, {2 * row, 2 * row + 1}});
}

static void cartesian(void)
{
    MPI_Comm grid;
    int extents[] = {0, 1, 0}, periodic[] = {0, 7, 1}, coordinates[3], rank, row = world_rank / 2,
        column = world_rank % 2;
    MPI_Dims_create(6, 3, extents);
    CHECK_LIST(extents, 3, 1, 2);
    MPI_Cart_map(MPI_COMM_WORLD, 3, extents, periodic, &rank);
    CHECK_EQUAL(rank, world_rank < 6 ? world_rank : MPI_UNDEFINED);
    MPI_Cart_create(MPI_COMM_WORLD, 3, extents, periodic, 1, &grid);
    CHECK((grid == MPI_COMM_NULL) == (world_rank >= 6));
    if (grid == MPI_COMM_NULL) return;
    grid = replace(grid);
    CHECK_EQUAL(kind_of(grid), MPI_CART);
    MPI_Cart_coords(grid, world_rank, 3, coordinates);
    CHECK_LIST(coordinates, row, 0, column);
    MPI_Cart_rank(grid, (int[]){row, -5, column - 4}, &rank);
    CHECK_EQUAL(rank, world_rank);
    check_shifts(grid, row, column);
    check_slices(grid, row, column);

    CHECK_ERROR(MPI_Cart_rank(grid, (int[]){3, 0, 0}, &rank), MPI_ERR_ARG, "not periodic");
    CHECK_ERROR(MPI_Cart_rank(grid, NULL, &rank), MPI_ERR_ARG, "coords is NULL");
    CHECK_ERROR(MPI_Cart_coords(grid, 6, 3, coordinates), MPI_ERR_RANK, "rank is 6");
    CHECK_ERROR(MPI_Cart_coords(grid, 0, 2, coordinates), MPI_ERR_ARG, "maxdims");
    CHECK_ERROR(MPI_Cart_shift(grid, 3, 1, &rank, &rank), MPI_ERR_ARG, "direction");
    CHECK_ERROR(MPI_Graphdims_get(grid, &rank, &rank), MPI_ERR_TOPOLOGY, "no graph");
    MPI_Comm_free(&grid);
}

static void graph(void)
{
    MPI_Comm star;
    int nodes, edge_count, ends[3], edges[5] = {0}, count;
    MPI_Graph_create(MPI_COMM_WORLD, 3, (int[]){2, 3, 4}, (int[]){2, 1, 0, 0}, 0, &star);
    CHECK((star == MPI_COMM_NULL) == (world_rank >= 3));
    if (star == MPI_COMM_NULL) return;
    star = replace(star);
    MPI_Graphdims_get(star, &nodes, &edge_count);
    CHECK(kind_of(star) == MPI_GRAPH && nodes == 3 && edge_count == 4);
    MPI_Graph_get(star, 3, 1, ends, edges);
    CHECK_LIST(ends, 2, 3, 4);
    CHECK_LIST(edges, 2, 0);
    MPI_Graph_neighbors_count(star, 0, &count);
    MPI_Graph_neighbors(star, 0, 5, edges);
    CHECK(count == 2 && edges[0] == 2 && edges[1] == 1);
    check_and_free(star, (struct members){3, {0, 1, 2}});
}

enum { MOST_EDGES = 3000 };

struct edges {
    int count, sources[MOST_EDGES], destinations[MOST_EDGES], weights[MOST_EDGES];
};

static void add_edge(struct edges *edges, int source, int destination, int weight)
{
    edges->sources[edges->count] = source;
    edges->destinations[edges->count] = destination;
    edges->weights[edges->count++] = weight;
}

static bool same(const int *a, const int *b, int count)
{
    return memcmp(a, b, count * sizeof *a) == 0;
}

static void check_edges(MPI_Comm comm, const struct edges *in, const struct edges *out)
{
    static int ranks[2][MOST_EDGES], weights[2][MOST_EDGES];
    int in_count, out_count, weighted;
    MPI_Dist_graph_neighbors_count(comm, &in_count, &out_count, &weighted);
    CHECK(kind_of(comm) == MPI_DIST_GRAPH && in_count == in->count && out_count == out->count && weighted);
    MPI_Dist_graph_neighbors(comm, MOST_EDGES, ranks[0], weights[0], MOST_EDGES, ranks[1], weights[1]);
    CHECK(same(ranks[0], in->sources, in_count) && same(weights[0], in->weights, in_count));
    CHECK(same(ranks[1], out->destinations, out_count) && same(weights[1], out->weights, out_count));
    MPI_Neighbor_alltoall(out->weights, 1, MPI_INT, weights[0], 1, MPI_INT, comm);
    CHECK(same(weights[0], in->weights, in_count));
    MPI_Comm_free(&comm);
}

/* Each rank in turn names some edges between any ranks, repeats and loops included. */
static void distributed(int edge_count)
{
    static struct edges named, in, out;
    static int ones[MOST_EDGES];
    uint64_t seed = edge_count;
    named.count = in.count = out.count = 0;
    for (int i = 0; i < edge_count; i++) {
        int source = random_below(&seed, world_size), destination = random_below(&seed, world_size);
        if (i * world_size / edge_count == world_rank) add_edge(&named, source, destination, i);
        if (destination == world_rank) add_edge(&in, source, destination, i);
        if (source == world_rank) add_edge(&out, source, destination, i);
        ones[i] = 1;
    }
    MPI_Comm comm;
    CHECK(!MPI_Dist_graph_create(MPI_COMM_WORLD, named.count, named.sources, ones, named.destinations,
                                 named.count ? named.weights : MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &comm));
    check_edges(replace(comm), &in, &out);
    CHECK(!MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, in.count, in.sources, in.weights, out.count, out.destinations,
                                          out.weights, MPI_INFO_NULL, 0, &comm));
    check_edges(comm, &in, &out);
}

static void bad_input(void)
{
    MPI_Comm made;
    int zero = 0, one = 1, minus = -1, count;
    CHECK_EQUAL(kind_of(MPI_COMM_WORLD), MPI_UNDEFINED);
    CHECK_ERROR(MPI_Cartdim_get(MPI_COMM_WORLD, &count), MPI_ERR_TOPOLOGY, "no Cartesian");
    CHECK_ERROR(MPI_Dims_create(7, 2, (int[]){2, 0}), MPI_ERR_DIMS, "multiple");
    CHECK_ERROR(MPI_Cart_create(MPI_COMM_WORLD, 1, &zero, &zero, 0, &made), MPI_ERR_DIMS, "dims[0]");
    CHECK_ERROR(MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){65536, 65536}, (int[]){0, 0}, 0, &made), MPI_ERR_ARG,
                "7 ranks");
    CHECK_ERROR(MPI_Graph_create(MPI_COMM_WORLD, 2, (int[]){1, 0}, &zero, 0, &made), MPI_ERR_ARG, "index[1]");
    CHECK_ERROR(MPI_Graph_create(MPI_COMM_WORLD, 1, &one, &one, 0, &made), MPI_ERR_RANK, "edges[0]");
    CHECK_ERROR(MPI_Graph_create(MPI_COMM_WORLD, 1, &one, NULL, 0, &made), MPI_ERR_ARG, "edges is NULL");
    int code =
        MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &zero, &minus, 0, NULL, &zero, MPI_INFO_NULL, 0, &made);
    CHECK_ERROR(code, MPI_ERR_ARG, "negative");

    int destination = world_rank == 3 ? 99 : 0;
    code = MPI_Dist_graph_create(MPI_COMM_WORLD, 1, &zero, &one, &destination, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &made);
    CHECK_ERROR(code, MPI_ERR_RANK, "in rank 3, destinations[0] is 99");
    CHECK(made == MPI_COMM_NULL);
}

int main(void)
{
    start_job();
    return_errors();
    cartesian();
    graph();
    bad_input();
    distributed(0);
    distributed(4);
    distributed(MOST_EDGES);
    return MPI_Finalize();
}
