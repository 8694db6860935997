// Sums the ranks, and says which MPI did it.
#include <iostream>
#include <mpi.h>
#include <string>

int main()
{
    std::string library(MPI_MAX_LIBRARY_VERSION_STRING, ' ');
    int rank, sum, length;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(&library[0], &length);
    if (rank == 0) std::cout << library.substr(0, 4) << ' ' << sum << '\n';
    return MPI_Finalize();
}
