! Strings, attributes, callbacks, spawning and removed calls from Fortran. A script runs it, on 2 ranks.
#include "check.inc"

module callbacks
    use checks
    implicit none
    integer(aint), parameter :: huge_value = 2_aint**40
    integer(aint) :: deleted
    integer :: blamed, raised

contains

    subroutine copy_old(comm, key, extra_state, old, copy, flag, error)
        integer :: comm, key, extra_state, old, copy, error
        logical :: flag
        CHECK(comm == world)
        copy = old + extra_state
        flag = .true.
        error = MPI_SUCCESS
    end subroutine

    subroutine delete_old(comm, key, value, extra_state, error)
        integer :: comm, key, value, extra_state, error
        deleted = value
        error = MPI_SUCCESS
    end subroutine

    subroutine copy_new(object, key, extra_state, old, copy, flag, error)
        integer :: object, key, error
        integer(aint) :: extra_state, old, copy
        logical :: flag
        copy = old + extra_state
        flag = .true.
        error = merge(MPI_ERR_OTHER, MPI_SUCCESS, old == 0)
    end subroutine

    subroutine delete_new(object, key, value, extra_state, error)
        integer :: object, key, error
        integer(aint) :: value, extra_state
        deleted = value
        error = MPI_SUCCESS
    end subroutine

    subroutine note_error(object, code)
        integer :: object, code
        blamed = object
        raised = class_of(code)
    end subroutine

    subroutine query_request(extra_state, status, error)
        integer(aint) :: extra_state
        integer :: status(MPI_STATUS_SIZE), error
        status(MPI_TAG) = int(extra_state)
        call MPI_Status_set_cancelled(status, .true., error)
    end subroutine

    subroutine free_request(extra_state, error)
        integer(aint) :: extra_state
        integer :: error
        extra_state = -extra_state
        error = MPI_SUCCESS
    end subroutine

    subroutine cancel_request(extra_state, complete, error)
        integer(aint) :: extra_state
        logical :: complete
        integer :: error
        extra_state = extra_state + merge(10, 1, complete)
        error = MPI_SUCCESS
    end subroutine
end module

program fortran_objects
    use callbacks
    implicit none
    integer :: parent

    call start()
    call MPI_Comm_get_parent(parent, ierror)
    if (parent /= MPI_COMM_NULL) then
        call report_arguments()
    else
        call names()
        call infos()
        call sessions()
        call external_data()
        call predefined_attributes()
        call old_attributes()
        call new_attributes()
        call error_handlers()
        call generalised_request()
        call removed_calls()
        call spawn()
        call spawn_multiple()
#ifndef INCLUDE_FILE
        call only_in_the_module()
#endif
    end if
    call MPI_Finalize(ierror)

