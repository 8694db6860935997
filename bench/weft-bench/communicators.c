/* Making a communicator and freeing it again. */
#include "bench.h"

enum { ANSWER = 42 };

static char port[MPI_MAX_PORT_NAME];

static void check_and_free(MPI_Comm *comm, int expected_size)
{
    int size;
    MPI_Comm_size(*comm, &size);
    require(size == expected_size, "a new communicator has the wrong size");
    MPI_Comm_free(comm);
}

static void duplicate(void)
{
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    check_and_free(&copy, run.ranks);
}

static void split(void)
{
    MPI_Comm half;
    MPI_Comm_split(WORLD, run.rank % 2, -run.rank, &half);
    check_and_free(&half, (run.ranks + 1 - run.rank % 2) / 2);
}

static void intercomm(void)
{
    MPI_Comm inter, merged;
    MPI_Intercomm_create(MPI_COMM_SELF, 0, WORLD, run.peer, 0, &inter);
    MPI_Intercomm_merge(inter, run.rank % 2, &merged);
    check_and_free(&merged, 2);
    MPI_Comm_free(&inter);
}

static void open_port(void)
{
    if (run.peer >= run.ranks) return;
    if (run.rank % 2) {
        MPI_Recv(port, sizeof port, MPI_CHAR, run.peer, 0, WORLD, MPI_STATUS_IGNORE);
    } else {
        MPI_Open_port(MPI_INFO_NULL, port);
        MPI_Send(port, sizeof port, MPI_CHAR, run.peer, 0, WORLD);
    }
}

static void close_port(void)
{
    if (run.peer < run.ranks && run.rank % 2 == 0) MPI_Close_port(port);
}

static void connect_and_accept(void)
{
    MPI_Comm inter;
    int theirs = -1;
    (run.rank % 2 ? MPI_Comm_connect : MPI_Comm_accept)(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &inter);
    MPI_Sendrecv(&run.rank, 1, MPI_INT, 0, 0, &theirs, 1, MPI_INT, 0, 0, inter, MPI_STATUS_IGNORE);
    require(theirs == run.peer, "the wrong process was connected");
    MPI_Comm_disconnect(&inter);
}

static void spawn(void)
{
    MPI_Comm child;
    int answer = 0;
    MPI_Comm_spawn(run.program, MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &child, MPI_ERRCODES_IGNORE);
    MPI_Bcast(&answer, 1, MPI_INT, 0, child);
    require(answer == ANSWER, "a spawned process gave the wrong answer");
    MPI_Comm_disconnect(&child);
}

bool serve_parent(void)
{
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    if (parent == MPI_COMM_NULL) return false;
    MPI_Bcast(&(int){ANSWER}, 1, MPI_INT, MPI_ROOT, parent);
    MPI_Comm_disconnect(&parent);
    return true;
}

static const struct benchmark members[] = {
    {"dup", .step = duplicate},
    {"split", .step = split},
    {"intercomm", "create and merge", .paired = true, .step = intercomm},
    {"connect", "connect, exchange and disconnect", .paired = true, .step = connect_and_accept, .prepare = open_port,
     .finish = close_port},
    {"spawn", "spawn one process, hear from it and disconnect", .step = spawn},
};

const struct group communicators = GROUP("communicators", members);
