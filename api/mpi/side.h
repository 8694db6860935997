/* The checked arguments of a send or a receive. */
#pragma once

#include "api/mpi/datatype.h"
#include "api/mpi/request.h"
#include "engine/message.h"

struct wf_mpi_side {
    struct wf_buffer buffer;
    int rank, tag; /* As the engine spells them, or WF_MPI_NO_SOURCE for MPI_PROC_NULL. */
};

static inline wf_status wf_mpi_check_dest(const struct wf_comm *comm, int dest, int tag, const char *tag_name,
                                          struct wf_mpi_side *side)
{
    side->rank = dest == MPI_PROC_NULL ? WF_MPI_NO_SOURCE : dest;
    side->tag = tag;
    wf_status status = dest == MPI_PROC_NULL ? WF_OK : wf_mpi_check_rank(comm, dest, "dest");
    return status ? status : wf_mpi_check_tag(tag, tag_name);
}

static inline wf_status wf_mpi_check_source(const struct wf_comm *comm, int source, int tag, const char *tag_name,
                                            struct wf_mpi_side *side)
{
    side->rank = source == MPI_PROC_NULL ? WF_MPI_NO_SOURCE : source == MPI_ANY_SOURCE ? WF_ANY_SOURCE : source;
    side->tag = tag == MPI_ANY_TAG ? WF_ANY_TAG : tag;
    wf_status status =
        source == MPI_PROC_NULL || source == MPI_ANY_SOURCE ? WF_OK : wf_mpi_check_rank(comm, source, "source");
    return status || tag == MPI_ANY_TAG ? status : wf_mpi_check_tag(tag, tag_name);
}

static inline wf_status wf_mpi_check_send(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                                          const struct wf_comm *comm, struct wf_mpi_side *side)
{
    wf_status status = wf_mpi_check_buffer(buf, count, datatype, WF_MPI_NAMES(buf, count, datatype), &side->buffer);
    return status ? status : wf_mpi_check_dest(comm, dest, tag, "tag", side);
}

static inline wf_status wf_mpi_check_receive(const void *buf, MPI_Count count, MPI_Datatype datatype, int source,
                                             int tag, const struct wf_comm *comm, struct wf_mpi_side *side)
{
    wf_status status = wf_mpi_check_buffer(buf, count, datatype, WF_MPI_NAMES(buf, count, datatype), &side->buffer);
    return status ? status : wf_mpi_check_source(comm, source, tag, "tag", side);
}

/* Both leave *request NULL for MPI_PROC_NULL. */

static inline wf_status wf_mpi_start_send(struct wf_comm *comm, const struct wf_mpi_side *side, unsigned flags,
                                          struct wf_request **request)
{
    *request = NULL;
    return side->rank == WF_MPI_NO_SOURCE ? WF_OK : wf_send(comm, &side->buffer, side->rank, side->tag, flags, request);
}

static inline wf_status wf_mpi_start_receive(struct wf_comm *comm, const struct wf_mpi_side *side, unsigned flags,
                                             struct wf_request **request)
{
    *request = NULL;
    return side->rank == WF_MPI_NO_SOURCE
               ? WF_OK
               : wf_receive(comm, &side->buffer, side->rank, side->tag, flags, NULL, request);
}

/* buffered.c: through the buffer that is attached to the communicator, or else to the process or a session. */
wf_status wf_mpi_send_buffered(struct wf_comm *comm, const struct wf_mpi_side *side);

/* Waits for the receive, which may be NULL, and frees it. */
wf_status wf_mpi_finish_receive(struct wf_request *receive, MPI_Status *status);
