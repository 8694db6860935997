/* Many objects at once. Ten times as many should take about ten times as long. */
#include <stdlib.h>

#include "bench.h"

enum { TAGS = 32767 }; /* All that the standard promises. */

static MPI_Request *requests;
static MPI_Comm *comms;
static int *values;

static void prepare(void)
{
    requests = allocate((size_t)run.size * sizeof(MPI_Request));
    comms = allocate((size_t)run.size * sizeof(MPI_Comm));
    values = allocate((size_t)run.size * sizeof *values);
}

static void finish(void)
{
    free(requests);
    free(comms);
    free(values);
}

static void meet_peer(void)
{
    MPI_Sendrecv(NULL, 0, MPI_BYTE, run.peer, TAGS, NULL, 0, MPI_BYTE, run.peer, TAGS, WORLD, MPI_STATUS_IGNORE);
}

static void send_numbers(void)
{
    for (int i = 0; i < run.size; i++) {
        values[i] = i;
        MPI_Isend(&values[i], 1, MPI_INT, run.peer, i % TAGS, WORLD, &requests[i]);
    }
    MPI_Waitall(run.size, requests, MPI_STATUSES_IGNORE);
}

static void receive_backwards(int source)
{
    for (int tag = (run.size < TAGS ? run.size : TAGS) - 1; tag >= 0; tag--) {
        for (int expected = tag, value; expected < run.size; expected += TAGS) {
            MPI_Recv(&value, 1, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE);
            require(value == expected, "the wrong message was matched");
        }
    }
}

static void pile_up(int source)
{
    if (run.rank % 2)
        receive_backwards(source);
    else
        send_numbers();
    meet_peer();
}

static void backlog(void)
{
    pile_up(run.peer);
}

static void wildcards(void)
{
    pile_up(MPI_ANY_SOURCE);
}

static void waitany(void)
{
    for (int i = 0; i < run.size && run.rank % 2; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, run.peer, i % TAGS, WORLD, &requests[i]);
    meet_peer();
    if (run.rank % 2 == 0) send_numbers();
    for (int i = 0, index; i < run.size && run.rank % 2; i++) {
        MPI_Waitany(run.size, requests, &index, MPI_STATUS_IGNORE);
        require(values[index] == index, "the wrong request was completed");
        values[index] = -1;
    }
}

static void live_communicators(void)
{
    for (int i = 0; i < run.size; i++) MPI_Comm_dup(WORLD, &comms[i]);
    for (int i = 0; i < run.size; i++) MPI_Barrier(comms[i]);
    for (int i = 0; i < run.size; i++) MPI_Comm_free(&comms[i]);
}

#define MANY .prepare = prepare, .finish = finish

static const struct benchmark members[] = {
    {"backlog", "so many unmatched messages, received last first", COUNT, "1000,10000,100000", MANY, .paired = true,
     .step = backlog},
    {"wildcards", "the same with MPI_ANY_SOURCE", COUNT, "1000,10000,100000", MANY, .paired = true, .step = wildcards},
    {"waitany", "MPI_Waitany until so many receives are done", COUNT, "100,1000,10000", MANY, .paired = true,
     .step = waitany},
    {"live", "so many communicators at once, with a barrier on each", COUNT, "100,1000,10000", MANY,
     .step = live_communicators},
};

const struct group scaling = GROUP("scaling", members);
