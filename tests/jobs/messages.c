/* Point-to-point messages of every size and mode, between neighbours in a ring of ranks. */
// ranks: 1 2 5
#include <mpi.h>
#include <string.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
enum { KIB = 1024, MIB = 1024 * KIB, LONGEST = 2 * MIB + 3 };

/* Around each change of protocol, on each provider. */
static const int sizes[] = {
    0, 1, 8, 32, 33, 100, 4032, 4033, 8 * KIB, 8 * KIB + 1, 16 * KIB + 1, 64 * KIB, 64 * KIB + 300, 300001, LONGEST};
static int rank, ranks, next, previous;
static char *out, *in;

static void check_received(const MPI_Status *status, int size, int tag)
{
    int count;
    MPI_Get_count(status, MPI_BYTE, &count);
    CHECK_EQUAL(count, size);
    CHECK_EQUAL(status->MPI_SOURCE, previous);
    CHECK_EQUAL(status->MPI_TAG, tag);
    CHECK(has_pattern(in + 1, size, previous + tag));
}

typedef int blocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int nonblocking_send(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);

static void receive_first(blocking_send *send, int size, int tag)
{
    MPI_Request request;
    MPI_Status status;
    fill_pattern(out, size, rank + tag);
    MPI_Irecv(in + 1, LONGEST, MPI_BYTE, previous, tag, WORLD, &request);
    MPI_Barrier(WORLD);
    send(out, size, MPI_BYTE, next, tag, WORLD);
    memset(out, 0, size);
    MPI_Wait(&request, &status);
    CHECK(request == MPI_REQUEST_NULL);
    check_received(&status, size, tag);
}

static void send_first(nonblocking_send *send, int size, int tag)
{
    MPI_Request request;
    MPI_Status probed, status;
    fill_pattern(out, size, rank + tag);
    send(out, size, MPI_BYTE, next, tag, WORLD, &request);
    MPI_Probe(previous, MPI_ANY_TAG, WORLD, &probed);
    MPI_Recv(in + 1, size, MPI_BYTE, MPI_ANY_SOURCE, probed.MPI_TAG, WORLD, &status);
    check_received(&probed, size, tag);
    check_received(&status, size, tag);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void modes(void)
{
    int tag = 0, size = 4 * (LONGEST + MPI_BSEND_OVERHEAD);
    void *attached = allocate(size), *detached;
    MPI_Buffer_attach(attached, size);
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        receive_first(MPI_Send, sizes[i], tag++);
        receive_first(i % 2 ? MPI_Ssend : MPI_Rsend, sizes[i], tag++);
        receive_first(MPI_Bsend, sizes[i], tag++);
        send_first(MPI_Isend, sizes[i], tag++);
        send_first(i % 2 ? MPI_Ibsend : MPI_Issend, sizes[i], tag++);
    }
    MPI_Buffer_detach(&detached, &size);
    CHECK(detached == attached);
    free(attached);
}

static void exchanges(void)
{
    MPI_Status status;
    MPI_Request request;
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        int size = sizes[i];
        fill_pattern(i % 2 ? out : in + 1, size, rank + 1);
        if (i % 2)
            MPI_Sendrecv(out, size, MPI_BYTE, next, 1, in + 1, size, MPI_BYTE, previous, 1, WORLD, &status);
        else
            MPI_Sendrecv_replace(in + 1, size, MPI_BYTE, next, 1, previous, 1, WORLD, &status);
        check_received(&status, size, 1);

        fill_pattern(i % 2 ? in + 1 : out, size, rank + 2);
        if (i % 2)
            MPI_Isendrecv_replace(in + 1, size, MPI_BYTE, next, 2, previous, 2, WORLD, &request);
        else
            MPI_Isendrecv(out, size, MPI_BYTE, next, 2, in + 1, size, MPI_BYTE, previous, 2, WORLD, &request);
        MPI_Wait(&request, &status);
        check_received(&status, size, 2);
    }
}

