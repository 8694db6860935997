/* MPI_Abort ends the process at once, so it first writes out what gfortran holds for the program's files. */
#include <pthread.h>

#include "api/fortran/convert.h"

enum { SECONDS_TO_FLUSH = 2 };

/* NULL stands for all units. */
void _gfortran_flush_i4(int *unit) __attribute__((weak));

static void *flush_units(void *unit)
{
    _gfortran_flush_i4(unit);
    return NULL;
}

/* On a thread of its own, since it waits for ever if the caller is in the middle of a WRITE statement. */
static void try_to_flush(void)
{
    pthread_t flusher;
    struct timespec deadline;
    if (!_gfortran_flush_i4 || pthread_create(&flusher, NULL, flush_units, NULL) != 0) return;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += SECONDS_TO_FLUSH;
    pthread_timedjoin_np(flusher, NULL, &deadline);
}

int wf_fortran_mpi_abort(typeof(MPI_Abort) *call, int *comm, int *code)
{
    try_to_flush();
    return call(wf_fortran_handle(MPI_Comm, *comm), *code);
}
