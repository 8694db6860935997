! Sums the ranks, and says which MPI did it.
program which
    use mpi
    implicit none
    character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: library
    integer :: rank, total, length, error
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Allreduce(rank, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    call MPI_Get_library_version(library, length, error)
    if (rank == 0) print '(a, 1x, i0)', library(1:4), total
    call MPI_Finalize(error)
end program
