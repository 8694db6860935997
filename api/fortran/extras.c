/* The routines that have no counterpart in C. */
#include <string.h>

#include "api/fortran/convert.h"

/* The Fortran standard fixes these as the first members of every compiler's CFI_cdesc_t. */
struct descriptor {
    void *address;
    size_t element_size;
};

void weft_sizeof(const struct descriptor *x, int *size, int *ierror);

void weft_sizeof(const struct descriptor *x, int *size, int *ierror)
{
    *size = (int)x->element_size;
    *ierror = MPI_SUCCESS;
}

/* It serves by being a call that the compiler cannot see into. */
WF_FORTRAN_ROUTINE(mpi_f_sync_reg_, void *buffer)
{
    (void)buffer;
}

WF_FORTRAN_ROUTINE(mpi_status_f2f08_, const void *from, void *to, int *ierror)
{
    memcpy(to, from, sizeof(MPI_Status));
    *ierror = MPI_SUCCESS;
}

WF_FORTRAN_ALIAS(mpi_status_f082f_, pmpi_status_f2f08_);
WF_FORTRAN_ALIAS(pmpi_status_f082f_, pmpi_status_f2f08_);

/* Only its address is ever used. */
WF_FORTRAN_ROUTINE(mpi_conversion_fn_null_, void)
{
}
