// ranks: 5
/* Sessions begun and ended before, during and after MPI_Init, several at once. */
#include "check_error.h"

static int complaints;
static MPI_Session complainer;

static void complain(MPI_Session *session, int *code, ...)
{
    CHECK(*code != MPI_SUCCESS);
    complainer = *session;
    complaints++;
}

static int sum_over(MPI_Session session, int set)
{
    char name[MPI_MAX_PSET_NAME_LEN], size[16];
    int length = 0, flag, sum = 0;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, set, &length, NULL);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, set, &length, name);
    CHECK_EQUAL(length, strlen(name) + 1);

    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, name, &group);
    MPI_Comm_create_from_group(group, "sum", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, comm);
    MPI_Group_free(&group);
    MPI_Comm_free(&comm);

    MPI_Info info;
    MPI_Session_get_pset_info(session, name, &info);
    MPI_Info_get(info, "mpi_size", sizeof size - 1, size, &flag);
    CHECK(flag && strtol(size, NULL, 10) == sum);
    MPI_Info_free(&info);
    return sum;
}

static MPI_Session begin(void)
{
    MPI_Session session;
    int sets;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &sets);
    CHECK(sets == 2 && sum_over(session, 0) == 5 && sum_over(session, 1) == 1);
    return session;
}

static void cycle(void)
{
    for (int i = 0; i < 2; i++) {
        MPI_Session first = begin(), second = begin();
        MPI_Session_finalize(&first);
        CHECK(first == MPI_SESSION_NULL && sum_over(second, 0) == 5);
        MPI_Session_finalize(&second);
    }
}

static void errors_go_to_the_session(void)
{
    MPI_Errhandler handler, found;
    MPI_Session session;
    MPI_Info info;
    MPI_Session_create_errhandler(complain, &handler);
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "plenty");
    CHECK_ERROR(MPI_Session_init(info, handler, &session), MPI_ERR_INFO_VALUE, "plenty");
    CHECK(complaints == 1 && complainer == MPI_SESSION_NULL);

    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Session_init(info, handler, &session);
    MPI_Info_free(&info);
    char level[32];
    int flag;
    MPI_Session_get_info(session, &info);
    MPI_Info_get(info, "thread_level", sizeof level - 1, level, &flag);
    CHECK(flag && strcmp(level, "MPI_THREAD_FUNNELED") == 0);
    MPI_Info_free(&info);

    MPI_Group group;
    CHECK_ERROR(MPI_Group_from_session_pset(session, "mpi://none", &group), MPI_ERR_ARG, "mpi://none");
    MPI_Session_call_errhandler(session, MPI_ERR_OTHER);
    CHECK(complaints == 3 && complainer == session);
    MPI_Session_get_errhandler(session, &found);
    CHECK(found == handler);
    MPI_Errhandler_free(&found);
    MPI_Errhandler_free(&handler);
    MPI_Session_finalize(&session);
}

int main(void)
{
    int initialized;
    errors_go_to_the_session();
    cycle();
    MPI_Initialized(&initialized);
    CHECK(!initialized);

    MPI_Init(NULL, NULL);
    cycle();
    MPI_Session survivor = begin();
    MPI_Finalize();
    CHECK_EQUAL(sum_over(survivor, 0), 5);
    MPI_Session_finalize(&survivor);
    cycle();
    return 0;
}
