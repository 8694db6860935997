/* Info objects, memory, and what MPI tells about itself. It expects two ranks, and the arguments "one two". */
#include <pthread.h>

#include "check_error.h"

static bool has_value(MPI_Info info, const char *key, const char *expected)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int flag = 0;
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &flag);
    return flag && strcmp(value, expected) == 0;
}

static void info_keeps_its_order(void)
{
    enum { KEYS = 20000 };
    MPI_Info info, copy;
    char key[MPI_MAX_INFO_KEY], expected[MPI_MAX_INFO_KEY];
    MPI_Info_create(&info);
    for (int i = 0; i < KEYS; i++) {
        snprintf(key, sizeof key, "%d", i);
        MPI_Info_set(info, key, key);
    }
    MPI_Info_set(info, "7", "seven");
    MPI_Info_delete(info, "0");
    MPI_Info_dup(info, &copy);
    MPI_Info_free(&info);
    CHECK(info == MPI_INFO_NULL);
    int count;
    MPI_Info_get_nkeys(copy, &count);
    CHECK_EQUAL(count, KEYS - 1);
    for (int i = 1; i < KEYS; i++) {
        snprintf(expected, sizeof expected, "%d", i);
        MPI_Info_get_nthkey(copy, i - 1, key);
        CHECK(strcmp(key, expected) == 0 && has_value(copy, key, i == 7 ? "seven" : key));
    }
    MPI_Info_free(&copy);
}

static void info_respects_lengths(void)
{
    MPI_Info info;
    char text[MPI_MAX_INFO_VAL + 2] = "";
    int size = 0, flag;
    MPI_Info_create(&info);
    MPI_Info_set(info, "key", "value");
    MPI_Info_get_string(info, "key", &size, NULL, &flag);
    CHECK(flag && size == 6);
    size = 3;
    MPI_Info_get_string(info, "key", &size, text, &flag);
    CHECK(size == 6 && strcmp(text, "va") == 0);
    MPI_Info_get(info, "key", 3, text, &flag);
    CHECK(strcmp(text, "val") == 0);
    MPI_Info_get_valuelen(info, "key", &size, &flag);
    MPI_Info_get_valuelen(info, "absent", &size, &flag);
    CHECK(!flag && size == 5);

    memset(text, 'x', sizeof text - 1);
    CHECK_ERROR(MPI_Info_set(info, "key", text), MPI_ERR_INFO_VALUE, "longer");
    CHECK(MPI_Info_set(info, "key", text + 1) == MPI_SUCCESS && has_value(info, "key", text + 1));
    CHECK_ERROR(MPI_Info_set(info, text, "value"), MPI_ERR_INFO_KEY, "characters");
    CHECK_ERROR(MPI_Info_set(MPI_INFO_NULL, "key", "value"), MPI_ERR_INFO, "MPI_INFO_NULL");
    CHECK_ERROR(MPI_Info_delete(info, "absent"), MPI_ERR_INFO_NOKEY, "absent");
    CHECK_ERROR(MPI_Info_get_nthkey(info, 1, text), MPI_ERR_ARG, "n is 1");
    CHECK_ERROR(MPI_Info_free(&(MPI_Info){MPI_INFO_ENV}), MPI_ERR_INFO, "MPI_INFO_ENV");
    MPI_Info_free(&info);
}

static void memory_is_aligned_and_accounted(void)
{
    MPI_Info info;
    void *memory;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "65536");
    MPI_Alloc_mem(1000, info, &memory);
    CHECK((uintptr_t)memory % 65536 == 0);
    fill_pattern(memory, 1000, 1);
    CHECK_EQUAL(MPI_Free_mem(memory), MPI_SUCCESS);
    CHECK_ERROR(MPI_Free_mem(memory), MPI_ERR_BASE, "freed");
    CHECK(MPI_Alloc_mem(0, MPI_INFO_NULL, &memory) == MPI_SUCCESS && MPI_Free_mem(memory) == MPI_SUCCESS);
    CHECK_ERROR(MPI_Alloc_mem(-1, MPI_INFO_NULL, &memory), MPI_ERR_SIZE, "-1");
    MPI_Info_set(info, "mpi_minimum_memory_alignment", "48");
    CHECK_ERROR(MPI_Alloc_mem(1, info, &memory), MPI_ERR_INFO_VALUE, "power of two");
    MPI_Info_free(&info);
}

