! The work of `weft-bench pingpong`, through Fortran.
program pingpong
    use mpi
    implicit none
    integer, parameter :: longest = 4 * 1024**2, line = 64, sizes(5) = [8, 1024, 16 * 1024, 256 * 1024, longest]
    double precision, parameter :: seconds_each = 0.1d0
    integer(1), save :: out(longest), in(longest)
    integer :: rank, ranks, i, ierror
    double precision :: seconds

    call MPI_Init(ierror)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
    if (ranks /= 2) error stop 'pingpong needs 2 ranks'
    if (rank == 0) print '(a10, a13, a11)', 'bytes', 'latency, us', 'GB/s'
    do i = 1, size(sizes)
        seconds = one_way_seconds(sizes(i))
        if (rank == 0) print '(i10, f13.3, f11.2)', sizes(i), seconds * 1d6, sizes(i) / seconds / 1d9
    end do
    call MPI_Finalize(ierror)

contains

    subroutine trip(bytes, stamp)
        integer, intent(in) :: bytes
        integer(1), intent(in) :: stamp
        integer :: turn
        do turn = 0, 1
            if (turn == rank) then
                out(1:bytes:line) = stamp
                call MPI_Send(out, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, ierror)
            else
                call MPI_Recv(in, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
                if (any(in(1:bytes:line) /= stamp)) call MPI_Abort(MPI_COMM_WORLD, 1, ierror)
            end if
        end do
    end subroutine

    double precision function one_way_seconds(bytes)
        integer, intent(in) :: bytes
        integer :: trips, done
        double precision :: start, took
        trips = 1
        do
            start = MPI_Wtime()
            do done = 1, trips
                call trip(bytes, int(mod(done, 128), 1))
            end do
            took = MPI_Wtime() - start
            call MPI_Bcast(took, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, ierror)
            if (took > seconds_each) exit
            trips = 2 * trips
        end do
        one_way_seconds = took / (2 * trips)
    end function
end program
