/* Point-to-point messages of contiguous data. */
#include <stdlib.h>

#include "bench.h"

enum { DATA, GO_ON, MOST_REQUESTS = 64 };

static MPI_Request requests[MOST_REQUESTS];

static void send_and_receive(int (*send)(const void *, int, MPI_Datatype, int, int, MPI_Comm), void (*await)(void))
{
    for (int turn = 0; turn < 2; turn++) {
        if (turn == run.rank % 2) {
            write_lines(run.out, run.size, run.stamp);
            send(run.out, run.size, MPI_BYTE, run.peer, DATA, WORLD);
        } else {
            if (await) await();
            MPI_Recv(run.in, run.size, MPI_BYTE, run.peer, DATA, WORLD, MPI_STATUS_IGNORE);
            check_lines(run.in, run.size, run.stamp);
        }
    }
}

static void pingpong(void)
{
    send_and_receive(MPI_Send, NULL);
}

static void synchronous(void)
{
    send_and_receive(MPI_Ssend, NULL);
}

static void poll_for_message(void)
{
    for (int found = 0; !found;) MPI_Iprobe(MPI_ANY_SOURCE, DATA, WORLD, &found, MPI_STATUS_IGNORE);
}

static void probed(void)
{
    send_and_receive(MPI_Send, poll_for_message);
}

static void stream(void)
{
    bool sends = run.rank % 2 == 0;
    int count = (int)window();
    for (int i = 0; i < count; i++) {
        if (sends) {
            write_lines(block(run.out, i), run.size, run.stamp);
            MPI_Isend(block(run.out, i), run.size, MPI_BYTE, run.peer, DATA, WORLD, &requests[i]);
        } else {
            MPI_Irecv(block(run.in, i), run.size, MPI_BYTE, run.peer, DATA, WORLD, &requests[i]);
        }
    }
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
    if (sends) {
        MPI_Recv(NULL, 0, MPI_BYTE, run.peer, GO_ON, WORLD, MPI_STATUS_IGNORE);
        return;
    }
    for (int i = 0; i < count; i++) check_lines(block(run.in, i), run.size, run.stamp);
    MPI_Send(NULL, 0, MPI_BYTE, run.peer, GO_ON, WORLD);
}

static void shift(void)
{
    int next = (run.rank + 1) % run.ranks, last = (run.rank + run.ranks - 1) % run.ranks;
    write_lines(run.out, run.size, run.stamp);
    MPI_Sendrecv(run.out, run.size, MPI_BYTE, next, DATA, run.in, run.size, MPI_BYTE, last, DATA, WORLD,
                 MPI_STATUS_IGNORE);
    check_lines(run.in, run.size, run.stamp);
}

static void finish_halo(void)
{
    MPI_Waitall(2 * FACES, requests, MPI_STATUSES_IGNORE);
    for (int face = 0; face < FACES; face++) check_lines(block(run.in, face), run.size, run.stamp);
}

static void halo(void)
{
    for (int face = 0; face < FACES; face++)
        MPI_Irecv(block(run.in, face), run.size, MPI_BYTE, run.peer, face, WORLD, &requests[face]);
    for (int face = 0; face < FACES; face++) {
        write_lines(block(run.out, face), run.size, run.stamp);
        MPI_Isend(block(run.out, face), run.size, MPI_BYTE, run.peer, face, WORLD, &requests[FACES + face]);
    }
    finish_halo();
}

static void prepare_persistent(void)
{
    int peer = run.peer < run.ranks ? run.peer : MPI_PROC_NULL;
    for (int face = 0; face < FACES; face++) {
        MPI_Recv_init(block(run.in, face), run.size, MPI_BYTE, peer, face, WORLD, &requests[face]);
        MPI_Send_init(block(run.out, face), run.size, MPI_BYTE, peer, face, WORLD, &requests[FACES + face]);
    }
}

static void persistent_halo(void)
{
    for (int face = 0; face < FACES; face++) write_lines(block(run.out, face), run.size, run.stamp);
    MPI_Startall(2 * FACES, requests);
    finish_halo();
}

static void free_persistent(void)
{
    for (int i = 0; i < 2 * FACES; i++) MPI_Request_free(&requests[i]);
}

static const struct benchmark members[] = {
    {"pingpong", "latency: half of a round trip", BYTES, .paired = true, .step = pingpong, .operations = twice},
    {"stream", "bandwidth and message rate: up to 64 messages under way", BYTES, .paired = true, .step = stream,
     .blocks = window, .operations = window},
    {"synchronous", "ping-pong with MPI_Ssend", BYTES, .paired = true, .step = synchronous, .operations = twice},
    {"iprobe", "ping-pong that polls with MPI_Iprobe", BYTES, .paired = true, .step = probed, .operations = twice},
    {"shift", "MPI_Sendrecv round a ring", BYTES, .step = shift},
    {"halo", "six messages each way at once", BYTES, .paired = true, .step = halo, .blocks = once_per_face},
    {"persistent", "the same with persistent requests", BYTES, .paired = true, .step = persistent_halo,
     .prepare = prepare_persistent, .finish = free_persistent, .blocks = once_per_face},
};

const struct group messages = GROUP("messages", members);
