// ranks: 5
// threaded
/* Groups and intracommunicators. */
#include <pthread.h>

#include "members.h"

enum { LIVE = 100000, THREADS = 3, THREAD_ROUNDS = 8 };

static void groups(void)
{
    MPI_Group world = group_of(every(0, 1)), backwards = group_of(every(world_size - 1, -1)), odd, made;
    int rank, likeness, ranks[3];
    MPI_Group_range_excl(world, 1, (int[][3]){{0, world_size - 1, 2}}, &odd);
    MPI_Group_rank(odd, &rank);
    CHECK_EQUAL(rank, world_rank % 2 ? world_rank / 2 : MPI_UNDEFINED);
    MPI_Group_translate_ranks(world, 3, (int[]){3, MPI_PROC_NULL, 2}, odd, ranks);
    CHECK(ranks[0] == 1 && ranks[1] == MPI_PROC_NULL && ranks[2] == MPI_UNDEFINED);
    MPI_Group_compare(world, backwards, &likeness);
    CHECK_EQUAL(likeness, MPI_SIMILAR);
    MPI_Group_union(odd, backwards, &made);
    check_group(made, (struct members){5, {1, 3, 4, 2, 0}});
    MPI_Group_intersection(backwards, odd, &made);
    check_group(made, (struct members){2, {3, 1}});
    MPI_Group_excl(backwards, 2, (int[]){4, 1}, &made);
    check_group(made, (struct members){3, {4, 2, 1}});
    MPI_Group_difference(odd, world, &made);
    CHECK(made == MPI_GROUP_EMPTY);

    CHECK_ERROR(MPI_Group_incl(world, 2, (int[]){1, 1}, &made), MPI_ERR_RANK, "twice");
    CHECK_ERROR(MPI_Group_excl(world, 1, &world_size, &made), MPI_ERR_RANK, "rank 5");
    CHECK_ERROR(MPI_Group_incl(world, -1, ranks, &made), MPI_ERR_ARG, "n is -1");
    CHECK_ERROR(MPI_Group_range_incl(world, 1, (int[][3]){{0, 1, 0}}, &made), MPI_ERR_ARG, "stride of 0");
    CHECK_ERROR(MPI_Group_translate_ranks(odd, 1, (int[]){2}, world, ranks), MPI_ERR_RANK, "ranks1");
    made = odd;
    MPI_Group_free(&odd);
    CHECK_ERROR(MPI_Group_free(&made), MPI_ERR_GROUP, "group");
    MPI_Group_free(&backwards);
    MPI_Group_free(&world);
}

static void many_live_at_once(void)
{
    MPI_Comm *comms = allocate(LIVE * sizeof *comms);
    for (int i = 0; i < LIVE; i++) CHECK(!MPI_Comm_dup(i % 2 ? comms[i - 1] : MPI_COMM_WORLD, &comms[i]));
    for (int i = 0; i < LIVE; i += 1024) MPI_Send(&i, 1, MPI_INT, (world_rank + 1) % world_size, 0, comms[i]);
    for (int i = LIVE - 1, heard = 0; i >= 0; i--) {
        if (i % 1024 == 0) MPI_Recv(&heard, 1, MPI_INT, MPI_ANY_SOURCE, 0, comms[i], MPI_STATUS_IGNORE);
        CHECK(i % 1024 != 0 || heard == i);
        MPI_Comm_free(&comms[i]);
    }
    free(comms);
}

static void *make_in_thread(void *argument)
{
    MPI_Comm parent = *(MPI_Comm *)argument, made;
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(parent, name, &length);
    MPI_Group all = group_of(every(0, 1));
    for (int round = 0; round < THREAD_ROUNDS; round++) {
        MPI_Comm_split(parent, world_rank % 2, 0, &made);
        check_and_free(made, every(world_rank % 2, 2));
        MPI_Comm_create_group(MPI_COMM_WORLD, all, name[0], &made);
        char leaders_name = name[0];
        MPI_Bcast(&leaders_name, 1, MPI_CHAR, 0, made);
        CHECK_EQUAL(leaders_name, name[0]);
        check_and_free(made, every(0, 1));
        MPI_Comm_create_from_group(all, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &made);
        check_and_free(made, every(0, 1));
    }
    MPI_Group_free(&all);
    return NULL;
}

