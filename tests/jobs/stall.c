/* stall SCENE: hangs or dawdles in one of the ways that `weft why` and `weft top` must tell apart. Each rank prints its
 * rank and pid once the scene is set. */
#include <errno.h>
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

enum { TAG = 7, OTHER_TAG = 8, LONG_BYTES = 1 << 20 };

static int rank, size, next, previous, last;
static char long_message[LONG_BYTES];

static _Noreturn void idle(void)
{
    for (;;) pause();
}

static void compute(double seconds)
{
    for (double end = MPI_Wtime() + seconds; MPI_Wtime() < end;) continue;
}

static void receive(int source, int tag, MPI_Comm comm)
{
    MPI_Recv(&(int){0}, 1, MPI_INT, source, tag, comm, MPI_STATUS_IGNORE);
}

static void send(int dest, int tag, MPI_Comm comm)
{
    MPI_Send(&rank, 1, MPI_INT, dest, tag, comm);
}

static MPI_Request start_receive(int source)
{
    static int place;
    MPI_Request request;
    MPI_Irecv(&place, 1, MPI_INT, source, TAG, MPI_COMM_WORLD, &request);
    return request;
}

static void allreduce(MPI_Comm comm)
{
    MPI_Allreduce(&rank, &(int){0}, 1, MPI_INT, MPI_SUM, comm);
}

static MPI_Comm named_copy(const char *name)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_set_name(comm, name);
    return comm;
}

/* ---- Deadlocks ---- */

static void receive_from_next(void)
{
    receive(next, TAG, MPI_COMM_WORLD);
}

static void send_to_next(void)
{
    MPI_Send(long_message, LONG_BYTES, MPI_BYTE, next, TAG, named_copy("halo\n\033[1m"));
}

static void send_to_self(void)
{
    MPI_Ssend(&rank, 1, MPI_INT, rank, TAG, MPI_COMM_WORLD);
}

static void probe_any(void)
{
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Ranks 0 and 1 wait for each other and for the last, which is free. */
static void wait_for_two(bool either)
{
    if (rank > 1) idle();
    static int place;
    MPI_Request requests[2] = {start_receive(last)};
    MPI_Recv_init(&place, 1, MPI_INT, 1 - rank, TAG, MPI_COMM_WORLD, &requests[1]);
    MPI_Start(&requests[1]);
    if (either) MPI_Waitany(2, requests, &(int){0}, MPI_STATUS_IGNORE);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void wait_for_all(void)
{
    wait_for_two(false);
}

static void finalize_early(void)
{
    if (rank == 1) receive(0, TAG, MPI_COMM_WORLD);
}

static void mix_collectives(void)
{
    if (rank == last)
        MPI_Bcast(&(int){0}, 1, MPI_INT, 0, MPI_COMM_WORLD);
    else
        MPI_Reduce(&rank, &(int){0}, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    idle();
}

static void across_intercommunicator(void)
{
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, TAG, &inter);
    MPI_Comm_set_name(inter, "bridge");
    receive(MPI_ANY_SOURCE, TAG, inter);
}

static void *receive_in_thread(void *unused)
{
    receive_from_next();
    return unused;
}

static void join_receiver(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, receive_in_thread, NULL) == 0);
    pthread_join(thread, NULL);
}

/* ---- What only looks like one ---- */

static void wait_for_any(void)
{
    wait_for_two(true);
}

static void receive_from_any(void)
{
    if (rank == last) idle();
    receive(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD);
}

static void chain(void)
{
    if (rank == last) idle();
    receive_from_next();
}

