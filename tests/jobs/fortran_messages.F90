! Messages and collectives from Fortran: statuses, indices, logicals, arrays of handles and special addresses.
! ranks: 3
#include "check.inc"

program fortran_messages
    use checks
    implicit none
    external :: append_digits

    call start()
    call any_type_and_rank()
    call indices_count_from_one()
    call many_requests(3)
    call many_requests(700)
    call errors_in_statuses()
    call absolute_addresses()
    call buffered()
    call in_place()
    call own_reduction()
    call each_its_own_type()
    call grid()
    call graph()
    call ranges()
    CHECK(all(MPI_STATUS_IGNORE == 0) .and. all(MPI_STATUSES_IGNORE == 0))
    CHECK(MPI_BOTTOM == 0 .and. MPI_IN_PLACE == 0)
    call MPI_Finalize(ierror)

contains

    subroutine any_type_and_rank()
        integer :: status(MPI_STATUS_SIZE), count
        complex(8) :: cube(2, 2, 2)
        character(5) :: word
        logical :: flag
        cube = cmplx(rank, 1, 8)
        call MPI_Sendrecv_replace(cube, 8, MPI_DOUBLE_COMPLEX, next, 7, MPI_ANY_SOURCE, MPI_ANY_TAG, world, status, ierror)
        CHECK(ierror == MPI_SUCCESS .and. all(nint(real(cube)) == previous))
        CHECK(status(MPI_SOURCE) == previous .and. status(MPI_TAG) == 7)
        call MPI_Get_count(status, MPI_DOUBLE_COMPLEX, count, ierror)
        CHECK(count == 8)
        call MPI_Barrier(world, ierror)
        call MPI_Sendrecv('hello', 5, MPI_CHARACTER, next, 0, word, 5, MPI_CHARACTER, previous, 0, world, &
                          MPI_STATUS_IGNORE, ierror)
        CHECK(word == 'hello')
        call MPI_Allreduce(rank > 0, flag, 1, MPI_LOGICAL, MPI_LOR, world, ierror)
        CHECK(flag .eqv. .true.)
        call MPI_Allreduce(rank > 0, flag, 1, MPI_LOGICAL, MPI_LAND, world, ierror)
        CHECK(flag .eqv. .false.)
    end subroutine

    subroutine indices_count_from_one()
        integer :: requests(3), indices(3), statuses(MPI_STATUS_SIZE, 3), index, count
        integer, asynchronous :: got
        logical :: flag
        requests = MPI_REQUEST_NULL
        call MPI_Irecv(got, 1, MPI_INTEGER, 0, 4, MPI_COMM_SELF, requests(3), ierror)
        call MPI_Testany(3, requests, index, flag, MPI_STATUS_IGNORE, ierror)
        CHECK(.not. flag .and. index == MPI_UNDEFINED)
        call MPI_Send(9, 1, MPI_INTEGER, 0, 4, MPI_COMM_SELF, ierror)
        call MPI_Waitany(3, requests, index, MPI_STATUS_IGNORE, ierror)
        CHECK(index == 3 .and. got == 9 .and. requests(3) == MPI_REQUEST_NULL)
        call MPI_Irecv(got, 1, MPI_INTEGER, 0, 5, MPI_COMM_SELF, requests(1), ierror)
        call MPI_Send(9, 1, MPI_INTEGER, 0, 5, MPI_COMM_SELF, ierror)
        indices = -1
        call MPI_Waitsome(3, requests, count, indices, statuses, ierror)
        CHECK(count == 1 .and. all(indices == [1, -1, -1]) .and. statuses(MPI_TAG, 1) == 5)
        call MPI_Testsome(3, requests, count, indices, MPI_STATUSES_IGNORE, ierror)
        CHECK(count == MPI_UNDEFINED .and. indices(1) == 1)
    end subroutine

    subroutine many_requests(n)
        integer, intent(in) :: n
        integer :: requests(2 * n), statuses(MPI_STATUS_SIZE, 2 * n), i
        integer, asynchronous :: sent(n), got(n)
        do i = 1, n
            sent(i) = i
            call MPI_Irecv(got(i), 1, MPI_INTEGER, previous, i, world, requests(i), ierror)
            call MPI_Isend(sent(i), 1, MPI_INTEGER, next, i, world, requests(n + i), ierror)
        end do
        call MPI_Waitall(2 * n, requests, statuses, ierror)
        CHECK(all(got == sent) .and. all(statuses(MPI_TAG, :n) == sent))
        CHECK(all(requests == MPI_REQUEST_NULL))
    end subroutine

    subroutine errors_in_statuses()
        integer :: requests(2), indices(2), statuses(MPI_STATUS_SIZE, 2), count, comm
        integer, asynchronous :: got
        call MPI_Comm_dup(MPI_COMM_SELF, comm, ierror)
        call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN, ierror)
        requests = MPI_REQUEST_NULL
        call MPI_Irecv(got, 1, MPI_INTEGER, 0, 0, comm, requests(2), ierror)
        call MPI_Send([1, 2], 2, MPI_INTEGER, 0, 0, comm, ierror)
        call MPI_Waitsome(2, requests, count, indices, statuses, ierror)
        CHECK(class_of(ierror) == MPI_ERR_IN_STATUS .and. count == 1 .and. indices(1) == 2)
        CHECK(class_of(statuses(MPI_ERROR, 1)) == MPI_ERR_TRUNCATE)
        call MPI_Comm_free(comm, ierror)
        CHECK(comm == MPI_COMM_NULL)
    end subroutine

    subroutine absolute_addresses()
        integer, volatile :: number
        integer(8), volatile :: wide
        integer(aint) :: addresses(2), contents(2)
        integer :: both, integers(3), types(2)
        number = rank
        wide = -rank - 1
        call MPI_Get_address(number, addresses(1), ierror)
        call MPI_Get_address(wide, addresses(2), ierror)
        call MPI_Type_create_struct(2, [1, 1], addresses, [MPI_INTEGER, MPI_INTEGER8], both, ierror)
        call MPI_Type_commit(both, ierror)
        call MPI_Bcast(MPI_BOTTOM, 1, both, 1, world, ierror)
        CHECK(number == 1 .and. wide == -2)
        call MPI_Type_get_contents(both, 3, 2, 2, integers, contents, types, ierror)
        CHECK(all(types == [MPI_INTEGER, MPI_INTEGER8]) .and. all(contents == addresses))
        CHECK(MPI_Aint_diff(MPI_Aint_add(addresses(1), 8_aint), addresses(1)) == 8)
        call MPI_Type_free(both, ierror)
    end subroutine

    subroutine buffered()
        integer :: space(1000), bytes, got
        space = 5
        call MPI_Buffer_attach(space, 4000, ierror)
        call MPI_Buffer_detach(space, bytes, ierror)
        CHECK(bytes == 4000 .and. all(space == 5))
