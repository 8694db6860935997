/* For tests/commands/sleeping.sh: rank 1 prints its process id, and waits for what rank 0 reads. */
#include <mpi.h>
#include <unistd.h>

#include "check.h"

int main(int argc, char **argv)
{
    char line[16] = "";
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) CHECK(fgets(line, sizeof line, stdin) != NULL);
    if (rank == 1) CHECK(printf("%d\n", getpid()) > 0 && fflush(stdout) == 0);
    MPI_Bcast(line, sizeof line, MPI_CHAR, 0, MPI_COMM_WORLD);
    if (rank == 1) printf("woken by %s", line);
    return MPI_Finalize();
}
