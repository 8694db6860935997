/* Threads, and what happens while a rank computes or waits. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

enum { EXCHANGES = 200, BURST = 8 };

static void *exchange_numbers(void *tag)
{
    for (int sent = 0, got; sent < EXCHANGES; sent++) {
        MPI_Sendrecv(&sent, 1, MPI_INT, run.peer, *(int *)tag, &got, 1, MPI_INT, run.peer, *(int *)tag, WORLD,
                     MPI_STATUS_IGNORE);
        require(got == sent, "a thread's messages are out of order");
    }
    return NULL;
}

static void threads(void)
{
    struct {
        pthread_t id;
        int tag;
    } *all = calloc((size_t)run.size + 1, sizeof *all);
    require(all, "out of memory");
    for (int i = 0; i < run.size; i++) {
        all[i].tag = i;
        require(!pthread_create(&all[i].id, NULL, exchange_numbers, &all[i].tag), "cannot start a thread");
    }
    for (int i = 0; i < run.size; i++) pthread_join(all[i].id, NULL);
    free(all);
}

static size_t exchanges(void)
{
    return EXCHANGES;
}

/* Rank 0 starts some sends and then stays away. Returns rank 1's median wait for them, in microseconds. */
static double wait_for_absent_sender(int count, double absence, size_t rounds)
{
    double *waited = allocate(rounds * sizeof *waited);
    MPI_Request requests[BURST];
    for (size_t round = 0; round < rounds; round++) {
        write_lines(run.out, run.size, ++run.stamp);
        MPI_Barrier(WORLD);
        double start = now();
        for (int i = 0; i < count && run.rank == 0; i++)
            MPI_Isend(run.out, run.size, MPI_BYTE, 1, i, WORLD, &requests[i]);
        for (int i = 0; i < count && run.rank == 1; i++)
            MPI_Recv(run.in, run.size, MPI_BYTE, 0, i, WORLD, MPI_STATUS_IGNORE);
        waited[round] = now() - start;
        if (run.rank == 1) check_lines(run.in, run.size, run.stamp);
        if (run.rank != 0) continue;
        compute_until(start + absence);
        MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    }
    double figure = 1e6 * median(waited, rounds);
    free(waited);
    MPI_Bcast(&figure, 1, MPI_DOUBLE, 1, WORLD);
    return figure;
}

static double overlap(void)
{
    return wait_for_absent_sender(1, 0.05, 7);
}

static double burst(void)
{
    return wait_for_absent_sender(BURST, 0.002, 101);
}

static void uneven(void)
{
    if ((unsigned char)run.stamp % run.ranks == run.rank) compute_until(now() + 1e-6 * run.size);
    MPI_Barrier(WORLD);
}

static double idle(void)
{
    MPI_Barrier(WORLD);
    double start = now();
    clock_t used = clock();
    if (run.rank == 1) sleep(1);
    MPI_Bcast(&run.stamp, 1, MPI_BYTE, 1, WORLD);
    return 100.0 * (double)(clock() - used) / CLOCKS_PER_SEC / (now() - start);
}

static const struct benchmark members[] = {
    {"threads", "so many threads exchange numbers, each on its own tag", COUNT, "1..16", .paired = true,
     .step = threads, .operations = exchanges},
    {"overlap", "the wait for a message whose sender computes for 50 ms", BYTES, "1K,64K,4M", .paired = true,
     .measure = overlap},
    {"burst", "the wait for eight messages whose sender computes for 2 ms", BYTES, "64,4K", .paired = true,
     .measure = burst},
    {"uneven", "a barrier, before which one rank computes for so many microseconds", COUNT, "30,300,3000,30000",
     .step = uneven},
    {"idle", "the share of a core that a wait of one second uses", .paired = true, .measure = idle, .unit = "%cpu"},
};

const struct group background = GROUP("background", members);
