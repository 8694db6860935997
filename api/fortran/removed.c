/* The calls that MPI 3.0 removed and old Fortran programs still make. Their addresses are default integers. */
#include "api/fortran/convert.h"

/* Only differences between two of these mean anything. */
WF_FORTRAN_ROUTINE(mpi_address_, void *location, int *address, int *ierror)
{
    MPI_Aint wide = 0;
    *ierror = MPI_Get_address(wf_fortran_buffer(location), &wide);
    *address = (int)wide;
}

static int narrow(MPI_Aint value)
{
    return value == (int)value ? (int)value : MPI_UNDEFINED;
}

struct bounds {
    int lower, upper, extent;
};

static struct bounds bounds_of(int datatype, int *ierror)
{
    MPI_Aint lower = 0, extent = 0;
    *ierror = MPI_Type_get_extent(wf_fortran_handle(MPI_Datatype, datatype), &lower, &extent);
    return (struct bounds){narrow(lower), narrow(lower + extent), narrow(extent)};
}

WF_FORTRAN_ROUTINE(mpi_type_extent_, const int *datatype, int *extent, int *ierror)
{
    *extent = bounds_of(*datatype, ierror).extent;
}

WF_FORTRAN_ROUTINE(mpi_type_lb_, const int *datatype, int *displacement, int *ierror)
{
    *displacement = bounds_of(*datatype, ierror).lower;
}

WF_FORTRAN_ROUTINE(mpi_type_ub_, const int *datatype, int *displacement, int *ierror)
{
    *displacement = bounds_of(*datatype, ierror).upper;
}

/* The successors, in their Fortran forms. */
void mpi_type_create_hvector_(int *, int *, MPI_Aint *, int *, int *, int *);
void mpi_type_create_hindexed_(int *, int *, MPI_Aint *, int *, int *, int *);
void mpi_type_create_struct_(int *, int *, MPI_Aint *, int *, int *, int *);
void mpi_comm_create_errhandler_(MPI_Comm_errhandler_function *, int *, int *);
void mpi_comm_get_errhandler_(int *, int *, int *);
void mpi_comm_set_errhandler_(int *, int *, int *);

WF_FORTRAN_ROUTINE(mpi_type_hvector_, int *count, int *length, const int *stride, int *old, int *made, int *ierror)
{
    mpi_type_create_hvector_(count, length, &(MPI_Aint){*stride}, old, made, ierror);
}

static void create_displaced(typeof(mpi_type_create_struct_) *create, int *count, int *lengths,
                             const int *displacements, int *old, int *made, int *ierror)
{
    WF_FORTRAN_HANDLES(wide);
    if (wf_fortran_widen(&wide, displacements, *count))
        create(count, lengths, wide.at, old, made, ierror);
    else
        *ierror = wf_fortran_no_memory(wf_fortran_integer(MPI_COMM_WORLD));
}

WF_FORTRAN_ROUTINE(mpi_type_hindexed_, int *count, int *lengths, int *displacements, int *old, int *made, int *ierror)
{
    create_displaced(mpi_type_create_hindexed_, count, lengths, displacements, old, made, ierror);
}

WF_FORTRAN_ROUTINE(mpi_type_struct_, int *count, int *lengths, int *displacements, int *types, int *made, int *ierror)
{
    create_displaced(mpi_type_create_struct_, count, lengths, displacements, types, made, ierror);
}

WF_FORTRAN_ROUTINE(mpi_errhandler_create_, MPI_Comm_errhandler_function *function, int *errhandler, int *ierror)
{
    mpi_comm_create_errhandler_(function, errhandler, ierror);
}

WF_FORTRAN_ROUTINE(mpi_errhandler_get_, int *comm, int *errhandler, int *ierror)
{
    mpi_comm_get_errhandler_(comm, errhandler, ierror);
}

WF_FORTRAN_ROUTINE(mpi_errhandler_set_, int *comm, int *errhandler, int *ierror)
{
    mpi_comm_set_errhandler_(comm, errhandler, ierror);
}
