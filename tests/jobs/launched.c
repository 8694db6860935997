/* Plays a part for the scripts that test launching: launched PART [ARGUMENT]. Rank 1 is the one that misbehaves. */
#include "check.h"

#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void pass_ranks_round(MPI_Comm comm)
{
    int rank, size, got = -1;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int before = (rank + size - 1) % size;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &got, 1, MPI_INT, before, 0, comm, MPI_STATUS_IGNORE);
    CHECK_EQUAL(got, before);
}

static void use_session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "launched", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    pass_ranks_round(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

/* A signal that this thread blocks stays pending only if the library's threads block it too. */
static void check_signals_are_ours(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    pass_ranks_round(MPI_COMM_WORLD);
    CHECK_EQUAL(sigwaitinfo(&set, NULL), SIGUSR1);
}

static void misbehave(const char *part, const char *argument)
{
    if (strcmp(part, "die") == 0) raise(SIGKILL);
    if (strcmp(part, "quit") == 0) _exit(atoi(argument));
    if (strcmp(part, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, atoi(argument));
    if (strcmp(part, "run") == 0) CHECK_EQUAL(system(argument), 0);
}

int main(int count, char **words)
{
    const char *part = count > 1 ? words[1] : "", *argument = count > 2 ? words[2] : "";
    int rank, size, *program, known;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &program, &known);
    printf("rank %d of %d, program %d\n", rank, size, known ? *program : 0);
    fflush(stdout);

    check_signals_are_ours();
    if (rank == 1) misbehave(part, argument);
    while (strcmp(part, "stay") == 0) pause();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();

    if (strcmp(part, "again") == 0) use_session();
    if (strcmp(part, "return") != 0) return 0;
    if (rank == 1) return atoi(argument);
    usleep(300000);
    puts("finished");
    return 0;
}
