// ranks: 2
// threaded
/* Rank 0 sends and rank 1 receives. */
#include <pthread.h>

#include "members.h"

enum { THREADS = 3, PER_THREAD = 20 };

static MPI_Request init(void *buffer, int partitions, int count, MPI_Datatype type, int tag)
{
    MPI_Request request;
    if (world_rank == 0)
        CHECK(!MPI_Psend_init(buffer, partitions, count, type, 1, tag, MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    else
        CHECK(!MPI_Precv_init(buffer, partitions, count, type, 0, tag, MPI_COMM_WORLD, MPI_INFO_NULL, &request));
    return request;
}

static bool has_arrived(MPI_Request request, int partition)
{
    int flag;
    CHECK(!MPI_Parrived(request, partition, &flag));
    return flag;
}

/* The elements of `type` are `width` ints, of which every `spacing`th is used. */
struct cut {
    int partitions, width, spacing;
};

static MPI_Datatype type_for(struct cut cut)
{
    MPI_Datatype spaced, type;
    MPI_Type_create_resized(MPI_INT, 0, cut.spacing * (MPI_Aint)sizeof(int), &spaced);
    MPI_Type_contiguous(cut.width, spaced, &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&spaced);
    return type;
}

static void transfer(int ints, struct cut sent, struct cut received)
{
    struct cut cut = world_rank == 0 ? sent : received;
    int *data = allocate((size_t)ints * cut.spacing * sizeof *data), count;
    MPI_Datatype type = type_for(cut);
    MPI_Request request = init(data, cut.partitions, ints / cut.partitions / cut.width, type, 3);
    MPI_Type_free(&type);
    for (int run = 1; run <= 3; run++) {
        MPI_Status status;
        MPI_Start(&request);
        for (int i = 0; i < ints && world_rank == 0; i++) data[i * cut.spacing] = run + i;
        for (int i = cut.partitions - 1; i >= 0 && world_rank == 0; i--) CHECK(!MPI_Pready(i, request));
        CHECK(!MPI_Wait(&request, &status));
        if (world_rank == 0) continue;
        MPI_Get_count(&status, MPI_INT, &count);
        CHECK(count == ints && status.MPI_SOURCE == 0 && status.MPI_TAG == 3);
        for (int i = 0; i < ints * cut.spacing; i++) CHECK_EQUAL(data[i], i % cut.spacing ? 0 : run + i / cut.spacing);
    }
    MPI_Request_free(&request);
    free(data);
}

/* Of the receiver's two partitions, only the second is covered by the sender's last two of three. */
static void partitions_leave_when_ready(void)
{
    int data[6] = {0};
    MPI_Request request = init(data, world_rank == 0 ? 3 : 2, world_rank == 0 ? 2 : 3, MPI_INT, 0);
    MPI_Start(&request);
    if (world_rank == 0) {
        data[3] = data[5] = 8;
        MPI_Pready_list(2, (int[]){2, 1}, request);
    } else {
        while (!has_arrived(request, 1)) continue;
        CHECK(data[3] == 8 && data[5] == 8 && !has_arrived(request, 0));
    }
    CHECK(!MPI_Sendrecv(NULL, 0, MPI_DATATYPE_NULL, !world_rank, 0, NULL, 0, MPI_DATATYPE_NULL, !world_rank, 0,
                        MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    if (world_rank == 0) MPI_Pready_range(0, 0, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(world_rank == 0 || has_arrived(request, 0));
    MPI_Request_free(&request);
}

static void pairs_form_in_order_and_apart_from_other_messages(void)
{
    int values[3] = {0}, plain = 99;
    MPI_Request requests[3], wildcard;
    if (world_rank == 1) MPI_Irecv(&plain, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &wildcard);
    if (world_rank == 0) MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 0; i < 3; i++) requests[i] = init(&values[i], 1, 1, MPI_INT, 0);
    MPI_Request_free(&requests[0]); /* The receiver frees it before its partner exists. */
    if (world_rank == 1) MPI_Barrier(MPI_COMM_WORLD);
    for (int i = 2; i > 0; i--) {
        MPI_Start(&requests[i]);
        if (world_rank == 0) values[i] = i, MPI_Pready(0, requests[i]);
    }
    for (int i = 1; i < 3; i++) {
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
        CHECK_EQUAL(values[i], i);
        MPI_Request_free(&requests[i]);
    }
    if (world_rank == 0) MPI_Isend(&plain, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &wildcard);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    CHECK_EQUAL(plain, 99);
}

static MPI_Request shared_request;
static int shared_data[THREADS * PER_THREAD];

static void *serve_partitions(void *first)
{
    for (int i = (int)((int *)first - shared_data); i < THREADS * PER_THREAD; i += THREADS) {
        if (world_rank == 0) shared_data[i] = i + 1, MPI_Pready(i, shared_request);
        while (world_rank == 1 && !has_arrived(shared_request, i)) continue;
        CHECK_EQUAL(shared_data[i], i + 1);
    }
    return NULL;
}

static void threads_share_a_request(void)
{
    pthread_t ids[THREADS];
    shared_request = init(shared_data, THREADS * PER_THREAD, 1, MPI_INT, 0);
    MPI_Start(&shared_request);
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&ids[i], NULL, serve_partitions, &shared_data[i]) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(ids[i], NULL);
    CHECK(!MPI_Wait(&shared_request, MPI_STATUS_IGNORE));
    MPI_Request_free(&shared_request);
}

/* The receive has room for 4 ints. A send that does not fit delivers none. */
static void sizes_differ(int sent)
{
    int data[8], delivered = sent <= 4 ? sent : 0, count;
    for (int i = 0; i < 8; i++) data[i] = world_rank;
    MPI_Request request = init(data, 2, world_rank == 0 ? sent / 2 : 2, MPI_INT, 0);
    MPI_Status status;
    MPI_Start(&request);
    if (world_rank == 0) MPI_Pready_range(0, 1, request);
    while (world_rank == 1 && delivered && !has_arrived(request, 1)) continue;
    int code = MPI_Wait(&request, &status);
    MPI_Request_free(&request);
    if (world_rank == 1 && !delivered)
        CHECK_ERROR(code, MPI_ERR_TRUNCATE, "its receive has 16");
    else
        CHECK(code == MPI_SUCCESS && !MPI_Get_count(&status, MPI_INT, &count) && count == sent);
    for (int i = 0; i < 8; i++) CHECK_EQUAL(data[i], i < delivered ? 0 : world_rank);
}

static void nobody_as_peer_and_bad_input(void)
{
    int data[2], flag;
    MPI_Request send, receive;
    MPI_Status status;
    MPI_Comm self = MPI_COMM_SELF;
    MPI_Info none = MPI_INFO_NULL;
    CHECK_ERROR(MPI_Psend_init(data, 0, 1, MPI_INT, 0, 0, self, none, &send), MPI_ERR_ARG, "partitions");
    CHECK_ERROR(MPI_Psend_init(data, 4, INT64_MAX / 2, MPI_INT, 0, 0, self, none, &send), MPI_ERR_COUNT, "overflow");
    CHECK_ERROR(MPI_Precv_init(data, 1, 1, MPI_INT, MPI_ANY_SOURCE, 0, self, none, &receive), MPI_ERR_RANK, "source");
    CHECK_ERROR(MPI_Precv_init(data, 1, 1, MPI_INT, 0, MPI_ANY_TAG, self, none, &receive), MPI_ERR_TAG, "tag");

    MPI_Psend_init(data, 2, 1, MPI_INT, MPI_PROC_NULL, 0, self, none, &send);
    MPI_Precv_init(data, 2, 1, MPI_INT, MPI_PROC_NULL, 0, self, none, &receive);
    CHECK_ERROR(MPI_Pready(0, send), MPI_ERR_REQUEST, "not been started");
    MPI_Start(&send);
    MPI_Start(&receive);
    CHECK_ERROR(MPI_Pready(0, receive), MPI_ERR_REQUEST, "not a partitioned send");
    CHECK_ERROR(MPI_Pready(0, MPI_REQUEST_NULL), MPI_ERR_REQUEST, "request");
    CHECK_ERROR(MPI_Parrived(send, 0, &flag), MPI_ERR_REQUEST, "not a partitioned receive");
    CHECK_ERROR(MPI_Parrived(receive, 2, &flag), MPI_ERR_ARG, "no partition 2");
    CHECK_ERROR(MPI_Pready_range(1, 0, send), MPI_ERR_ARG, "backwards");
    CHECK_ERROR(MPI_Pready_list(2, (int[]){1, 1}, send), MPI_ERR_ARG, "ready already");
    CHECK(has_arrived(receive, 1) && has_arrived(MPI_REQUEST_NULL, 0));
    CHECK(!MPI_Pready(0, send) && !MPI_Wait(&send, MPI_STATUS_IGNORE) && !MPI_Wait(&receive, &status));
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
}

int main(void)
{
    start_job();
    return_errors();
    transfer(0, (struct cut){2, 1, 1}, (struct cut){3, 1, 2});
    transfer(600, (struct cut){200, 1, 1}, (struct cut){3, 1, 1});
    transfer(60, (struct cut){3, 2, 3}, (struct cut){6, 5, 2});
    transfer(60, (struct cut){4, 1, 1}, (struct cut){5, 6, 2}); /* Partitions end inside the receiver's elements. */
    transfer(300000, (struct cut){4, 1, 1}, (struct cut){1, 1, 1});
    partitions_leave_when_ready();
    pairs_form_in_order_and_apart_from_other_messages();
    threads_share_a_request();
    sizes_differ(8);
    sizes_differ(2);
    nobody_as_peer_and_bad_input();
    return MPI_Finalize();
}
