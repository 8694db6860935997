// ranks: 2 6
// threaded
/* Collectives as programs meet them: neighbourhoods, large-count forms, the background, threads and bad input. */
#include <limits.h>
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
#define CHECK_FAILS(call, class, words) check_failure(call, class, words, __LINE__)

enum { MOST = 6 };
static int rank, size;

static void check_failure(int code, int expected, const char *words, int line)
{
    char text[MPI_MAX_ERROR_STRING];
    int class, length;
    MPI_Error_class(code, &class);
    MPI_Error_string(code, text, &length);
    check_equal(class, expected, text, __FILE__, line);
    check_that(strstr(text, words), text, __FILE__, line);
}

static void finish(MPI_Request *request)
{
    CHECK_EQUAL(MPI_Wait(request, MPI_STATUS_IGNORE), MPI_SUCCESS);
}

/* Periodic dimensions of 1 and 2, where both neighbours are one process, and one that has ends. */
static void cartesian_blocks_cross_over(void)
{
    enum { EDGES = 6 };
    MPI_Comm grid;
    MPI_Cart_create(WORLD, 3, (int[]){1, 2, size / 2}, (int[]){1, 1, 0}, 0, &grid);
    int neighbours[EDGES], out[EDGES], in[EDGES], ranks[EDGES];
    for (int edge = 0; edge < EDGES; edge++) {
        if (edge % 2 == 0) MPI_Cart_shift(grid, edge / 2, 1, &neighbours[edge], &neighbours[edge + 1]);
        out[edge] = 10 * rank + edge;
        in[edge] = ranks[edge] = -1;
    }
    MPI_Request request;
    MPI_Ineighbor_allgather(&rank, 1, MPI_INT, ranks, 1, MPI_INT, grid, &request);
    MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid);
    MPI_Comm_free(&grid);
    finish(&request);
    for (int edge = 0; edge < EDGES; edge++) {
        bool absent = neighbours[edge] == MPI_PROC_NULL;
        CHECK_EQUAL(in[edge], absent ? -1 : 10 * neighbours[edge] + (edge ^ 1));
        CHECK_EQUAL(ranks[edge], absent ? -1 : neighbours[edge]);
    }
}

/* Many edges to the next rank. Edge e carries e % 3 numbers, and the blocks arrive backwards. */
static void repeated_edges_match_in_order(void)
{
    enum { EDGES = 70 };
    int before = (rank + size - 1) % size, sources[EDGES], destinations[EDGES], counts[EDGES], ones[EDGES];
    int starts[EDGES], backwards[EDGES], out[EDGES][2], in[EDGES][2];
    MPI_Aint from[EDGES], to[EDGES];
    MPI_Datatype types[EDGES];
    for (int edge = 0; edge < EDGES; edge++) {
        sources[edge] = before, destinations[edge] = (rank + 1) % size;
        counts[edge] = edge % 3, ones[edge] = 1;
        starts[edge] = 2 * edge, backwards[edge] = 2 * (EDGES - 1 - edge);
        MPI_Get_address(out[edge], &from[edge]);
        MPI_Get_address(in[EDGES - 1 - edge], &to[edge]);
        types[edge] = counts[edge] ? MPI_INT : MPI_DATATYPE_NULL;
        out[edge][0] = out[edge][1] = 100 * rank + edge;
    }
    MPI_Comm graph;
    MPI_Dist_graph_create_adjacent(WORLD, EDGES, sources, ones, EDGES, destinations, ones, MPI_INFO_NULL, 0, &graph);
    MPI_Request requests[2];
    MPI_Neighbor_alltoallv_init(out, counts, starts, MPI_INT, in, counts, backwards, MPI_INT, graph, MPI_INFO_NULL,
                                &requests[0]);
    MPI_Neighbor_alltoallw_init(MPI_BOTTOM, counts, from, types, MPI_BOTTOM, counts, to, types, graph, MPI_INFO_NULL,
                                &requests[1]);
    for (int run = 0; run < 4; run++) {
        memset(in, -1, sizeof in);
        MPI_Start(&requests[run % 2]);
        finish(&requests[run % 2]);
        for (int i = 0; i < 2 * EDGES; i++)
            CHECK_EQUAL(in[EDGES - 1 - i / 2][i % 2], i % 2 < counts[i / 2] ? 100 * before + i / 2 : -1);
    }
    MPI_Neighbor_allgatherv(&rank, 1, MPI_INT, in, ones, backwards, MPI_INT, graph);
    for (int edge = 0; edge < EDGES; edge++) CHECK_EQUAL(in[edge][0], before);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Comm_free(&graph);
}