contains

    subroutine names()
        character(MPI_MAX_LIBRARY_VERSION_STRING) :: text
        character(MPI_MAX_PORT_NAME) :: port
        integer :: length
        call MPI_Get_library_version(text, length, ierror)
        CHECK(text(:4) == 'Weft' .and. length == len_trim(text))
        call MPI_Comm_set_name(world, ' two words   ', ierror)
        call MPI_Comm_get_name(world, text, length, ierror)
        CHECK(text == ' two words' .and. length == 10)
        text = repeat('x', 9)
        call MPI_Comm_get_name(world, text(:4), length, ierror)
        CHECK(text == ' twoxxxxx' .and. length == 4)
        call MPI_Comm_set_name(world, repeat('n', MPI_MAX_OBJECT_NAME), ierror)
        call MPI_Comm_get_name(world, text, length, ierror)
        CHECK(length == MPI_MAX_OBJECT_NAME)
        if (rank /= 0) return
        port = 'a port'
        call MPI_Publish_name('service  ', MPI_INFO_NULL, port, ierror)
        call MPI_Lookup_name(' service', MPI_INFO_NULL, text, ierror)
        CHECK(text == port)
        call MPI_Unpublish_name('service', MPI_INFO_NULL, port, ierror)
    end subroutine

    subroutine infos()
        character(MPI_MAX_INFO_VAL) :: text
        integer :: info, length
        logical :: flag
        call MPI_Info_create(info, ierror)
        call MPI_Info_set(info, '  key ', ' a value  ', ierror)
        call MPI_Info_get_nthkey(info, 0, text, ierror)
        CHECK(text == 'key')
        call MPI_Info_get(info, 'absent', len(text), text, flag, ierror)
        CHECK(.not. flag .and. text == 'key')
        call MPI_Info_get(info, 'key', 3, text, flag, ierror)
        CHECK(flag .and. text == 'a v')
        length = 0
        call MPI_Info_get_string(info, 'key', length, text, flag, ierror)
        CHECK(length == 7 .and. text == 'a v')
        call MPI_Info_get_string(info, 'key', length, text, flag, ierror)
        CHECK(length == 7 .and. text == 'a value')
        call MPI_Info_set(info, repeat('k', MPI_MAX_INFO_KEY), repeat('v', MPI_MAX_INFO_VAL), ierror)
        call MPI_Info_get(info, repeat('k', MPI_MAX_INFO_KEY), len(text), text, flag, ierror)
        CHECK(verify(text, 'v') == 0)
        call MPI_Info_free(info, ierror)
    end subroutine

    subroutine sessions()
        character(40) :: name
        integer :: session, group, comm, length, members
        call MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session, ierror)
        length = len(name)
        call MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, length, name, ierror)
        CHECK(name == 'mpi://WORLD' .and. length == 11)
        call MPI_Group_from_session_pset(session, name, group, ierror)
        call MPI_Comm_create_from_group(group, 'tag'//repeat(' ', rank), MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm, ierror)
        call MPI_Comm_size(comm, members, ierror)
        CHECK(members == ranks)
        call MPI_Comm_free(comm, ierror)
        call MPI_Group_free(group, ierror)
        call MPI_Session_finalize(session, ierror)
    end subroutine

    ! A string, and then a buffer that is a string too.
    subroutine external_data()
        character(4) :: packed
        integer(aint) :: position
        position = 0
        call MPI_Pack_external('external32 ', 65, 1, MPI_INTEGER, packed, 4_aint, position, ierror)
        CHECK(position == 4 .and. packed == repeat(achar(0), 3)//'A')
    end subroutine

    subroutine predefined_attributes()
        integer(aint) :: wide
        integer :: narrow
        logical :: flag
        call MPI_Comm_get_attr(world, MPI_TAG_UB, wide, flag, ierror)
        call MPI_Attr_get(world, MPI_TAG_UB, narrow, flag, ierror)
        CHECK(flag .and. wide >= 32767 .and. wide == narrow)
        call MPI_Comm_get_attr(world, MPI_HOST, wide, flag, ierror)
        CHECK(flag .and. wide == MPI_PROC_NULL)
    end subroutine

    subroutine old_attributes()
        integer :: key, same_key, extra_state, comm, values(2)
        integer(aint) :: wide
        logical :: flag
        extra_state = -10
        call MPI_Keyval_create(copy_old, delete_old, key, extra_state, ierror)
        extra_state = 0
        call MPI_Keyval_create(MPI_DUP_FN, MPI_NULL_DELETE_FN, same_key, extra_state, ierror)
        call MPI_Attr_put(world, key, 3, ierror)
        call MPI_Attr_put(world, same_key, -4, ierror)
        call MPI_Comm_dup(world, comm, ierror)
        values = 99
        call MPI_Attr_get(comm, same_key, values(1), flag, ierror)
        CHECK(flag .and. all(values == [-4, 99]))
        call MPI_Comm_get_attr(comm, key, wide, flag, ierror)
        CHECK(wide == -7)
        call MPI_Comm_free(comm, ierror)
        CHECK(deleted == -7)
        call MPI_Attr_delete(world, key, ierror)
        call MPI_Attr_get(world, key, values(1), flag, ierror)
        CHECK(deleted == 3 .and. .not. flag .and. values(1) == -4)
        call MPI_Keyval_free(key, ierror)
        CHECK(key == MPI_KEYVAL_INVALID)
    end subroutine

    subroutine new_attributes()
        integer :: keys(3), comm, copy, datatype
        integer(aint) :: value
        logical :: flag
        call MPI_Comm_create_keyval(copy_new, delete_new, keys(1), huge_value, ierror)
        call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, keys(2), 0_aint, ierror)
        call MPI_Comm_dup(MPI_COMM_SELF, comm, ierror)
        call MPI_Comm_set_attr(comm, keys(1), huge_value, ierror)
        call MPI_Comm_set_attr(comm, keys(2), huge_value, ierror)
        call MPI_Comm_dup(comm, copy, ierror)
        call MPI_Comm_get_attr(copy, keys(2), value, flag, ierror)
        CHECK(.not. flag)
        call MPI_Comm_free(copy, ierror)
        CHECK(deleted == 2 * huge_value)
        call MPI_Comm_set_attr(comm, keys(1), 0_aint, ierror)
        CHECK(deleted == huge_value)
        call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN, ierror)
        call MPI_Comm_dup(comm, copy, ierror)
        CHECK(class_of(ierror) == MPI_ERR_OTHER)
        call MPI_Comm_free(comm, ierror)

        call MPI_Type_create_keyval(MPI_TYPE_DUP_FN, delete_new, keys(3), 0_aint, ierror)
        call MPI_Type_set_attr(MPI_REAL, keys(3), -huge_value, ierror)
        call MPI_Type_dup(MPI_REAL, datatype, ierror)
        call MPI_Type_get_attr(datatype, keys(3), value, flag, ierror)
        call MPI_Type_free(datatype, ierror)
        CHECK(flag .and. value == -huge_value .and. deleted == value)
    end subroutine

    subroutine error_handlers()
        character(MPI_MAX_ERROR_STRING) :: text
        integer :: handler, comm, code, length
        call MPI_Comm_dup(world, comm, ierror)
        call MPI_Comm_create_errhandler(note_error, handler, ierror)
        call MPI_Comm_set_errhandler(comm, handler, ierror)
        call MPI_Errhandler_free(handler, ierror)
        call MPI_Send(rank, 1, MPI_INTEGER, ranks, 0, comm, code)
        CHECK(blamed == comm .and. raised == MPI_ERR_RANK .and. class_of(code) == raised)
        call MPI_Error_string(code, text, length, ierror)
        CHECK(index(text, 'MPI_Send') > 0 .and. length == len_trim(text))
        call MPI_Send(MPI_IN_PLACE, 1, MPI_INTEGER, 0, 0, comm, code)
        CHECK(raised == MPI_ERR_BUFFER)
        call MPI_Comm_free(comm, ierror)
    end subroutine

    subroutine generalised_request()
        integer(aint), volatile :: state
        integer :: request, status(MPI_STATUS_SIZE)
        logical :: cancelled
        state = 100
        call MPI_Grequest_start(query_request, free_request, cancel_request, state, request, ierror)
        call MPI_Cancel(request, ierror)
        call MPI_Grequest_complete(request, ierror)
        call MPI_Cancel(request, ierror)
        call MPI_Wait(request, status, ierror)
        call MPI_Test_cancelled(status, cancelled, ierror)
        CHECK(cancelled .and. status(MPI_TAG) == 111 .and. state == -111)
    end subroutine

    subroutine removed_calls()
        integer :: values(4), first, last, datatype, lower, upper, extent, handler
        call MPI_Address(values(1), first, ierror)
        call MPI_Address(values(4), last, ierror)
        call MPI_Type_struct(2, [1, 1], [-4, last - first], [MPI_INTEGER, MPI_REAL], datatype, ierror)
        call MPI_Type_lb(datatype, lower, ierror)
        call MPI_Type_ub(datatype, upper, ierror)
        CHECK(lower == -4 .and. upper == 16)
        call MPI_Type_free(datatype, ierror)
        call MPI_Type_hvector(3, 1, 8, MPI_INTEGER, datatype, ierror)
        call MPI_Type_extent(datatype, extent, ierror)
        CHECK(extent == 20)
        call MPI_Type_free(datatype, ierror)
        call MPI_Errhandler_get(world, handler, ierror)
        CHECK(handler == MPI_ERRORS_ARE_FATAL)
    end subroutine

    function arguments() result(text)
        character(40) :: text, word
        integer :: i, length
        text = ''
        do i = 1, command_argument_count()
            call get_command_argument(i, word, length)
            text = trim(text)//'<'//word(:length)//'>'
        end do
    end function

    subroutine report_arguments()
        call MPI_Send(arguments(), 40, MPI_CHARACTER, 0, 0, parent, ierror)
        call MPI_Comm_disconnect(parent, ierror)
    end subroutine

    subroutine expect_children(children, expected)
        integer :: children, i
        character(*) :: expected(:)
        character(40) :: text
        do i = 1, merge(size(expected), 0, rank == 0)
            call MPI_Recv(text, 40, MPI_CHARACTER, i - 1, 0, children, MPI_STATUS_IGNORE, ierror)
            CHECK(text == expected(i))
        end do
        call MPI_Comm_disconnect(children, ierror)
    end subroutine

    ! Only the root's list of arguments has an end.
    subroutine spawn()
        character(4096) :: command
        character(8) :: argv(3)
        integer :: children, codes(2)
        call get_command_argument(0, command)
        argv = [character(8) :: ' a b', '12345678', merge(' ', 'x', rank == 0)]
        codes = -1
        call MPI_Comm_spawn(command, argv, 1, MPI_INFO_NULL, 0, world, children, codes, ierror)
        CHECK(all(codes == [MPI_SUCCESS, -1]))
        call expect_children(children, ['<a b><12345678>'])
        call MPI_Comm_spawn(command, MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, world, children, MPI_ERRCODES_IGNORE, ierror)
        call expect_children(children, [' ', ' '])
    end subroutine

    subroutine spawn_multiple()
        character(4096) :: commands(2)
        character(4) :: argv(2, 3)
        integer :: children, infos(2)
        call get_command_argument(0, commands(1))
        commands(2) = commands(1)
        argv(1, :) = ['a', ' ', 'x']
        argv(2, :) = ['b', 'c', ' ']
        infos = MPI_INFO_NULL
        call MPI_Comm_spawn_multiple(merge(2, 1000000, rank == 0), commands, argv, [1, 1], infos, 0, world, children, &
                                     MPI_ERRCODES_IGNORE, ierror)
        call expect_children(children, ['<a>   ', '<b><c>'])
        call MPI_Comm_spawn_multiple(2, commands, MPI_ARGVS_NULL, [1, 1], infos, 0, world, children, &
                                     MPI_ERRCODES_IGNORE, ierror)
        call expect_children(children, [' ', ' '])
    end subroutine