static void poll_next(void)
{
    MPI_Request request = start_receive(next);
    for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void *send_late(void *unused)
{
    nanosleep(&(struct timespec){.tv_sec = 1000}, NULL);
    send(previous, TAG, MPI_COMM_WORLD);
    return unused;
}

static void leave_it_to_a_thread(void)
{
    pthread_t thread;
    if (rank == 1) CHECK(pthread_create(&thread, NULL, send_late, NULL) == 0);
    receive_from_next();
}

/* Rank 1 waits for rank 0, which waits for what rank 1's engine will pass on once the last rank has come. */
static void overlap_a_collective(void)
{
    MPI_Request request;
    if (rank == last) idle();
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    if (rank > 0) receive(0, TAG, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void await_a_client(void)
{
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm clients;
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &clients);
}

static void await_a_relative(void)
{
    MPI_Comm relatives;
    MPI_Comm_get_parent(&relatives);
    if (relatives == MPI_COMM_NULL)
        MPI_Comm_spawn(program_invocation_name, (char *[]){(char *)"spawn", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD,
                       &relatives, MPI_ERRCODES_IGNORE);
    receive(0, TAG, relatives);
}

static void finalize_before_last(void)
{
    if (rank == last) idle();
}

/* At any moment, all ranks but one wait for each other. */
static void pass_a_token(void)
{
    if (rank == 0) send(next, TAG, MPI_COMM_WORLD);
    for (int turn = 0;; turn++) {
        receive(previous, TAG, MPI_COMM_WORLD);
        nanosleep(&(struct timespec){.tv_nsec = turn % 4 * 50000000}, NULL);
        MPI_Send(long_message, sizeof rank, MPI_BYTE, next, TAG, MPI_COMM_WORLD);
    }
}

/* ---- Other mistakes ---- */

static void miss_a_collective(void)
{
    allreduce(MPI_COMM_WORLD);
    if (rank == last) idle();
    allreduce(MPI_COMM_WORLD);
}

static void mistake_the_tag(void)
{
    if (rank == 0) send(1, OTHER_TAG, MPI_COMM_WORLD);
    if (rank == 1) receive(0, TAG, MPI_COMM_WORLD);
    idle();
}

static void mistake_the_communicator(void)
{
    MPI_Comm copy = named_copy("copy");
    if (rank == 0) send(1, TAG, copy);
    if (rank == 1) receive(0, TAG, MPI_COMM_WORLD);
    idle();
}

/* The last rank is slow, and rank 0 holds a message that it never receives. */
static void straggle(void)
{
    if (rank == last) MPI_Send(long_message, 1000, MPI_BYTE, 0, OTHER_TAG, MPI_COMM_WORLD);
    for (;;) {
        if (rank == last) compute(0.1);
        allreduce(MPI_COMM_WORLD);
    }
}

static const struct scene {
    const char *name;
    void (*play)(void);
    bool threaded;
} scenes[] = {
    {"receives", receive_from_next, false},
    {"sends", send_to_next, false},
    {"self", send_to_self, false},
    {"probes", probe_any, false},
    {"waitall", wait_for_all, false},
    {"early-finalize", finalize_early, false},
    {"mixed", mix_collectives, false},
    {"inter", across_intercommunicator, false},
    {"joined", join_receiver, true},
    {"waitany", wait_for_any, false},
    {"any-source", receive_from_any, false},
    {"chain", chain, false},
    {"polling", poll_next, false},
    {"thread", leave_it_to_a_thread, true},
    {"overlap", overlap_a_collective, false},
    {"accept", await_a_client, false},
    {"spawn", await_a_relative, false},
    {"finalize", finalize_before_last, false},
    {"token", pass_a_token, false},
    {"missing", miss_a_collective, false},
    {"tag", mistake_the_tag, false},
    {"communicator", mistake_the_communicator, false},
    {"straggler", straggle, false},
};

int main(int argc, char **argv)
{
    const struct scene *scene = scenes;
    CHECK(argc == 2);
    while (strcmp(scene->name, argv[1]) != 0) CHECK(++scene < scenes + LENGTH(scenes));
    MPI_Init_thread(NULL, NULL, scene->threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    last = size - 1;
    next = (rank + 1) % size;
    previous = (rank + last) % size;
    printf("%d %d\n", rank, getpid());
    fflush(stdout);
    scene->play();
    return MPI_Finalize();
}
