/* What the collective calls share. */
#pragma once

#include "api/mpi/call.h"
#include "api/mpi/datatype.h"
#include "api/mpi/request.h"
#include "collectives/collectives.h"

/* The `later` argument of a collective, which lasts to the end of the enclosing block. */
#define WF_MPI_LATER(form) ((form).request ? &(struct wf_later){.persistent = (form).persistent} : NULL)

/* Gives the program the request, if there is one. */
static inline wf_status wf_mpi_conclude(wf_status status, const struct wf_later *later, struct wf_mpi_form form)
{
    if (WF_UNLIKELY(later)) *form.request = status ? MPI_REQUEST_NULL : wf_mpi_request_handle(later->request);
    return status;
}

/* Checks a root, and turns it into the collectives' kind. */
static inline wf_status wf_mpi_find_root(const struct wf_comm *comm, int *root)
{
    if (!wf_comm_is_inter(comm) || (*root != MPI_ROOT && *root != MPI_PROC_NULL)) return wf_mpi_check_root(comm, *root);
    *root = *root == MPI_ROOT ? WF_ROOT : WF_NOBODY;
    return WF_OK;
}

static inline bool wf_mpi_is_root(const struct wf_comm *comm, int root)
{
    return root == (wf_comm_is_inter(comm) ? WF_ROOT : comm->rank);
}

/* An intercommunicator has no such thing, so there the checks of buffers refuse it. */
static inline bool wf_mpi_is_in_place(const struct wf_comm *comm, const void *buf)
{
    return buf == MPI_IN_PLACE && !wf_comm_is_inter(comm);
}

/* Refuses buffers that are sure to overlap. Those with different layouts may well interleave. */
static inline wf_status wf_mpi_check_apart(struct wf_buffer a, struct wf_buffer b)
{
    uintptr_t gap = (uintptr_t)b.base - (uintptr_t)a.base;
    bool overlap = a.layout || b.layout ? a.layout == b.layout && gap == 0 : gap < a.bytes || -gap < b.bytes;
    if (WF_LIKELY(!overlap || a.bytes == 0 || b.bytes == 0)) return WF_OK;
    return wf_fail(WF_ERR_BUFFER, "sendbuf and recvbuf overlap, which only MPI_IN_PLACE allows for");
}
