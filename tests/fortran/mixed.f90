! The routines that mixed.c calls, from a library.
subroutine set_and_get(comm, key, value, old) bind(C)
    implicit none
    include 'mpif.h'
    integer, value :: comm, key
    integer(MPI_ADDRESS_KIND), value :: value
    integer(MPI_ADDRESS_KIND) :: old
    integer :: ierror
    logical :: flag
    call MPI_Comm_get_attr(comm, key, old, flag, ierror)
    call MPI_Comm_set_attr(comm, key, value, ierror)
end subroutine

subroutine make_key(key) bind(C)
    implicit none
    include 'mpif.h'
    integer :: key, ierror
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0_MPI_ADDRESS_KIND, ierror)
end subroutine

subroutine wait_for(request, status) bind(C)
    implicit none
    integer :: request, status(*), ierror
    call MPI_Wait(request, status, ierror)
end subroutine

subroutine add_in_place(total, ignored) bind(C)
    implicit none
    include 'mpif.h'
    integer :: total, ierror
    integer(MPI_ADDRESS_KIND) :: ignored
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
    ignored = loc(MPI_STATUS_IGNORE)
end subroutine