static void persistent(void)
{
    for (size_t i = 0; i < LENGTH(sizes); i += 3) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        MPI_Recv_init(in + 1, sizes[i], MPI_BYTE, previous, 3, WORLD, &requests[0]);
        (i % 2 ? MPI_Ssend_init : MPI_Send_init)(out, sizes[i], MPI_BYTE, next, 3, WORLD, &requests[1]);
        MPI_Wait(&requests[0], statuses);
        CHECK(statuses[0].MPI_SOURCE == MPI_ANY_SOURCE && requests[0] != MPI_REQUEST_NULL);
        fill_pattern(out, sizes[i], rank + 3);
        for (int round = 0; round < 3; round++) {
            memset(in + 1, 0, sizes[i]);
            MPI_Startall(2, requests);
            MPI_Waitall(2, requests, statuses);
            check_received(statuses, sizes[i], 3);
        }
        MPI_Request_free(&requests[0]);
        MPI_Request_free(&requests[1]);
    }
}

static void matched_probes(void)
{
    for (size_t i = 0; i < LENGTH(sizes); i += 2) {
        MPI_Request requests[2];
        MPI_Message message;
        MPI_Status status;
        int found = 0;
        fill_pattern(out, sizes[i], rank + 4);
        MPI_Isend(out, sizes[i], MPI_BYTE, next, 4, WORLD, &requests[0]);
        while (!found) MPI_Improbe(previous, 4, WORLD, &found, &message, &status);
        MPI_Iprobe(previous, 4, WORLD, &found, MPI_STATUS_IGNORE);
        CHECK(!found);
        MPI_Imrecv(in + 1, sizes[i], MPI_BYTE, &message, &requests[1]);
        CHECK(message == MPI_MESSAGE_NULL);
        MPI_Wait(&requests[1], &status);
        check_received(&status, sizes[i], 4);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        MPI_Barrier(WORLD);
    }
}

