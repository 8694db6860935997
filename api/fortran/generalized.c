/* Generalised requests, whose callbacks take everything by address in Fortran. */
#include "api/fortran/convert.h"

struct callbacks {
    void (*query)(MPI_Aint *extra_state, MPI_Status *status, int *ierror);
    void (*free)(MPI_Aint *extra_state, int *ierror);
    void (*cancel)(MPI_Aint *extra_state, int *complete, int *ierror);
    MPI_Aint *extra_state; /* The program's own variable, since programs expect to see what a callback did to it. */
};

static int call_query(void *state, MPI_Status *status)
{
    const struct callbacks *callbacks = state;
    int error = MPI_SUCCESS;
    callbacks->query(callbacks->extra_state, status, &error);
    return error;
}

static int call_free(void *state)
{
    WF_FORTRAN_FREED struct callbacks *callbacks = state;
    int error = MPI_SUCCESS;
    callbacks->free(callbacks->extra_state, &error);
    return error;
}

static int call_cancel(void *state, int complete)
{
    const struct callbacks *callbacks = state;
    int error = MPI_SUCCESS;
    callbacks->cancel(callbacks->extra_state, &complete, &error);
    return error;
}

#define AS(member, function) .member = (typeof(callbacks->member))(void (*)(void))(function)

int wf_fortran_mpi_grequest_start(typeof(MPI_Grequest_start) *call, MPI_Grequest_query_function *query_fn,
                                  MPI_Grequest_free_function *free_fn, MPI_Grequest_cancel_function *cancel_fn,
                                  MPI_Aint *extra_state, int *request)
{
    struct callbacks *callbacks = malloc(sizeof *callbacks);
    if (!callbacks) return wf_fortran_no_memory(wf_fortran_integer(MPI_COMM_WORLD));
    *callbacks = (struct callbacks){AS(query, query_fn), AS(free, free_fn), AS(cancel, cancel_fn), extra_state};
    MPI_Request made = MPI_REQUEST_NULL;
    int error = call(call_query, call_free, call_cancel, callbacks, &made);
    if (error) free(callbacks);
    *request = wf_fortran_integer(made);
    return error;
}
