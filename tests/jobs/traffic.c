/* traffic [abort | crash | hang | spawn | session]: sends a pattern that tests/commands/reports.bash knows, and ends
 * in that way. */
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

enum { LONG_BYTES = 300000 };

static char out[LONG_BYTES], in[LONG_BYTES];

static void pass_on(MPI_Comm comm, int bytes, int dest, int source)
{
    MPI_Sendrecv(out, bytes, MPI_BYTE, dest, 0, in, bytes, MPI_BYTE, source, 0, comm, MPI_STATUS_IGNORE);
}

static void send_pattern(MPI_Comm comm)
{
    int rank, size;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int i = 0; i < 1000; i++) pass_on(comm, 8 + i % 2, next, previous);
    for (int i = 0; i < 3; i++) pass_on(comm, LONG_BYTES, previous, next);
    pass_on(comm, 0, next, previous);
    pass_on(comm, 100 + rank, rank, rank);
    MPI_Bcast(out, 4096, MPI_BYTE, 0, comm);
    MPI_Barrier(comm);
}

/* Making the communicator sends messages too, which are not the application's. */
static int send_in_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "traffic", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    send_pattern(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    return MPI_Session_finalize(&session);
}

int main(int argc, char **argv)
{
    const char *ending = argc > 1 ? argv[1] : "";
    if (strcmp(ending, "session") == 0) return send_in_session();
    int rank;
    MPI_Comm relatives;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&relatives);
    CHECK(chdir("/") == 0);
    send_pattern(MPI_COMM_WORLD);
    if (rank == 1 && strcmp(ending, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 3);
    if (rank == 1 && strcmp(ending, "crash") == 0) raise(SIGKILL);
    if (strcmp(ending, "spawn") == 0)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &relatives, MPI_ERRCODES_IGNORE);
    else
        while (*ending) pause();
    if (relatives != MPI_COMM_NULL) MPI_Comm_disconnect(&relatives);
    return MPI_Finalize();
}
