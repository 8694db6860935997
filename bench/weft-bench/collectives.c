/* Every collective. The size is that of one rank's block, or of the vector that is reduced. Roots take turns. */
#include <stdlib.h>

#include "bench.h"

enum { SIDES = 2 };

static int *counts, *places;
static MPI_Aint wide_places[SIDES];
static MPI_Datatype *types;
static MPI_Comm ring;
static MPI_Request request;

static int root(void)
{
    return (unsigned char)run.stamp % run.ranks;
}

static int doubles(void)
{
    return run.size / (int)sizeof(double);
}

/* ---- Moving ---- */

static void prepare_lists(void)
{
    size_t length = (size_t)run.ranks + SIDES;
    counts = allocate(length * sizeof *counts);
    places = allocate(length * sizeof *places);
    types = allocate(length * sizeof(MPI_Datatype));
    for (int i = 0; i < run.ranks || i < SIDES; i++) {
        counts[i] = run.size;
        places[i] = i * run.size;
        types[i] = MPI_BYTE;
    }
    wide_places[1] = run.size;
}

static void free_lists(void)
{
    free(counts);
    free(places);
    free(types);
}

/* A block's mark tells who sent it, and to whom. */
static char mark(int from, int to)
{
    return (char)(run.stamp + from + 16 * to);
}

static void write_for_all(void)
{
    write_lines(run.out, run.size, mark(run.rank, 0));
}

static void write_for_each(void)
{
    for (int rank = 0; rank < run.ranks; rank++) write_lines(block(run.out, rank), run.size, mark(run.rank, rank));
}

static void check_from_each(int to)
{
    for (int rank = 0; rank < run.ranks; rank++) check_lines(block(run.in, rank), run.size, mark(rank, to));
}

static void barrier(void)
{
    MPI_Barrier(WORLD);
}

static void bcast(void)
{
    if (run.rank == root()) write_lines(run.in, run.size, run.stamp);
    MPI_Bcast(run.in, run.size, MPI_BYTE, root(), WORLD);
    check_lines(run.in, run.size, run.stamp);
}

static void gather(void)
{
    write_for_all();
    MPI_Gather(run.out, run.size, MPI_BYTE, run.in, run.size, MPI_BYTE, root(), WORLD);
    if (run.rank == root()) check_from_each(0);
}

static void gatherv(void)
{
    write_for_all();
    MPI_Gatherv(run.out, run.size, MPI_BYTE, run.in, counts, places, MPI_BYTE, root(), WORLD);
    if (run.rank == root()) check_from_each(0);
}

static void scatter(void)
{
    if (run.rank == root()) write_for_each();
    MPI_Scatter(run.out, run.size, MPI_BYTE, run.in, run.size, MPI_BYTE, root(), WORLD);
    check_lines(run.in, run.size, mark(root(), run.rank));
}

static void scatterv(void)
{
    if (run.rank == root()) write_for_each();
    MPI_Scatterv(run.out, counts, places, MPI_BYTE, run.in, run.size, MPI_BYTE, root(), WORLD);
    check_lines(run.in, run.size, mark(root(), run.rank));
}

static void allgather(void)
{
    write_for_all();
    MPI_Allgather(run.out, run.size, MPI_BYTE, run.in, run.size, MPI_BYTE, WORLD);
    check_from_each(0);
}

static void allgatherv(void)
{
    write_for_all();
    MPI_Allgatherv(run.out, run.size, MPI_BYTE, run.in, counts, places, MPI_BYTE, WORLD);
    check_from_each(0);
}

static void alltoall(void)
{
    write_for_each();
    MPI_Alltoall(run.out, run.size, MPI_BYTE, run.in, run.size, MPI_BYTE, WORLD);
    check_from_each(run.rank);
}

static void alltoallv(void)
{
    write_for_each();
    MPI_Alltoallv(run.out, counts, places, MPI_BYTE, run.in, counts, places, MPI_BYTE, WORLD);
    check_from_each(run.rank);
}

static void alltoallw(void)
{
    write_for_each();
    MPI_Alltoallw(run.out, counts, places, types, run.in, counts, places, types, WORLD);
    check_from_each(run.rank);
}

/* ---- Neighbours on a ring ---- */

static void prepare_ring(void)
{
    prepare_lists();
    MPI_Cart_create(WORLD, 1, &run.ranks, (int[]){true}, false, &ring);
}

static void free_ring(void)
{
    free_lists();
    MPI_Comm_free(&ring);
}

static void write_for_sides(void)
{
    for (int side = 0; side < SIDES; side++) write_lines(block(run.out, side), run.size, mark(run.rank, 0));
}

static void check_from_sides(void)
{
    check_lines(block(run.in, 0), run.size, mark((run.rank + run.ranks - 1) % run.ranks, 0));
    check_lines(block(run.in, 1), run.size, mark((run.rank + 1) % run.ranks, 0));
}

static void neighbor_allgather(void)
{
    write_for_all();
    MPI_Neighbor_allgather(run.out, run.size, MPI_BYTE, run.in, run.size, MPI_BYTE, ring);
    check_from_sides();
}

