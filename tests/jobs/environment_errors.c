/* Error handlers, error codes and bad handles. */
#include "check_error.h"

static struct {
    int calls, code;
    MPI_Comm comm;
} heard;

static void listen(MPI_Comm *comm, int *code, ...)
{
    int class = MPI_SUCCESS;
    CHECK_EQUAL(MPI_Error_class(*code, &class), MPI_SUCCESS); /* A handler may call MPI. */
    heard.calls++;
    heard.code = *code;
    heard.comm = *comm;
}

static void check_heard(int code, MPI_Comm comm)
{
    CHECK_EQUAL(heard.calls, 1);
    CHECK_EQUAL(heard.code, code);
    CHECK(heard.comm == comm);
    heard.calls = 0;
}

static void errors_reach_the_right_handler(void)
{
    MPI_Errhandler handler, found;
    MPI_Comm_get_errhandler(MPI_COMM_WORLD, &found);
    CHECK(found == MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&found);
    CHECK(found == MPI_ERRHANDLER_NULL);

    MPI_Comm_create_errhandler(listen, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    check_heard(MPI_Info_create(NULL), MPI_COMM_WORLD);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    check_heard(MPI_Info_create(NULL), MPI_COMM_SELF);
    check_heard(MPI_Comm_get_errhandler(MPI_COMM_WORLD, NULL), MPI_COMM_WORLD);
    check_heard(MPI_Comm_get_errhandler(MPI_COMM_NULL, &found), MPI_COMM_SELF);

    MPI_Comm child;
    MPI_Comm_dup(MPI_COMM_WORLD, &child);
    MPI_Errhandler stale = handler;
    MPI_Errhandler_free(&handler);
    check_heard(MPI_Errhandler_free(&stale), MPI_COMM_SELF);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_EQUAL(MPI_Comm_call_errhandler(child, MPI_ERR_OTHER), MPI_SUCCESS);
    check_heard(MPI_ERR_OTHER, child);
    check_heard(MPI_Win_create_dynamic(MPI_INFO_NULL, child, &(MPI_Win){MPI_WIN_NULL}), child);
    MPI_Comm_free(&child);
    CHECK_ERROR(MPI_Comm_set_errhandler(MPI_COMM_WORLD, stale), MPI_ERR_ERRHANDLER, "freed");
}

static void codes_carry_their_cause(void)
{
    int size;
    int first = MPI_Comm_size(MPI_COMM_NULL, &size), second = MPI_Comm_size((MPI_Comm)0x12345678, &size);
    for (int i = 0; i < 1000; i++) CHECK_EQUAL(MPI_Comm_size(MPI_COMM_NULL, &size), first);
    CHECK_ERROR(first, MPI_ERR_COMM, "MPI_Comm_size on rank");
    CHECK_ERROR(first, MPI_ERR_COMM, "comm is MPI_COMM_NULL");
    CHECK_ERROR(second, MPI_ERR_COMM, "0x12345678");
    CHECK_ERROR(MPI_Comm_size(MPI_COMM_WORLD, NULL), MPI_ERR_ARG, "size is NULL");
    CHECK_ERROR(MPI_Win_fence(0, MPI_WIN_NULL), MPI_ERR_UNSUPPORTED_OPERATION, "MPI_Win_fence");
    CHECK_ERROR(MPI_Init(NULL, NULL), MPI_ERR_OTHER, "initialised already");
    for (int class = MPI_SUCCESS; class <= MPI_ERR_ABI; class ++) CHECK_ERROR(class, class, "(MPI_");
    CHECK_ERROR(MPI_Error_class(-1, &size), MPI_ERR_ARG, "no error code");
    CHECK_ERROR(MPI_Error_class(MPI_ERR_LASTCODE + 1, &size), MPI_ERR_ARG, "no error code");
}

static void bad_handles_are_errors(void)
{
    int count, last = MPI_SUCCESS;
    uint64_t seed = 1;
    for (int i = 0; i < 2000; i++) {
        intptr_t bits = i % 2 ? (intptr_t)random_next(&seed) : (int32_t)random_next(&seed);
        last = MPI_Comm_size((MPI_Comm)bits, &count);
        CHECK_ERROR(last, MPI_ERR_COMM, "comm");
        CHECK(last <= MPI_ERR_LASTCODE);
    }
    CHECK_ERROR(MPI_Comm_size((MPI_Comm)0, &count), MPI_ERR_COMM, "no communicator");

    MPI_Info info, stale;
    MPI_Info_create(&info);
    CHECK(MPI_Info_f2c(MPI_Info_c2f(info)) == info);
    CHECK_ERROR(MPI_Comm_size((MPI_Comm)info, &count), MPI_ERR_COMM, "no communicator");
    stale = info;
    for (int i = 0; i < 10000; i++) {
        MPI_Info_free(&info);
        MPI_Info_create(&info);
        CHECK(info != stale);
    }
    CHECK_ERROR(MPI_Info_get_nkeys(stale, &count), MPI_ERR_INFO, "freed");
    MPI_Info_free(&info);
}

static int last_used_code(void)
{
    int *value, flag;
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_LASTUSEDCODE, &value, &flag);
    return *value;
}

static void programs_add_and_remove_codes(void)
{
    int classes[100], codes[100], borrowed;
    for (size_t i = 0; i < LENGTH(classes); i++) {
        MPI_Add_error_class(&classes[i]);
        CHECK(classes[i] > MPI_ERR_LASTCODE);
        CHECK_EQUAL(last_used_code(), classes[i]);
        MPI_Add_error_code(classes[i], &codes[i]);
        MPI_Add_error_string(codes[i], "replaced");
        MPI_Add_error_string(codes[i], "the mesh is torn");
    }
    MPI_Add_error_code(MPI_ERR_ARG, &borrowed);
    CHECK_ERROR(borrowed, MPI_ERR_ARG, "");
    CHECK_ERROR(MPI_Add_error_code(borrowed, &borrowed), MPI_ERR_ARG, "no error class");
    CHECK_ERROR(MPI_Add_error_string(MPI_ERR_ARG, "mine"), MPI_ERR_ARG, "not added");
    for (size_t i = 0; i < LENGTH(classes); i++) {
        CHECK_ERROR(codes[i], classes[i], "the mesh is torn");
        CHECK_ERROR(MPI_Remove_error_class(classes[i]), MPI_ERR_ARG, "still has codes");
        CHECK_ERROR(MPI_Remove_error_code(codes[i]), MPI_ERR_ARG, "still has a string");
        CHECK_EQUAL(MPI_Remove_error_string(codes[i]), MPI_SUCCESS);
        CHECK_EQUAL(MPI_Remove_error_code(codes[i]), MPI_SUCCESS);
        CHECK_EQUAL(MPI_Remove_error_class(classes[i]), MPI_SUCCESS);
    }
    CHECK_EQUAL(last_used_code(), MPI_ERR_LASTCODE);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    errors_reach_the_right_handler();
    codes_carry_their_cause();
    bad_handles_are_errors();
    programs_add_and_remove_codes();
    return MPI_Finalize();
}