/* The displacements need 64 bits, and only make sense from a base far below the buffer. */
static void large_count_forms_take_wide_arrays(void)
{
    const MPI_Aint far = (MPI_Aint)1 << 33;
    MPI_Count counts[MOST];
    MPI_Aint displacements[MOST];
    int all[MOST], sum;
    for (int i = 0; i < size; i++) counts[i] = 1, displacements[i] = far + size - 1 - i;
    void *base = (void *)((uintptr_t)all - far * sizeof(int));
    MPI_Allgatherv_c(&rank, 1, MPI_INT, base, counts, displacements, MPI_INT, WORLD);
    MPI_Reduce_scatter_c(all, &sum, counts, MPI_INT, MPI_SUM, WORLD);
    CHECK_EQUAL(sum, size * (size - 1 - rank));
}

/* These pairs have gaps in memory, and a packed size that is no power of two. */
static void long_vectors_of_pairs_reduce(void)
{
    enum { COUNT = 30001 };
    struct {
        double value;
        int owner;
    } *pairs = allocate(COUNT * sizeof *pairs);
    for (int i = 0; i < COUNT; i++) pairs[i].value = (i + rank) % size, pairs[i].owner = rank;
    MPI_Allreduce(MPI_IN_PLACE, pairs, COUNT, MPI_DOUBLE_INT, MPI_MAXLOC, WORLD);
    for (int i = 0; i < COUNT; i++) CHECK(pairs[i].value == size - 1 && (i + pairs[i].owner) % size == size - 1);
    free(pairs);
}

/* Rank 0 makes no call until a file shows that the last rank has the result, which needs several rounds of it. */
static void allreduce_goes_on_in_the_background(void)
{
    enum { COUNT = 100000 };
    int *numbers = allocate(COUNT * sizeof *numbers), pid = getpid();
    char sign[32];
    MPI_Bcast(&pid, 1, MPI_INT, 0, WORLD);
    snprintf(sign, sizeof sign, "reduced-%d", pid);
    for (int i = 0; i < COUNT; i++) numbers[i] = i;
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, numbers, COUNT, MPI_INT, MPI_SUM, WORLD, &request);
    while (rank == 0 && unlink(sign) != 0) usleep(1000);
    finish(&request);
    if (rank == size - 1) fclose(fopen(sign, "w"));
    for (int i = 0; i < COUNT; i++) CHECK_EQUAL(numbers[i], i * size);
    free(numbers);
}

static void keep_left(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    memcpy(inout, in, *count * sizeof(int));
}

static void *reduce_again_and_again(void *argument)
{
    MPI_Comm comm = *(MPI_Comm *)argument;
    MPI_Op op;
    MPI_Op_create(keep_left, 0, &op);
    for (int i = 0; i < 50; i++) {
        int mine = rank + i, first, highest;
        MPI_Request request;
        MPI_Iallreduce(&mine, &first, 1, MPI_INT, op, comm, &request);
        MPI_Allreduce(&mine, &highest, 1, MPI_INT, MPI_MAX, comm);
        finish(&request);
        CHECK(first == i && highest == size - 1 + i);
    }
    MPI_Op_free(&op);
    return NULL;
}

static void threads_reduce_side_by_side(void)
{
    pthread_t threads[3];
    MPI_Comm comms[LENGTH(threads)];
    for (size_t i = 0; i < LENGTH(threads); i++) {
        MPI_Comm_dup(WORLD, &comms[i]);
        CHECK(pthread_create(&threads[i], NULL, reduce_again_and_again, &comms[i]) == 0);
    }
    for (size_t i = 0; i < LENGTH(threads); i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&comms[i]);
    }
}

static void many_may_be_under_way(void)
{
    enum { MANY = 500 };
    MPI_Request requests[MANY];
    int values[MANY];
    for (int i = 0; i < MANY; i++) {
        values[i] = rank == i % size ? i : -1;
        MPI_Ibcast(&values[i], 1, MPI_INT, i % size, WORLD, &requests[i]);
    }
    for (int i = MANY - 1; i >= 0; i--) {
        finish(&requests[i]);
        CHECK_EQUAL(values[i], i);
    }
}