#ifndef INCLUDE_FILE
    subroutine only_in_the_module()
        use, intrinsic :: iso_c_binding
        integer, pointer :: memory(:)
        type(c_ptr) :: address
        integer :: sizes(3)
        call MPI_Sizeof(1_2, sizes(1), ierror)
        call MPI_Sizeof([1d0, 2d0], sizes(2), ierror)
        call MPI_Sizeof((1.0, 2.0), sizes(3), ierror)
        CHECK(all(sizes == [2, 8, 8]))
        CHECK(MPI_Comm(world) == MPI_Comm(world) .and. MPI_Op(MPI_SUM) /= MPI_Op(MPI_MAX))
#ifndef MPICH_MODULE
        call MPI_Alloc_mem(400_aint, MPI_INFO_NULL, address, ierror)
        call c_f_pointer(address, memory, [100])
        memory = rank
        call MPI_Bcast(comm=world, root=1, buffer=memory, count=100, datatype=MPI_INTEGER, ierror=ierror)
        CHECK(all(memory == 1))
        call MPI_Free_mem(memory, ierror)
        call newer_parts_of_the_module()
#endif
    end subroutine

#ifndef MPICH_MODULE
    subroutine newer_parts_of_the_module()
        complex(8) :: cube(2, 2, 2)
        type(MPI_Status) :: typed
        integer :: status(MPI_STATUS_SIZE), requests(1), index, bytes
        call MPI_Sizeof(cube, bytes, ierror)
        CHECK(bytes == 16)
        requests = MPI_REQUEST_NULL
        call MPI_Waitany(count=1, array_of_requests=requests, index=index, status=status, ierror=ierror)
        call MPI_Status_set_error(status, err=MPI_ERR_TAG, ierror=ierror)
        call MPI_Status_f2f08(status, typed, ierror)
        CHECK(typed%MPI_SOURCE == MPI_ANY_SOURCE .and. typed%MPI_ERROR == MPI_ERR_TAG)
        call MPI_F_sync_reg(cube)
    end subroutine
#endif
#endif
end program