static void neighbor_allgatherv(void)
{
    write_for_all();
    MPI_Neighbor_allgatherv(run.out, run.size, MPI_BYTE, run.in, counts, places, MPI_BYTE, ring);
    check_from_sides();
}

static void neighbor_alltoall(void)
{
    write_for_sides();
    MPI_Neighbor_alltoall(run.out, run.size, MPI_BYTE, run.in, run.size, MPI_BYTE, ring);
    check_from_sides();
}

static void neighbor_alltoallv(void)
{
    write_for_sides();
    MPI_Neighbor_alltoallv(run.out, counts, places, MPI_BYTE, run.in, counts, places, MPI_BYTE, ring);
    check_from_sides();
}

static void neighbor_alltoallw(void)
{
    write_for_sides();
    MPI_Neighbor_alltoallw(run.out, counts, wide_places, types, run.in, counts, wide_places, types, ring);
    check_from_sides();
}

/* ---- Reducing ---- */

static void reduce(void)
{
    write_terms(run.out, run.size);
    MPI_Reduce(run.out, run.in, doubles(), MPI_DOUBLE, MPI_SUM, root(), WORLD);
    if (run.rank == root()) check_sums(run.in, run.size, run.ranks);
}

static void allreduce(void)
{
    write_terms(run.out, run.size);
    MPI_Allreduce(run.out, run.in, doubles(), MPI_DOUBLE, MPI_SUM, WORLD);
    check_sums(run.in, run.size, run.ranks);
}

static void allreduce_in_place(void)
{
    write_terms(run.in, run.size);
    MPI_Allreduce(MPI_IN_PLACE, run.in, doubles(), MPI_DOUBLE, MPI_SUM, WORLD);
    check_sums(run.in, run.size, run.ranks);
}

static void iallreduce(void)
{
    write_terms(run.out, run.size);
    MPI_Iallreduce(run.out, run.in, doubles(), MPI_DOUBLE, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    check_sums(run.in, run.size, run.ranks);
}

static size_t vector_bytes(void)
{
    return (size_t)doubles() * sizeof(double);
}

static void write_terms_for_each(void)
{
    for (int rank = 0; rank < run.ranks; rank++) write_terms(run.out + (size_t)rank * vector_bytes(), vector_bytes());
}

static void reduce_scatter_block(void)
{
    write_terms_for_each();
    MPI_Reduce_scatter_block(run.out, run.in, doubles(), MPI_DOUBLE, MPI_SUM, WORLD);
    check_sums(run.in, run.size, run.ranks);
}

static void prepare_vector_lists(void)
{
    prepare_lists();
    for (int rank = 0; rank < run.ranks; rank++) counts[rank] = doubles();
}

static void reduce_scatter(void)
{
    write_terms_for_each();
    MPI_Reduce_scatter(run.out, run.in, counts, MPI_DOUBLE, MPI_SUM, WORLD);
    check_sums(run.in, run.size, run.ranks);
}

static void scan(void)
{
    write_terms(run.out, run.size);
    MPI_Scan(run.out, run.in, doubles(), MPI_DOUBLE, MPI_SUM, WORLD);
    check_sums(run.in, run.size, run.rank + 1);
}

static void exscan(void)
{
    write_terms(run.out, run.size);
    MPI_Exscan(run.out, run.in, doubles(), MPI_DOUBLE, MPI_SUM, WORLD);
    if (run.rank) check_sums(run.in, run.size, run.rank);
}

#define PER_RANK(function) #function, NULL, BYTES, .step = (function), .blocks = once_per_rank
#define LISTED(function) PER_RANK(function), .prepare = prepare_lists, .finish = free_lists
#define ON_RING(function)                                                                                              \
#function, NULL, BYTES, .step = (function), .blocks = twice, .prepare = prepare_ring, .finish = free_ring

static const struct benchmark members[] = {
    {"barrier", .step = barrier},
    {"bcast", NULL, BYTES, .step = bcast},
    {PER_RANK(gather)},
    {LISTED(gatherv)},
    {PER_RANK(scatter)},
    {LISTED(scatterv)},
    {PER_RANK(allgather)},
    {LISTED(allgatherv)},
    {PER_RANK(alltoall)},
    {LISTED(alltoallv)},
    {LISTED(alltoallw)},
    {ON_RING(neighbor_allgather)},
    {ON_RING(neighbor_allgatherv)},
    {ON_RING(neighbor_alltoall)},
    {ON_RING(neighbor_alltoallv)},
    {ON_RING(neighbor_alltoallw)},
    {"reduce", NULL, BYTES, .step = reduce},
    {"allreduce", NULL, BYTES, .step = allreduce},
    {"allreduce_in_place", NULL, BYTES, .step = allreduce_in_place},
    {"iallreduce", NULL, BYTES, .step = iallreduce},
    {PER_RANK(reduce_scatter_block)},
    {PER_RANK(reduce_scatter), .prepare = prepare_vector_lists, .finish = free_lists},
    {"scan", NULL, BYTES, .step = scan},
    {"exscan", NULL, BYTES, .step = exscan},
};

const struct group collectives = GROUP("collectives", members);
