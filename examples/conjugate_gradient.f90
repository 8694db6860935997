! Solves Poisson's equation on the unit square by conjugate gradients. Each rank has a strip of the grid.
!
!     mpifort -O2 conjugate_gradient.f90 -o conjugate_gradient && mpiexec -n 4 ./conjugate_gradient
program conjugate_gradient
    use mpi
    implicit none
    integer, parameter :: dp = kind(1d0), n = 100  ! Inner points along each side.
    real(dp), parameter :: h = 1.0_dp / (n + 1), tolerance = 1e-10_dp
    real(dp), allocatable :: x(:, :), y(:, :), u(:, :)
    real(dp) :: error, seconds
    integer :: comm, rank, ranks, below, above, first, last, iterations, i, j, ierror

    call MPI_Init(ierror)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierror)
    if (ranks > n) error stop 'there are more ranks than lines in the grid'
    call MPI_Cart_create(MPI_COMM_WORLD, 1, [ranks], [.false.], .true., comm, ierror)
    call MPI_Comm_rank(comm, rank, ierror)
    call MPI_Cart_shift(comm, 0, 1, below, above, ierror)
    first = rank * n / ranks + 1
    last = (rank + 1) * n / ranks
    x = spread([(i * h, i = 1, n)], 2, last - first + 1)
    y = spread([(j * h, j = first, last)], 1, n)

    ! The solution is x (1 - x) y (1 - y), for which the five-point stencil is exact.
    call MPI_Barrier(comm, ierror)
    seconds = MPI_Wtime()
    call solve(2 * h**2 * (x * (1 - x) + y * (1 - y)), u, iterations)
    seconds = MPI_Wtime() - seconds
    error = maxval(abs(u - x * (1 - x) * y * (1 - y)))
    call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_MAX, comm, ierror)
    if (rank == 0) print '(a, i0, a, es7.1, a)', 'After ', iterations, ' iterations the largest error is ', error, '.'
    if (rank == 0) print '(a, es9.3, a)', 'That took ', seconds, ' s.'

    deallocate (x, y, u)
    call MPI_Comm_free(comm, ierror)
    call MPI_Finalize(ierror)

contains

    subroutine solve(b, solution, steps)
        real(dp), intent(in) :: b(:, :)
        real(dp), allocatable, intent(out) :: solution(:, :)
        integer, intent(out) :: steps
        real(dp), dimension(size(b, 1), size(b, 2)) :: residual, direction, image
        real(dp) :: norm, old_norm, goal, step
        solution = 0 * b
        residual = b
        direction = b
        norm = dot(residual, residual)
        goal = tolerance**2 * norm
        do steps = 1, n * n
            image = laplacian(direction)
            step = norm / dot(direction, image)
            solution = solution + step * direction
            residual = residual - step * image
            old_norm = norm
            norm = dot(residual, residual)
            if (norm <= goal) return
            direction = residual + norm / old_norm * direction
        end do
        error stop 'no convergence'
    end subroutine

    real(dp) function dot(a, b)
        real(dp), intent(in) :: a(:, :), b(:, :)
        call MPI_Allreduce(sum(a * b), dot, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm, ierror)
    end function

    ! The border holds the neighbours' lines. At the edge of the square there is no neighbour, and it stays zero.
    function laplacian(v)
        real(dp), intent(in) :: v(:, :)
        real(dp) :: laplacian(n, size(v, 2)), w(0:n + 1, 0:size(v, 2) + 1)
        integer :: m
        m = size(v, 2)
        w = 0
        w(1:n, 1:m) = v
        call MPI_Sendrecv(w(1, m), n, MPI_DOUBLE_PRECISION, above, 0, w(1, 0), n, MPI_DOUBLE_PRECISION, below, 0, &
                          comm, MPI_STATUS_IGNORE, ierror)
        call MPI_Sendrecv(w(1, 1), n, MPI_DOUBLE_PRECISION, below, 0, w(1, m + 1), n, MPI_DOUBLE_PRECISION, above, 0, &
                          comm, MPI_STATUS_IGNORE, ierror)
        laplacian = 4 * v - w(0:n - 1, 1:m) - w(2:n + 1, 1:m) - w(1:n, 0:m - 1) - w(1:n, 2:m + 1)
    end function
end program