static void synchronous_sends_wait(void)
{
    MPI_Request request;
    int done, value = rank;
    MPI_Issend(&rank, 1, MPI_INT, next, 5, WORLD, &request);
    MPI_Probe(previous, 5, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(WORLD);
    MPI_Recv(&value, 1, MPI_INT, previous, 5, WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(value, previous);
}

/* Everyone sends before anyone receives, which the standard allows to hang and programs rely on not to. */
static void sloppy_sends(void)
{
    MPI_Status status;
    fill_pattern(out, 64 * KIB, rank + 6);
    for (int i = 0; i < 40; i++) MPI_Send(out, 64 * KIB, MPI_BYTE, next, 6, WORLD);
    for (int i = 0; i < 40; i++) MPI_Recv(in + 1, 64 * KIB, MPI_BYTE, previous, 6, WORLD, &status);
    check_received(&status, 64 * KIB, 6);

    enum { MORE_THAN_ANY_CREDIT = 70000 };
    for (int i = 0; i < MORE_THAN_ANY_CREDIT; i++) MPI_Send(NULL, 0, MPI_BYTE, next, 6, WORLD);
    for (int i = 0; i < MORE_THAN_ANY_CREDIT; i++) MPI_Recv(NULL, 0, MPI_BYTE, previous, 6, WORLD, &status);
    check_received(&status, 0, 6);
}

static void cancel_and_expect(MPI_Request *request)
{
    MPI_Status status;
    int cancelled;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
}

static void cancellation(void)
{
    MPI_Request request;
    int found;
    MPI_Irecv(in, 1, MPI_BYTE, MPI_ANY_SOURCE, 7, WORLD, &request);
    cancel_and_expect(&request);
    MPI_Barrier(WORLD);
    MPI_Issend(out, 8, MPI_BYTE, next, 7, WORLD, &request);
    cancel_and_expect(&request);
    MPI_Isend(out, LONGEST, MPI_BYTE, next, 7, WORLD, &request);
    cancel_and_expect(&request);
    MPI_Barrier(WORLD);
    MPI_Iprobe(MPI_ANY_SOURCE, 7, WORLD, &found, MPI_STATUS_IGNORE);
    CHECK(!found);
}

static void nobody(void)
{
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Message message;
    int count;
    MPI_Isend(out, 1, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    MPI_Irecv(in, 1, MPI_BYTE, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    MPI_Get_count(&statuses[1], MPI_BYTE, &count);
    CHECK(statuses[1].MPI_SOURCE == MPI_PROC_NULL && statuses[1].MPI_TAG == MPI_ANY_TAG && count == 0);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, statuses);
    CHECK(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(in, 1, MPI_BYTE, &message, statuses);
    CHECK(message == MPI_MESSAGE_NULL && statuses[0].MPI_SOURCE == MPI_PROC_NULL);
}

/* All send to all, in mixed sizes and modes. Wildcard receives must see each sender's messages in order. */
static void order_under_load(void)
{
    enum { EACH = 300, LONGEST_HERE = 80 * KIB };
    MPI_Request *requests = allocate(sizeof *requests * EACH * ranks);
    int *expected = allocate(sizeof *expected * ranks);
    uint64_t seed = rank;
    fill_pattern(out, LONGEST_HERE, rank);
    for (int i = 0; i < EACH * ranks; i++) {
        int size = random_below(&seed, random_below(&seed, 8) ? 200 : LONGEST_HERE);
        (random_below(&seed, 10) ? MPI_Isend : MPI_Issend)(out, size, MPI_BYTE, i % ranks, i / ranks, WORLD,
                                                           &requests[i]);
    }
    for (int i = 0; i < EACH * ranks; i++) {
        MPI_Status status;
        int size;
        MPI_Recv(in, LONGEST_HERE, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &size);
        CHECK_EQUAL(status.MPI_TAG, expected[status.MPI_SOURCE]++);
        CHECK(has_pattern(in, size, status.MPI_SOURCE));
    }
    MPI_Waitall(EACH * ranks, requests, MPI_STATUSES_IGNORE);
    free(requests);
    free(expected);
}

static void any_and_some(void)
{
    enum { COUNT = 200 };
    MPI_Request requests[COUNT];
    int values[COUNT], indices[COUNT], index, flag, count, finished = 0;
    for (int i = 0; i < COUNT; i++) MPI_Irecv(&values[i], 1, MPI_INT, previous, i, WORLD, &requests[i]);
    MPI_Testany(COUNT, requests, &index, &flag, MPI_STATUS_IGNORE);
    MPI_Testsome(COUNT, requests, &count, indices, MPI_STATUSES_IGNORE);
    CHECK(!flag && index == MPI_UNDEFINED && count == 0);
    MPI_Barrier(WORLD);
    for (int i = COUNT - 1; i >= 0; i--) MPI_Send(&i, 1, MPI_INT, next, i, WORLD);
    for (; finished < COUNT / 2; finished++) {
        MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
        CHECK(values[index] == index && requests[index] == MPI_REQUEST_NULL);
    }
    for (count = 0; count != MPI_UNDEFINED; MPI_Waitsome(COUNT, requests, &count, indices, MPI_STATUSES_IGNORE))
        for (int i = 0; i < count; i++, finished++) CHECK_EQUAL(values[indices[i]], indices[i]);
    CHECK_EQUAL(finished, COUNT);
    MPI_Waitany(COUNT, requests, &index, MPI_STATUS_IGNORE);
    MPI_Testall(COUNT, requests, &flag, MPI_STATUSES_IGNORE);
    CHECK(index == MPI_UNDEFINED && flag);
}

/* It must arrive though its sender goes straight on to MPI_Finalize. */
static void freed_send(void)
{
    MPI_Request request;
    MPI_Status status;
    fill_pattern(out, LONGEST, rank + 8);
    MPI_Isend(out, LONGEST, MPI_BYTE, next, 8, WORLD, &request);
    MPI_Request_free(&request);
    MPI_Recv(in + 1, LONGEST, MPI_BYTE, previous, 8, WORLD, &status);
    check_received(&status, LONGEST, 8);
}

int main(int argc, char **argv)
{
    static void (*const cases[])(void) = {
        modes,  exchanges,        persistent,   matched_probes, synchronous_sends_wait, sloppy_sends, cancellation,
        nobody, order_under_load, any_and_some, freed_send};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    out = allocate(LONGEST);
    in = allocate(LONGEST + 1);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        MPI_Barrier(WORLD);
        cases[i]();
    }
    MPI_Finalize();
    free(out);
    free(in);
    return 0;
}
