/* MPI_Request and MPI_Message: the index and generation of one of the engine's requests. */
#pragma once

#include "api/mpi/call.h"
#include "engine/request.h"

_Static_assert((int)WF_MOST_REQUESTS <= (int)WF_MPI_MAX_HANDLES, "every request can have a handle");

/* Requests that were over as they began need no object. */
#define WF_MPI_SENT ((MPI_Request)wf_mpi_handle_encode(WF_MPI_UNHANDLED, 0, WF_MPI_MAX_HANDLES - 1))
#define WF_MPI_RECEIVED_NOTHING ((MPI_Request)wf_mpi_handle_encode(WF_MPI_UNHANDLED, 1, WF_MPI_MAX_HANDLES - 1))

/* An outcome's source, for a receive from MPI_PROC_NULL. */
enum { WF_MPI_NO_SOURCE = WF_ANY_SOURCE - 1 };

static inline intptr_t wf_mpi_request_export(enum wf_mpi_kind kind, struct wf_request *request)
{
    request->exported = true;
    return wf_mpi_handle_encode(kind, request->generation, request->index);
}

/* NULL stands for a send that has finished. */
static inline MPI_Request wf_mpi_request_handle(struct wf_request *request)
{
    return request ? (MPI_Request)wf_mpi_request_export(WF_MPI_REQUEST, request) : WF_MPI_SENT;
}

static inline struct wf_request *wf_mpi_request_or_null(enum wf_mpi_kind kind, intptr_t handle)
{
    uint32_t index = wf_mpi_handle_index(handle);
    struct wf_request *request = wf_request_at(index);
    return request && request->exported && wf_mpi_handle_encode(kind, request->generation, index) == handle ? request
                                                                                                            : NULL;
}

/* For calls that need an object behind the handle. */
static inline wf_status wf_mpi_request_get(MPI_Request handle, struct wf_request **request)
{
    *request = wf_mpi_request_or_null(WF_MPI_REQUEST, (intptr_t)handle);
    return *request ? WF_OK : wf_mpi_bad_handle(MPI_ERR_REQUEST, WF_MPI_REQUEST, handle, "request");
}

static inline void wf_mpi_status_of(MPI_Status *status, const struct wf_outcome *outcome)
{
    if (status == MPI_STATUS_IGNORE) return;
    wf_mpi_status_fill(status, outcome);
    if (WF_LIKELY(outcome->source >= 0)) return;
    status->MPI_SOURCE = outcome->source == WF_MPI_NO_SOURCE ? MPI_PROC_NULL : MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
}

/* ---- generalized.c. These call the program, and pass the baton on meanwhile. ---- */

extern const struct wf_request_ops wf_mpi_generalized_ops;

wf_status wf_mpi_generalized_query(struct wf_request *request, MPI_Status *status);
wf_status wf_mpi_generalized_cancel(struct wf_request *request);

/* Frees it now if it is done, and otherwise when it is. */
wf_status wf_mpi_generalized_free(struct wf_request *request);
