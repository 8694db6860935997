/* Generalised requests: operations of the program's own, which it completes itself. */
#include <stdlib.h>

#include "api/mpi/request.h"

struct state {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *extra;
    bool freed; /* By the program, which keeps a copy of the handle to complete it with. */
};

static void destroy(struct wf_request *request)
{
    free(request->state);
}

const struct wf_request_ops wf_mpi_generalized_ops = {.destroy = destroy};

wf_status wf_mpi_generalized_query(struct wf_request *request, MPI_Status *status)
{
    struct state state = *(struct state *)request->state;
    MPI_Status filled;
    wf_mpi_status_fill_empty(&filled);
    wf_baton_give();
    int code = state.query ? state.query(state.extra, &filled) : MPI_SUCCESS;
    wf_baton_take();
    if (status != MPI_STATUS_IGNORE) {
        filled.MPI_ERROR = status->MPI_ERROR;
        *status = filled;
    }
    return wf_mpi_callback_status(code, "query function");
}

wf_status wf_mpi_generalized_cancel(struct wf_request *request)
{
    struct state state = *(struct state *)request->state;
    int complete = request->done;
    wf_baton_give();
    int code = state.cancel ? state.cancel(state.extra, complete) : MPI_SUCCESS;
    wf_baton_take();
    return wf_mpi_callback_status(code, "cancel function");
}

wf_status wf_mpi_generalized_free(struct wf_request *request)
{
    struct state state = *(struct state *)request->state;
    ((struct state *)request->state)->freed = true;
    if (!request->done) return WF_OK;
    wf_request_free(request);
    wf_baton_give();
    int code = state.free ? state.free(state.extra) : MPI_SUCCESS;
    wf_baton_take();
    return wf_mpi_callback_status(code, "free function");
}

wf_status wf_mpi_grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                                MPI_Grequest_cancel_function *cancel_fn, void *extra_state, MPI_Request *request)
{
    struct state *state = malloc(sizeof *state);
    if (!state) return wf_no_memory();
    *state = (struct state){query_fn, free_fn, cancel_fn, extra_state, false};
    struct wf_request *object = wf_request_new(NULL, &wf_mpi_generalized_ops, state);
    if (!object) {
        free(state);
        return WF_ERR_NO_MEMORY;
    }
    *request = wf_mpi_request_handle(object);
    return WF_OK;
}

wf_status wf_mpi_grequest_complete(MPI_Request request)
{
    struct wf_request *object;
    wf_status status = wf_mpi_request_get(request, &object);
    if (status) return status;
    if (object->ops != &wf_mpi_generalized_ops) return wf_fail(WF_ERR_REQUEST, "request is not a generalised request");
    if (object->done) return wf_fail(WF_ERR_REQUEST, "request is complete already");
    wf_request_complete(object, WF_OK);
    return ((struct state *)object->state)->freed ? wf_mpi_generalized_free(object) : WF_OK;
}
