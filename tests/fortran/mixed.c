/* C and Fortran share handles, statuses and attributes. */
#include <mpi.h>

#include "../jobs/check.h"

void set_and_get(MPI_Fint comm, int key, MPI_Aint value, MPI_Aint *old);
void make_key(int *key);
void wait_for(MPI_Fint *request, MPI_Fint *status);
void add_in_place(int *total, MPI_Fint **ignored);

static MPI_Aint deleted;

static int note_deletion(MPI_Comm comm, int key, void *value, void *extra_state)
{
    (void)comm, (void)key, (void)extra_state;
    deleted = *(MPI_Aint *)value;
    return MPI_SUCCESS;
}

static void *in_a_duplicate(MPI_Comm comm, int key, MPI_Aint *pointed_at)
{
    MPI_Comm copy;
    MPI_Aint *value = NULL;
    MPI_Comm_dup(comm, &copy);
    MPI_Comm_get_attr(copy, key, (void *)&value, &(int){0});
    CHECK(value != NULL);
    *pointed_at = *value;
    MPI_Comm_free(&copy);
    return value;
}

static void share_attribute(int key)
{
    static MPI_Aint own = 1;
    MPI_Aint seen;
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_set_attr(comm, key, &own);
    CHECK(in_a_duplicate(comm, key, &seen) == &own);
    set_and_get(MPI_Comm_c2f(comm), key, -55, &seen);
    CHECK(seen == (MPI_Aint)&own);
    in_a_duplicate(comm, key, &seen);
    CHECK(seen == -55);
    MPI_Comm_free(&comm);
    MPI_Comm_free_keyval(&key);
}

static void share_request(void)
{
    MPI_Request request;
    MPI_Status status;
    MPI_Fint in_fortran[MPI_F_STATUS_SIZE];
    int got[3], count;
    MPI_Irecv(got, 3, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_SELF, &request);
    MPI_Send((int[]){1, 2}, 2, MPI_INT, 0, 6, MPI_COMM_SELF);
    MPI_Fint handle = MPI_Request_c2f(request);
    wait_for(&handle, in_fortran);
    MPI_Status_f2c(in_fortran, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK(MPI_Request_f2c(handle) == MPI_REQUEST_NULL && status.MPI_TAG == 6 && count == 2);
}

static void share_constants(void)
{
    int total = 1, size;
    MPI_Fint *ignored;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    add_in_place(&total, &ignored);
    CHECK(total == size && ignored == MPI_F_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int key;
    MPI_Init(&argc, &argv);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, note_deletion, &key, NULL);
    share_attribute(key);
    CHECK(deleted == -55);
    make_key(&key);
    share_attribute(key);
    share_request();
    share_constants();
    return MPI_Finalize();
}
