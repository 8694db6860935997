/* Sums the ranks, and says which MPI did it. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int rank, sum, length;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(library, &length);
    if (rank == 0) printf("%.4s %d\n", library, sum);
    return MPI_Finalize();
}
