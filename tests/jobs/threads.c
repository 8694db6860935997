/* MPI_THREAD_MULTIPLE: threads that send, receive, sleep and wake each other at once. */
// ranks: 3
// threaded
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
enum { THREADS = 4, ROUNDS = 150, LONGEST = 150000, SHARED_TAG = 100, BURST_TAG, LATE_TAG };

static int rank, ranks, next, previous;
static atomic_int shared_sum;

static void in_threads(void *(*body)(void *))
{
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, body, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    MPI_Barrier(WORLD);
}

static void *exchange(void *index)
{
    int tag = (int)(intptr_t)index;
    uint64_t seed = tag;
    char *out = allocate(LONGEST), *in = allocate(LONGEST);
    for (int round = 0; round < ROUNDS; round++) {
        int size = random_below(&seed, round % 16 ? 100 : LONGEST), done = 0;
        MPI_Request requests[2];
        fill_pattern(out, size, rank + round);
        MPI_Irecv(in, size, MPI_BYTE, previous, tag, WORLD, &requests[0]);
        MPI_Isend(out, size, MPI_BYTE, next, tag, WORLD, &requests[1]);
        if (tag > 0) MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        while (!done) MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
        CHECK(has_pattern(in, size, previous + round));
    }
    free(out);
    free(in);
    return NULL;
}

/* Enough calls running for the baton to favour one thread, and then another. */
static void *talk_to_self(void *index)
{
    for (int i = 0, got = -1; i < 5000; i++) {
        MPI_Sendrecv(&i, 1, MPI_INT, 0, (int)(intptr_t)index, &got, 1, MPI_INT, 0, (int)(intptr_t)index, MPI_COMM_SELF,
                     MPI_STATUS_IGNORE);
        CHECK_EQUAL(got, i);
    }
    return NULL;
}

static void *share_messages(void *index)
{
    for (int i = 1; i <= ROUNDS; i++) {
        MPI_Message message;
        int value = i * ((int)(intptr_t)index + 1);
        MPI_Send(&value, 1, MPI_INT, next, SHARED_TAG, WORLD);
        MPI_Mprobe(MPI_ANY_SOURCE, SHARED_TAG, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        shared_sum += value;
    }
    return NULL;
}

/* The others fall asleep, and are woken one by one, from this process and from another. */
static void *sleep_and_wake(void *index)
{
    int me = (int)(intptr_t)index, got = -1;
    for (int other = 1; me == 0 && other < THREADS; other++) {
        usleep(20000);
        MPI_Ssend(&other, 1, MPI_INT, other % 2 ? next : rank, LATE_TAG + other, WORLD);
    }
    if (me == 0) return NULL;
    MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, LATE_TAG + me, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQUAL(got, me);
    return NULL;
}

/* Thread 0 sends a burst and makes no further call, while another sleeps on the descriptors and awaits the reply. */
static void *burst_beside_a_sleeper(void *index)
{
    int got = -1;
    if ((intptr_t)index == 0) {
        usleep(30000);
        for (int i = 0; i < 50; i++) MPI_Send(&i, 1, MPI_INT, next, BURST_TAG, WORLD);
    }
    for (int i = 0; i < 50 && (intptr_t)index == 1; i++) {
        MPI_Recv(&got, 1, MPI_INT, previous, BURST_TAG, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(got, i);
    }
    return NULL;
}

/* Each thread's long sends advance in the passes of others, the progress thread's too, while it sleeps. */
static void *send_with_pauses(void *index)
{
    int tag = (int)(intptr_t)index;
    char *data = allocate(LONGEST);
    fill_pattern(data, LONGEST, rank == 0 ? tag : -1);
    for (int round = 0; round < 40 && (rank == 0 || rank == 1 + tag % 2); round++) {
        if (rank == 0)
            MPI_Send(data, LONGEST, MPI_BYTE, 1 + tag % 2, tag, WORLD);
        else
            MPI_Recv(data, LONGEST, MPI_BYTE, 0, tag, WORLD, MPI_STATUS_IGNORE);
        if (round % 4 == tag) usleep(1000);
        CHECK(round % 8 || has_pattern(data, LONGEST, tag));
    }
    free(data);
    return NULL;
}

static int query(void *calls, MPI_Status *status)
{
    ++*(int *)calls;
    return MPI_Status_set_elements(status, MPI_BYTE, 77);
}

static int release(void *calls)
{
    *(int *)calls += 10;
    return MPI_SUCCESS;
}

static void *complete_later(void *request)
{
    usleep(20000);
    MPI_Grequest_complete(*(MPI_Request *)request);
    return NULL;
}

static void generalised_request(void)
{
    MPI_Request request, copy;
    MPI_Status status;
    pthread_t thread;
    int calls = 0, count;
    MPI_Grequest_start(query, release, NULL, &calls, &request);
    copy = request;
    CHECK(pthread_create(&thread, NULL, complete_later, &copy) == 0);
    MPI_Wait(&request, &status);
    pthread_join(thread, NULL);
    MPI_Get_count(&status, MPI_BYTE, &count);
    CHECK(calls == 11 && count == 77);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQUAL(provided, MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    next = (rank + 1) % ranks;
    previous = (rank + ranks - 1) % ranks;
    in_threads(exchange);
    in_threads(talk_to_self);
    in_threads(share_messages);
    CHECK_EQUAL(shared_sum, ROUNDS * (ROUNDS + 1) / 2 * THREADS * (THREADS + 1) / 2);
    in_threads(sleep_and_wake);
    in_threads(burst_beside_a_sleeper);
    in_threads(send_with_pauses);
    generalised_request();
    return MPI_Finalize();
}
