/* Attributes, whose values are integers in Fortran: of the default kind in MPI-1's calls, and addresses in the rest. */
#include "api/fortran/convert.h"
#include "api/mpi/fortran.h"

/* MPICH's predefined keys are one greater in Fortran than in C. */
static int key_in_c(int key)
{
#ifdef WEFT_MPICH_ABI
    static const int predefined[] = {MPI_TAG_UB, MPI_HOST,          MPI_IO,          MPI_WTIME_IS_GLOBAL,
                                     MPI_APPNUM, MPI_UNIVERSE_SIZE, MPI_LASTUSEDCODE};
    for (size_t i = 0; i < sizeof predefined / sizeof *predefined; i++)
        if (key == predefined[i] + 1) return predefined[i];
#endif
    return key;
}

/* Each of these takes the outcome of the C call. */

static int created(int error, const int *key, size_t integer_size)
{
    if (!error) weft_mpi_keyval_from_fortran(*key, integer_size);
    return error;
}

static int stored(int error, int object, int key)
{
    if (!error) weft_mpi_attribute_from_fortran(object, key);
    return error;
}

int wf_fortran_mpi_keyval_create(typeof(MPI_Keyval_create) *call, MPI_Copy_function *copy, MPI_Delete_function *delete,
                                 int *key, int *extra_state)
{
    return created(call(copy, delete, key, (void *)(MPI_Aint)*extra_state), key, sizeof *extra_state);
}

int wf_fortran_mpi_comm_create_keyval(typeof(MPI_Comm_create_keyval) *call, MPI_Comm_copy_attr_function *copy,
                                      MPI_Comm_delete_attr_function *delete, int *key, MPI_Aint *extra_state)
{
    return created(call(copy, delete, key, (void *)*extra_state), key, sizeof *extra_state);
}

int wf_fortran_mpi_type_create_keyval(typeof(MPI_Type_create_keyval) *call, MPI_Type_copy_attr_function *copy,
                                      MPI_Type_delete_attr_function *delete, int *key, MPI_Aint *extra_state)
{
    return created(call(copy, delete, key, (void *)*extra_state), key, sizeof *extra_state);
}

int wf_fortran_mpi_comm_set_attr(typeof(MPI_Comm_set_attr) *call, int *comm, int *key, MPI_Aint *value)
{
    return stored(call(wf_fortran_handle(MPI_Comm, *comm), key_in_c(*key), (void *)*value), *comm, *key);
}

int wf_fortran_mpi_type_set_attr(typeof(MPI_Type_set_attr) *call, int *datatype, int *key, MPI_Aint *value)
{
    return stored(call(wf_fortran_handle(MPI_Datatype, *datatype), *key, (void *)*value), *datatype, *key);
}

int wf_fortran_mpi_attr_put(typeof(MPI_Attr_put) *call, int *comm, int *key, int *value)
{
    return wf_fortran_mpi_comm_set_attr(call, comm, key, &(MPI_Aint){*value});
}

int wf_fortran_mpi_comm_get_attr(typeof(MPI_Comm_get_attr) *call, int *comm, int *key, MPI_Aint *value, int *flag)
{
    void *found;
    int error = call(wf_fortran_handle(MPI_Comm, *comm), key_in_c(*key), (void *)&found, flag);
    if (!error && *flag) *value = weft_mpi_attribute_to_fortran(*comm, key_in_c(*key), found);
    return error;
}

int wf_fortran_mpi_type_get_attr(typeof(MPI_Type_get_attr) *call, int *datatype, int *key, MPI_Aint *value, int *flag)
{
    void *found;
    int error = call(wf_fortran_handle(MPI_Datatype, *datatype), *key, (void *)&found, flag);
    if (!error && *flag) *value = weft_mpi_attribute_to_fortran(*datatype, *key, found);
    return error;
}

int wf_fortran_mpi_attr_get(typeof(MPI_Attr_get) *call, int *comm, int *key, int *value, int *flag)
{
    MPI_Aint wide = *value;
    int error = wf_fortran_mpi_comm_get_attr(call, comm, key, &wide, flag);
    *value = (int)wide;
    return error;
}

/* ---- The predefined callbacks ---- */

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

WF_FORTRAN_ROUTINE(mpi_dup_fn_, int *object, int *key, int *extra_state, const int *old, int *copy, int *flag,
                   int *ierror)
{
    *copy = *old;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

WF_FORTRAN_ROUTINE(mpi_comm_dup_fn_, int *object, int *key, MPI_Aint *extra_state, const MPI_Aint *old, MPI_Aint *copy,
                   int *flag, int *ierror)
{
    *copy = *old;
    *flag = true;
    *ierror = MPI_SUCCESS;
}

WF_FORTRAN_ROUTINE(mpi_null_copy_fn_, int *object, int *key, void *extra_state, void *old, void *copy, int *flag,
                   int *ierror)
{
    *flag = false;
    *ierror = MPI_SUCCESS;
}

WF_FORTRAN_ROUTINE(mpi_null_delete_fn_, int *object, int *key, void *value, void *extra_state, int *ierror)
{
    *ierror = MPI_SUCCESS;
}

/* NOLINTEND(misc-unused-parameters) */

WF_FORTRAN_ALIAS(mpi_type_dup_fn_, pmpi_comm_dup_fn_);
WF_FORTRAN_ALIAS(mpi_win_dup_fn_, pmpi_comm_dup_fn_);
WF_FORTRAN_ALIAS(mpi_comm_null_copy_fn_, pmpi_null_copy_fn_);
WF_FORTRAN_ALIAS(mpi_type_null_copy_fn_, pmpi_null_copy_fn_);
WF_FORTRAN_ALIAS(mpi_win_null_copy_fn_, pmpi_null_copy_fn_);
WF_FORTRAN_ALIAS(mpi_comm_null_delete_fn_, pmpi_null_delete_fn_);
WF_FORTRAN_ALIAS(mpi_type_null_delete_fn_, pmpi_null_delete_fn_);
WF_FORTRAN_ALIAS(mpi_win_null_delete_fn_, pmpi_null_delete_fn_);
