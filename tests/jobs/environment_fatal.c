/* Ends its job in the way that its argument names. */
#include <mpi.h>
#include <string.h>

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    int rank, class;
    if (strcmp(way, "early") == 0) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1) {
        if (strcmp(way, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 42);
        if (strcmp(way, "fatal") == 0) MPI_Comm_size(MPI_COMM_NULL, &rank);
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ABORT);
        MPI_Add_error_class(&class);
        MPI_Add_error_string(class, "the mesh is torn");
        if (strcmp(way, "own") == 0) MPI_Comm_call_errhandler(MPI_COMM_WORLD, class);
    }
    MPI_Finalize();
    if (strcmp(way, "late") == 0) MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return 0;
}