static void bad_arguments_are_named(void)
{
    int a[MOST] = {0}, b[MOST + 1], ones[MOST] = {1, 1, 1, 1, 1, 1}, steps[MOST] = {0, 1, 2, 3, 4, 5};
    int negative[MOST] = {1, -1};
    MPI_Datatype loose, nulls[MOST];
    for (int i = 0; i < MOST; i++) nulls[i] = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(1, MPI_INT, &loose);
    MPI_Request request;
    CHECK_FAILS(MPI_Bcast(a, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT, "root is");
    CHECK_FAILS(MPI_Bcast(a, 1, MPI_INT, MPI_ROOT, WORLD), MPI_ERR_ROOT, "root is");
    CHECK_FAILS(MPI_Bcast(MPI_IN_PLACE, 1, MPI_INT, 0, WORLD), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    CHECK_FAILS(MPI_Ibcast(a, -1, MPI_INT, 0, WORLD, &request), MPI_ERR_COUNT, "count is -1");
    CHECK(request == MPI_REQUEST_NULL);
    CHECK_FAILS(MPI_Gather(a, 1, loose, b, 1, MPI_INT, 0, WORLD), MPI_ERR_TYPE, "sendtype");
    CHECK_FAILS(MPI_Scatter(a, 1, MPI_INT, NULL, 1, MPI_INT, 0, WORLD), MPI_ERR_BUFFER, "recvbuf");
    CHECK_FAILS(MPI_Allgatherv(a, 1, MPI_INT, b, negative, steps, MPI_INT, WORLD), MPI_ERR_COUNT, "block 1");
    CHECK_FAILS(MPI_Allgatherv(a, 1, MPI_INT, b, ones, NULL, MPI_INT, WORLD), MPI_ERR_ARG, "displs is NULL");
    CHECK_FAILS(MPI_Alltoallv(a, ones, steps, MPI_INT, NULL, ones, steps, MPI_INT, WORLD), MPI_ERR_BUFFER, "recvbuf");
    CHECK_FAILS(MPI_Alltoallw(a, ones, steps, nulls, b, ones, steps, nulls, WORLD), MPI_ERR_TYPE, "sendtypes");
    CHECK_FAILS(MPI_Alltoall_c(a, LLONG_MAX / 2 + 1, MPI_BYTE, b, 1, MPI_BYTE, WORLD), MPI_ERR_COUNT, "overflow");
    CHECK_FAILS(MPI_Reduce_scatter_block_c(a, b, LLONG_MAX, MPI_INT, MPI_SUM, WORLD), MPI_ERR_COUNT, "overflow");
    CHECK_FAILS(MPI_Reduce_scatter(a, b, negative, MPI_INT, MPI_SUM, WORLD), MPI_ERR_COUNT, "recvcounts[1]");
    CHECK_FAILS(MPI_Allreduce(a, b, 1, MPI_INT, MPI_OP_NULL, WORLD), MPI_ERR_OP, "op");
    CHECK_FAILS(MPI_Scan(a, b, 1, MPI_FLOAT, MPI_BAND, WORLD), MPI_ERR_OP, "MPI_Scan");
    CHECK_FAILS(MPI_Neighbor_alltoall(a, 1, MPI_INT, b, 1, MPI_INT, WORLD), MPI_ERR_TOPOLOGY, "topology");

    CHECK_FAILS(MPI_Allreduce(b, b + 1, 2, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER, "overlap");
    CHECK_FAILS(MPI_Exscan(a, a, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER, "overlap");
    CHECK_FAILS(MPI_Allgather(a + rank, 1, MPI_INT, a, 1, MPI_INT, WORLD), MPI_ERR_BUFFER, "overlap");
    CHECK_FAILS(MPI_Alltoallv(a, ones, steps, MPI_INT, a, ones, steps, MPI_INT, WORLD), MPI_ERR_BUFFER, "overlap");
    CHECK_FAILS(MPI_Allreduce(a, b, rank ? 1 : 2, MPI_INT, MPI_SUM, WORLD), MPI_ERR_TRUNCATE, "differ");
    MPI_Type_free(&loose);
}

static void intercommunicators_refuse_what_they_lack(void)
{
    MPI_Comm half, inter;
    int a = 0, b;
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 0, &inter);
    CHECK_FAILS(MPI_Scan(&a, &b, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_COMM, "intercommunicator");
    CHECK_FAILS(MPI_Allreduce(MPI_IN_PLACE, &b, 1, MPI_INT, MPI_SUM, inter), MPI_ERR_BUFFER, "MPI_IN_PLACE");
    CHECK_FAILS(MPI_Reduce(&a, &b, 1, MPI_INT, MPI_SUM, size / 2, inter), MPI_ERR_ROOT, "root is");
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    cartesian_blocks_cross_over();
    repeated_edges_match_in_order();
    large_count_forms_take_wide_arrays();
    long_vectors_of_pairs_reduce();
    allreduce_goes_on_in_the_background();
    threads_reduce_side_by_side();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    bad_arguments_are_named();
    intercommunicators_refuse_what_they_lack();
    many_may_be_under_way();
    return MPI_Finalize();
}