#ifndef BEFORE_MPI_4_1
        call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0, ierror)
#else
        call MPI_Buffer_attach(space, 4000, ierror)
#endif
        call MPI_Bsend(rank, 1, MPI_INTEGER, next, 0, world, ierror)
        call MPI_Recv(got, 1, MPI_INTEGER, previous, 0, world, MPI_STATUS_IGNORE, ierror)
        call MPI_Buffer_detach(space, bytes, ierror)
        CHECK(got == previous)
    end subroutine

    subroutine in_place()
        integer, asynchronous :: total, each(ranks)
        integer :: request, i
        total = rank + 1
        call MPI_Allreduce_init(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, world, MPI_INFO_NULL, request, ierror)
        call MPI_Start(request, ierror)
        call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
        call MPI_Request_free(request, ierror)
        CHECK(total == ranks * (ranks + 1) / 2)
        each = [(10 * i, i = 1, ranks)]
        if (rank == 0) call MPI_Scatter(each, 1, MPI_INTEGER, MPI_IN_PLACE, 0, MPI_INTEGER, 0, world, ierror)
        if (rank /= 0) call MPI_Scatter(each, 1, MPI_INTEGER, total, 1, MPI_INTEGER, 0, world, ierror)
        CHECK(rank == 0 .or. total == 10 * (rank + 1))
    end subroutine

    subroutine own_reduction()
        integer :: op, digits(2)
        logical :: commutes
        call MPI_Op_create(append_digits, .false., op, ierror)
        call MPI_Op_commutative(op, commutes, ierror)
        call MPI_Allreduce([rank + 1, 10], digits, 1, MPI_2INTEGER, op, world, ierror)
        CHECK(.not. commutes .and. all(digits == [123, 1000]))
        call MPI_Op_free(op, ierror)
    end subroutine

    subroutine each_its_own_type()
        integer :: counts(ranks), offsets(ranks), types(ranks), request, half, inter, others, i
        integer, asynchronous :: values(ranks), got(ranks)
        counts = 1
        offsets = [(4 * i, i = 0, ranks - 1)]
        types = MPI_INTEGER
        values = rank
        call MPI_Ialltoallw(MPI_IN_PLACE, [0], [0], [MPI_DATATYPE_NULL], values, counts, offsets, types, world, &
                            request, ierror)
        call MPI_Wait(request, MPI_STATUS_IGNORE, ierror)
        CHECK(all(values == offsets / 4))
        ! Rank 0 has more peers than its own group has members.
        call MPI_Comm_split(world, min(rank, 1), 0, half, ierror)
        call MPI_Intercomm_create(half, 0, world, 1 - min(rank, 1), 0, inter, ierror)
        call MPI_Comm_remote_size(inter, others, ierror)
        values = rank
        call MPI_Alltoallw(values, counts, offsets, types, got, counts, offsets, types, inter, ierror)
        CHECK(all(got(:others) == [(merge(i, 0, rank == 0), i = 1, others)]))
        call MPI_Comm_free(inter, ierror)
        call MPI_Comm_free(half, ierror)
    end subroutine

    subroutine grid()
        integer :: comm, sizes(2), coordinates(2), got(4), i
        integer(aint), parameter :: offsets(4) = [0, 4, 8, 12]
        integer, parameter :: ones(4) = 1, types(4) = MPI_INTEGER
        logical :: periods(2)
        call MPI_Cart_create(world, 2, [ranks, 1], [.true., .false.], .false., comm, ierror)
        call MPI_Cart_get(comm, 2, sizes, periods, coordinates, ierror)
        CHECK(all(periods .eqv. [.true., .false.]) .and. coordinates(1) == rank)
        got = -1
        call MPI_Neighbor_alltoallw([(rank, i = 1, 4)], ones, offsets, types, got, ones, offsets, types, comm, ierror)
        CHECK(all(got == [previous, next, -1, -1]))
        call MPI_Comm_free(comm, ierror)
    end subroutine

    ! Rank 0 sends to the others.
    subroutine graph()
        integer :: comm, sources, destinations, got(2)
        integer(aint), parameter :: offsets(2) = [0, 4]
        integer, parameter :: ones(2) = 1, types(2) = MPI_INTEGER
        logical :: weighted
        if (rank == 0) then
            call MPI_Dist_graph_create_adjacent(world, 0, [0], MPI_WEIGHTS_EMPTY, 2, [1, 2], ones, MPI_INFO_NULL, &
                                                .false., comm, ierror)
        else
            call MPI_Dist_graph_create_adjacent(world, 1, [0], ones, 0, [0], MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, &
                                                .false., comm, ierror)
        end if
        call MPI_Dist_graph_neighbors_count(comm, sources, destinations, weighted, ierror)
        CHECK(weighted)
        got = 0
        call MPI_Neighbor_alltoallw([10, 20], ones, offsets, types, got, ones, offsets, types, comm, ierror)
        CHECK(got(1) == 10 * rank)
        call MPI_Comm_free(comm, ierror)
        call MPI_Dist_graph_create(world, 1, [rank], [1], [next], MPI_UNWEIGHTED, MPI_INFO_NULL, .false., comm, ierror)
        call MPI_Dist_graph_neighbors_count(comm, sources, destinations, weighted, ierror)
        CHECK(.not. weighted)
        call MPI_Comm_free(comm, ierror)
    end subroutine

    subroutine ranges()
        integer :: everyone, chosen, translated(2)
        call MPI_Comm_group(world, everyone, ierror)
        call MPI_Group_range_incl(everyone, 2, reshape([2, 2, 1, 0, 0, 1], [3, 2]), chosen, ierror)
        call MPI_Group_translate_ranks(chosen, 2, [0, 1], everyone, translated, ierror)
        CHECK(all(translated == [2, 0]))
        call MPI_Group_free(chosen, ierror)
        call MPI_Group_free(everyone, ierror)
    end subroutine
end program

! A pair is a number and the power of ten above it.
subroutine append_digits(in, inout, length, datatype)
    use checks
    implicit none
    integer :: length, datatype, in(2, length), inout(2, length)
    CHECK(datatype == MPI_2INTEGER)
    inout(1, :) = in(1, :) * inout(2, :) + inout(1, :)
    inout(2, :) = in(2, :) * inout(2, :)
end subroutine
