/* What a program that gfortran compiled with MPICH's `use mpi` takes from MPICH's library, besides the MPI calls. */
#include "api/fortran/convert.h"

#ifdef WEFT_MPICH_ABI

__attribute__((constructor)) static void show_statuses_to_c(void)
{
    MPI_F_STATUS_IGNORE = WF_FORTRAN_STATUS_IGNORE;
    MPI_F_STATUSES_IGNORE = WF_FORTRAN_STATUSES_IGNORE;
}

#define EXPORT(module, name, function)                                                                                 \
    extern typeof(function) module##_##name __asm__("__" #module "_MOD_" #name) __attribute__((alias(#function)))

static int are_same(const int *a, const int *b)
{
    return *a == *b;
}

static int are_other(const int *a, const int *b)
{
    return *a != *b;
}

#define COMPARISONS(handle)                                                                                            \
    EXPORT(mpi_constants, handle##eq, are_same);                                                                       \
    EXPORT(mpi_constants, handle##neq, are_other)

COMPARISONS(comm);
COMPARISONS(datatype);
COMPARISONS(errhandler);
COMPARISONS(file);
COMPARISONS(group);
COMPARISONS(info);
COMPARISONS(message);
COMPARISONS(op);
COMPARISONS(request);
COMPARISONS(session);
COMPARISONS(win);

/* MPI_SIZEOF has a routine for a scalar of each type, and one for a vector. */
#define SIZEOF(type, bytes)                                                                                            \
    static void size_of_##type(void *x, int *size, int *ierror)                                                        \
    {                                                                                                                  \
        (void)x;                                                                                                       \
        *size = (bytes);                                                                                               \
        *ierror = MPI_SUCCESS;                                                                                         \
    }                                                                                                                  \
    EXPORT(mpi_sizeofs, mpi_sizeof_##type, size_of_##type);                                                            \
    EXPORT(mpi_sizeofs, mpi_sizeof_##type##v, size_of_##type)

SIZEOF(i1, 1);
SIZEOF(i2, 2);
SIZEOF(i8, 8);

/* MPICH 4.0's names. */
SIZEOF(ch, 1);
SIZEOF(l, 4);
SIZEOF(i, 4);
SIZEOF(r, 4);
SIZEOF(d, 8);
SIZEOF(cx, 8);

/* MPICH 5's. */
SIZEOF(ch1, 1);
SIZEOF(l4, 4);
SIZEOF(i4, 4);
SIZEOF(r4, 4);
SIZEOF(r8, 8);
SIZEOF(cx8, 8);
SIZEOF(cx16, 16);

#endif