static void threads(void)
{
    pthread_t ids[THREADS];
    MPI_Comm parents[THREADS];
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
        MPI_Comm_set_name(parents[i], (char[]){(char)('a' + i), 0});
        CHECK(pthread_create(&ids[i], NULL, make_in_thread, &parents[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(ids[i], NULL);
        MPI_Comm_free(&parents[i]);
    }
}

static MPI_Comm split_by(int type, const char *key, const char *value)
{
    MPI_Info info;
    MPI_Comm made;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    CHECK(!MPI_Comm_split_type(MPI_COMM_WORLD, type, -world_rank, info, &made));
    MPI_Info_free(&info);
    return made;
}

static void hardware(void)
{
    static const char resource[] = "mpi_hw_resource_type";
    struct members backwards = every(world_size - 1, -1);
    check_and_free(split_by(MPI_COMM_TYPE_SHARED, "unknown", "hint"), backwards);
    check_and_free(split_by(MPI_COMM_TYPE_HW_GUIDED, resource, "mpi_shared_memory"), backwards);
    check_and_free(split_by(MPI_COMM_TYPE_HW_GUIDED, resource, "hwloc://Machine"), backwards);
    check_and_free(split_by(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://WORLD"), backwards);
    check_and_free(split_by(MPI_COMM_TYPE_RESOURCE_GUIDED, "mpi_pset_name", "mpi://SELF"),
                   every(world_rank, MOST_RANKS));
    CHECK(split_by(MPI_COMM_TYPE_HW_GUIDED, resource, "unknown") == MPI_COMM_NULL);
    CHECK(split_by(MPI_COMM_TYPE_HW_GUIDED, "unknown", "hint") == MPI_COMM_NULL);

    MPI_Comm made = split_by(world_rank == 0 ? MPI_UNDEFINED : MPI_COMM_TYPE_HW_UNGUIDED, "unknown", "hint");
    if (made == MPI_COMM_NULL) return;
    int size;
    MPI_Comm_size(made, &size);
    CHECK(world_rank != 0 && size < world_size - 1);
    MPI_Comm_free(&made);
}

static bool has_hint(MPI_Comm comm, const char *key, const char *expected)
{
    MPI_Info info;
    char value[16];
    int length = sizeof value, found;
    MPI_Comm_get_info(comm, &info);
    MPI_Info_get_string(info, key, &length, value, &found);
    MPI_Info_free(&info);
    return found && strcmp(value, expected) == 0;
}

static void names_and_hints_are_not_inherited(void)
{
    MPI_Comm first, second;
    MPI_Info info;
    char name[MPI_MAX_OBJECT_NAME], too_long[2 * MPI_MAX_OBJECT_NAME] = {0};
    int length;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
    MPI_Info_set(info, "unknown", "true");
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, info, &first);
    MPI_Info_free(&info);
    CHECK(has_hint(first, "mpi_assert_no_any_tag", "true") && !has_hint(first, "unknown", "true"));
    MPI_Comm_set_name(first, memset(too_long, 'x', sizeof too_long - 1));
    MPI_Comm_get_name(first, name, &length);
    CHECK_EQUAL(length, MPI_MAX_OBJECT_NAME - 1);
    MPI_Comm_set_name(first, " solver  ");
    MPI_Comm_get_name(first, name, &length);
    CHECK(strcmp(name, " solver") == 0);

    MPI_Comm_dup(first, &second);
    MPI_Comm_get_name(second, name, &length);
    CHECK(length == 0 && has_hint(second, "mpi_assert_no_any_tag", "false"));
    MPI_Comm_free(&first);
    MPI_Comm_free(&second);
}

static int refuse_copy(MPI_Comm comm, int key, void *extra, void *value, void *copy, int *copied)
{
    (void)comm, (void)key, (void)extra, (void)value, (void)copy;
    *copied = 0;
    return MPI_ERR_IO;
}

static void a_dup_fails_with_its_attribute(void)
{
    MPI_Comm made;
    MPI_Request request;
    int key;
    MPI_Comm_create_keyval(refuse_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    CHECK_ERROR(MPI_Comm_dup(MPI_COMM_WORLD, &made), MPI_ERR_IO, "returned");
    CHECK(made == MPI_COMM_NULL);
    CHECK_ERROR(MPI_Comm_idup(MPI_COMM_WORLD, &made, &request), MPI_ERR_IO, "returned");
    MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
    MPI_Comm_free_keyval(&key);
}

static void bad_input(void)
{
    MPI_Comm made = MPI_COMM_WORLD, stale;
    CHECK_ERROR(MPI_Comm_free(&made), MPI_ERR_COMM, "cannot be freed");
    MPI_Comm_dup(MPI_COMM_WORLD, &made);
    stale = made;
    MPI_Comm_free(&made);
    CHECK_ERROR(MPI_Comm_free(&stale), MPI_ERR_COMM, "comm");

    int code = MPI_Comm_split(MPI_COMM_WORLD, world_rank == 0 ? -7 : 0, 0, &made);
    if (world_rank == 0)
        CHECK_ERROR(code, MPI_ERR_ARG, "color is -7");
    else
        check_and_free(made, every(1, 1));
    CHECK_ERROR(MPI_Comm_split_type(MPI_COMM_WORLD, 12345, 0, MPI_INFO_NULL, &made), MPI_ERR_ARG, "split_type");

    MPI_Group all = group_of(every(0, 1));
    CHECK_ERROR(MPI_Comm_create(MPI_COMM_SELF, all, &made), MPI_ERR_GROUP, "not in the communicator");
    CHECK_ERROR(MPI_Comm_create_group(MPI_COMM_SELF, all, 0, &made), MPI_ERR_GROUP, "not in the communicator");
    CHECK_ERROR(MPI_Comm_create_group(MPI_COMM_WORLD, all, MPI_ANY_TAG, &made), MPI_ERR_TAG, "tag");
    MPI_Group_free(&all);
}

int main(void)
{
    start_job();
    threads();
    return_errors();
    groups();
    many_live_at_once();
    hardware();
    names_and_hints_are_not_inherited();
    a_dup_fails_with_its_attribute();
    bad_input();
    return MPI_Finalize();
}
