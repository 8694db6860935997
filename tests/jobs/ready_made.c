// ranks: 2
/* What ready-made programs were found to rely on. abi_mpich.sh also builds this for MPICH's ABI. */
#include <mpi.h>
#include <string.h>

#include "check.h"

static int rank;

static void null_communicator_has_a_name(void)
{
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm_get_name(MPI_COMM_NULL, name, &length);
    CHECK(strcmp(name, "MPI_COMM_NULL") == 0 && length == (int)strlen(name));
}

static bool has_arrived(MPI_Request request, int partition)
{
    int flag;
    MPI_Parrived(request, partition, &flag);
    return flag;
}

static void empty_partitions_arrive_only_when_ready(void)
{
    MPI_Request send, receive;
    MPI_Psend_init(NULL, 2, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &send);
    MPI_Precv_init(NULL, 3, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &receive);
    MPI_Startall(2, (MPI_Request[]){send, receive});
    CHECK(!has_arrived(receive, 0));
    MPI_Pready(0, send);
    while (!has_arrived(receive, 0)) continue;
    CHECK(!has_arrived(receive, 1) && !has_arrived(receive, 2));
    MPI_Pready(1, send);
    MPI_Waitall(2, (MPI_Request[]){send, receive}, MPI_STATUSES_IGNORE);
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
}

static void sentinels_are_recognised(void)
{
    int other = !rank, sum = rank + 1, key, weighted, flag, *copied;
    MPI_Comm graph, copy;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(sum, 3);
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &other, MPI_UNWEIGHTED, 1, &other, MPI_UNWEIGHTED, MPI_INFO_NULL,
                                   false, &graph);
    MPI_Dist_graph_neighbors_count(graph, &(int){0}, &(int){0}, &weighted);
    CHECK(!weighted);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(graph, key, &sum);
    MPI_Comm_dup(graph, &copy);
    MPI_Comm_get_attr(MPI_Comm_f2c(MPI_Comm_c2f(copy)), key, &copied, &flag);
    CHECK(flag && copied == &sum);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&graph);
    MPI_Comm_free_keyval(&key);
}

static void statuses_convert(void)
{
    MPI_Status status, back;
    MPI_Fint fortran[MPI_F_STATUS_SIZE];
    int data[3] = {0}, count;
    MPI_Sendrecv_replace(data, 3, MPI_INT, !rank, 7, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    MPI_Status_c2f(&status, fortran);
    CHECK(fortran[MPI_F_SOURCE] == !rank && fortran[MPI_F_TAG] == 7);
    MPI_Status_f2c(fortran, &back);
    MPI_Get_count(&back, MPI_INT, &count);
    CHECK_EQUAL(count, 3);
    MPI_Recv(data, 3, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
}

static bool has_class(int code, int expected)
{
    int class;
    return MPI_Error_class(code, &class) == MPI_SUCCESS && class == expected;
}

static void windows_and_files_are_unsupported(void)
{
    MPI_Win window;
    MPI_File file;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    CHECK(has_class(MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window), MPI_ERR_UNSUPPORTED_OPERATION));
    CHECK(has_class(MPI_File_open(MPI_COMM_WORLD, "file", MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
                    MPI_ERR_UNSUPPORTED_OPERATION));
}

#ifdef MPI_UB
static void check_bounds_and_free(MPI_Datatype type, MPI_Aint expected_lb, MPI_Aint expected_ub)
{
    MPI_Aint lb, ub, extent;
    MPI_Type_lb(type, &lb);
    MPI_Type_ub(type, &ub);
    MPI_Type_extent(type, &extent);
    CHECK_EQUAL(lb, expected_lb);
    CHECK_EQUAL(ub, expected_ub);
    CHECK_EQUAL(extent, ub - lb);
    MPI_Type_free(&type);
}

static void markers_set_bounds(void)
{
    MPI_Datatype type, pair, types[] = {MPI_INT, MPI_UB, MPI_LB}, decoded[3];
    int lengths[] = {1, 1, 1}, spaced[] = {1, -1, -1, 2}, packed[2];
    MPI_Aint places[] = {0, 12, -4};
    MPI_Type_struct(3, lengths, places, types, &type);
    MPI_Type_get_contents(type, 4, 3, 3, (int[4]){0}, (MPI_Aint[3]){0}, decoded);
    CHECK(memcmp(decoded, types, sizeof types) == 0);
    check_bounds_and_free(type, -4, 12);

    MPI_Type_struct(2, lengths, places, types, &type);
    MPI_Type_contiguous(2, type, &pair);
    MPI_Type_commit(&pair);
    MPI_Sendrecv(spaced, 1, pair, !rank, 0, packed, 2, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    CHECK(packed[0] == 1 && packed[1] == 2);
    check_bounds_and_free(type, 0, 12);
    check_bounds_and_free(pair, 0, 24);
}

static void only_structs_are_padded(void)
{
    MPI_Datatype type, other;
    MPI_Type_hvector(2, 1, 5, MPI_INT, &type);
    MPI_Type_dup(type, &other);
    check_bounds_and_free(other, 0, 9);
    MPI_Type_contiguous(2, type, &other);
    check_bounds_and_free(other, 0, 18);
    check_bounds_and_free(type, 0, 9);
    MPI_Type_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &type);
    MPI_Type_vector(2, 1, 2, type, &other);
    check_bounds_and_free(type, 0, 16);
    check_bounds_and_free(other, 0, 48);
}

static void extensions_answer(void)
{
    uint16_t half = 0x3c00, brain = (uint16_t)rank; /* 1.0 */
    int major, minor;
    MPI_Allreduce(MPI_IN_PLACE, &half, 1, MPIX_C_FLOAT16, MPI_SUM, MPI_COMM_WORLD);
    MPI_Bcast(&brain, 1, MPIX_BFLOAT16, 1, MPI_COMM_WORLD);
    CHECK(half == 0x4000 && brain == 1);
    MPI_Abi_get_version(&major, &minor);
    CHECK(major == -1 && minor == -1 && !MPIX_Query_cuda_support());
}
#endif

int main(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Get_library_version(version, &(int){0});
    CHECK(strncmp(version, "Weft", strlen("Weft")) == 0);
    null_communicator_has_a_name();
    empty_partitions_arrive_only_when_ready();
    sentinels_are_recognised();
    statuses_convert();
#ifdef MPI_UB
    markers_set_bounds();
    only_structs_are_padded();
    extensions_answer();
#endif
    windows_and_files_are_unsupported();
    return MPI_Finalize();
}
