! Aborts with text in one unit's buffer, and from within a statement that holds a later unit's lock.
program aborting
    use mpi
    implicit none
    integer :: ierror
    call MPI_Init(ierror)
    open (10, file='log')
    open (11, file='other')
    write (10, '(a)') 'last words'
    write (11, *) give_up()

contains

    integer function give_up()
        call MPI_Abort(MPI_COMM_WORLD, 3, give_up)
    end function
end program