static void the_abi_is_described(void)
{
    MPI_Info info;
    int major, minor, is_set, yes = -1, no = 0;
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == 1 && minor == 0);
    MPI_Abi_get_fortran_info(&info);
    CHECK(info == MPI_INFO_NULL);
    MPI_Abi_get_info(&info);
    CHECK(has_value(info, "mpi_count_size", "8"));
    MPI_Info_set(info, "mpi_integer_size", "8");
    CHECK_ERROR(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI, "mpi_integer_size");
    MPI_Info_set(info, "mpi_integer_size", "4");
    CHECK_EQUAL(MPI_Abi_set_fortran_info(info), MPI_SUCCESS);
    CHECK_ERROR(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI, "already");
    MPI_Info_free(&info);
    MPI_Abi_set_fortran_booleans(sizeof yes, &yes, &no);
    MPI_Abi_get_fortran_booleans(sizeof yes, &no, &yes, &is_set);
    CHECK(is_set && no == -1 && yes == 0);
}

static void the_host_is_described(void)
{
    char name[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(name, &length);
    CHECK((size_t)length == strlen(name) && has_value(MPI_INFO_ENV, "host", name));
    MPI_Info info;
    MPI_Get_hw_resource_info(&info);
    CHECK(has_value(info, "hwloc://PU", "true") || has_value(info, "hwloc://PU", "false"));
    MPI_Info_free(&info);
    double earlier = MPI_Wtime();
    CHECK(MPI_Wtime() >= earlier && MPI_Wtick() > 0);
    CHECK_EQUAL(MPI_Aint_diff(MPI_Aint_add(100, -58), 40), 2);
}

static void statuses_convert(void)
{
    MPI_Status status = {0}, copy = {0};
    MPI_Fint words[MPI_F_STATUS_SIZE];
    int source, tag, error;
    MPI_Status_set_source(&status, 1);
    MPI_Status_set_tag(&status, 2);
    MPI_Status_set_error(&status, 3);
    MPI_Status_c2f(&status, words);
    CHECK_EQUAL(words[MPI_F_TAG], 2);
    MPI_Status_f2c(words, &copy);
    MPI_Status_get_source(&copy, &source);
    MPI_Status_get_tag(&copy, &tag);
    MPI_Status_get_error(&copy, &error);
    CHECK(source == 1 && tag == 2 && error == 3);

    int cancelled, count;
    MPI_Count large_count;
    MPI_Status_set_elements_c(&status, MPI_BYTE, INT64_C(1) << 40);
    MPI_Status_set_cancelled(&status, true);
    MPI_Test_cancelled(&status, &cancelled);
    MPI_Get_count(&status, MPI_BYTE, &count);
    MPI_Get_count_c(&status, MPI_BYTE, &large_count);
    CHECK(cancelled && count == MPI_UNDEFINED && large_count == INT64_C(1) << 40);
}

static void *ask_whether_main(void *flag)
{
    MPI_Is_thread_main(flag);
    return NULL;
}

static void check_phase(bool initialized, bool finalized)
{
    int first, second;
    MPI_Initialized(&first);
    MPI_Finalized(&second);
    CHECK(first == initialized && second == finalized);
    MPI_Info info;
    MPI_Info_create_env(0, NULL, &info);
    CHECK(has_value(info, "argv", "one two"));
    MPI_Info_free(&info);
    MPI_Get_version(&first, &second);
    CHECK(first == MPI_VERSION && second == MPI_SUBVERSION);
}

int main(void)
{
    check_phase(false, false);
    info_keeps_its_order();

    int provided, queried, is_main;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Query_thread(&queried);
    CHECK(provided == MPI_THREAD_SERIALIZED && queried == provided);
    CHECK(has_value(MPI_INFO_ENV, "thread_level", "MPI_THREAD_SERIALIZED") && has_value(MPI_INFO_ENV, "maxprocs", "2"));
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, ask_whether_main, &is_main) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(!is_main && !ask_whether_main(&is_main) && is_main);
    check_phase(true, false);

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    info_respects_lengths();
    memory_is_aligned_and_accounted();
    the_abi_is_described();
    the_host_is_described();
    statuses_convert();
    MPI_Finalize();
    check_phase(true, true);
    return 0;
}
