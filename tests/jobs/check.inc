! What the Fortran tests share. They take MPI from the module, or with -DINCLUDE_FILE from mpif.h.
#define CHECK(condition) call check_that(condition, __LINE__)

module checks
#ifdef INCLUDE_FILE
    implicit none
    include 'mpif.h'
#else
    use mpi
    implicit none
#endif
    integer, parameter :: world = MPI_COMM_WORLD, aint = MPI_ADDRESS_KIND
    integer :: rank, ranks, next, previous, ierror

contains

    subroutine start()
        integer :: provided
        call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, ierror)
        CHECK(provided >= MPI_THREAD_FUNNELED)
        call MPI_Comm_rank(world, rank, ierror)
        call MPI_Comm_size(world, ranks, ierror)
        next = modulo(rank + 1, ranks)
        previous = modulo(rank - 1, ranks)
    end subroutine

    subroutine check_that(condition, line)
        logical, intent(in) :: condition
        integer, intent(in) :: line
        if (condition) return
        write (0, '(a, i0, a, i0)') 'rank ', rank, ' failed the check on line ', line
        call MPI_Abort(world, 1, ierror)
    end subroutine

    integer function class_of(code)
        integer, intent(in) :: code
        integer :: own_error
        call MPI_Error_class(code, class_of, own_error)
    end function
end module
