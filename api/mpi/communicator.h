/* What the calls on groups, communicators and topologies share. */
#pragma once

#include "api/mpi/objects.h"

/* Ends a call that makes a communicator: gives the program `made`, or MPI_COMM_NULL if that is NULL or anything
 * failed. Takes over the reference. `hints` may be NULL. */
wf_status wf_mpi_comm_deliver(wf_status status, struct wf_comm *made, struct wf_mpi_errhandler *errhandler,
                              struct wf_mpi_info *hints, MPI_Comm *handle);

/* The same, with the parent's error handler. */
static inline wf_status wf_mpi_comm_deliver_child(wf_status status, struct wf_comm *made, const struct wf_comm *parent,
                                                  struct wf_mpi_info *hints, MPI_Comm *handle)
{
    return wf_mpi_comm_deliver(status, made, wf_mpi_state(parent)->errhandler, hints, handle);
}

/* For the tag of a communicator made from groups. */
wf_status wf_mpi_check_string_tag(const char *tag);

/* For the length of a list, where the standard asks for MPI_ERR_ARG. */
static inline wf_status wf_mpi_check_length(int length, const char *argument)
{
    return length >= 0 ? WF_OK : wf_fail(WF_ERR_ARG, "%s is %d, which is negative", argument, length);
}

static inline int wf_mpi_rank_or_undefined(int rank)
{
    return rank == WF_NOT_MEMBER ? MPI_UNDEFINED : rank;
}
