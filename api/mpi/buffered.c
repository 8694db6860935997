/* Buffered sends, and the buffers attached to the process, to sessions and to communicators. */
#include "engine/buffered.h"

#include <stdlib.h>

#include "api/mpi/side.h"
#include "engine/progress.h"

struct wf_mpi_attached_buffer {
    struct wf_send_pool pool;
    void *address;
    MPI_Count size;
    struct wf_mpi_attached_buffer **place;
    bool serves_all; /* It is not a communicator's. */
    struct wf_list node;
};

static struct wf_mpi_attached_buffer *of_process;
static struct wf_list all = WF_LIST_EMPTY(all);

static struct wf_mpi_attached_buffer *buffer_in(struct wf_list *node)
{
    return WF_CONTAINER(node, struct wf_mpi_attached_buffer, node);
}

/* ---- Sending ---- */

/* Sessions share one engine and communicators do not remember theirs, so any session's buffer serves. */
static struct wf_mpi_attached_buffer *buffer_for(const struct wf_comm *comm)
{
    if (wf_mpi_state(comm)->attached_buffer) return wf_mpi_state(comm)->attached_buffer;
    if (of_process) return of_process;
    WF_LIST_EACH (node, &all)
        if (buffer_in(node)->serves_all) return buffer_in(node);
    return NULL;
}

wf_status wf_mpi_send_buffered(struct wf_comm *comm, const struct wf_mpi_side *side)
{
    if (side->rank == WF_MPI_NO_SOURCE) return WF_OK;
    struct wf_mpi_attached_buffer *buffer = buffer_for(comm);
    if (!buffer) return wf_fail(WF_ERR_BUFFER, "no buffer is attached");
    return wf_send_buffered(&buffer->pool, comm, &side->buffer, side->rank, side->tag);
}

wf_status wf_mpi_bsend(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, struct wf_comm *comm)
{
    struct wf_mpi_side side;
    wf_status status = wf_mpi_check_send(buf, count, datatype, dest, tag, comm, &side);
    return status ? status : wf_mpi_send_buffered(comm, &side);
}

wf_status wf_mpi_ibsend(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                        struct wf_comm *comm, MPI_Request *request)
{
    wf_status status = wf_mpi_bsend(buf, count, datatype, dest, tag, comm);
    if (!status) *request = WF_MPI_SENT;
    return status;
}

/* ---- One buffer ---- */

static wf_status flush_later(struct wf_mpi_attached_buffer *buffer, MPI_Request *handle)
{
    struct wf_request *request = NULL;
    wf_status status = buffer ? wf_send_pool_flush(&buffer->pool, &request) : WF_OK;
    if (!status) *handle = wf_mpi_request_handle(request);
    return status;
}

static wf_status flush(struct wf_mpi_attached_buffer *buffer)
{
    struct wf_request *request = NULL;
    wf_status status = buffer ? wf_send_pool_flush(&buffer->pool, &request) : WF_OK;
    return status ? status : wf_finish(request, NULL);
}

void wf_mpi_attached_buffer_free(struct wf_mpi_attached_buffer *buffer)
{
    if (!buffer) return;
    wf_send_pool_abandon(&buffer->pool);
    *buffer->place = NULL;
    wf_list_remove(&buffer->node);
    free(buffer);
}

/* The messages have copies of their own, which the engine delivers before it closes. */
static wf_status finalize(struct wf_mpi_session *session)
{
    wf_mpi_attached_buffer_free(session ? session->attached_buffer : of_process);
    return WF_OK;
}

static wf_status attach(struct wf_mpi_attached_buffer **place, bool serves_all, void *address, MPI_Count size)
{
    static struct wf_mpi_finalizer finalizer = {.run = finalize};
    bool automatic = address == MPI_BUFFER_AUTOMATIC;
    if (*place) return wf_fail(WF_ERR_BUFFER, "a buffer is attached already");
    if (!automatic && size < 0) return wf_fail(WF_ERR_ARG, "size is %lld, which is negative", (long long)size);
    if (!address && size > 0) return wf_fail(WF_ERR_BUFFER, "buffer is NULL");
    struct wf_mpi_attached_buffer *buffer = malloc(sizeof *buffer);
    if (!buffer) return wf_no_memory();
    *buffer = (struct wf_mpi_attached_buffer){
        .address = address, .size = automatic ? 0 : size, .place = place, .serves_all = serves_all};
    wf_send_pool_init(&buffer->pool, automatic ? SIZE_MAX : (size_t)size, MPI_BSEND_OVERHEAD);
    wf_list_append(&all, &buffer->node);
    wf_mpi_at_finalize(&finalizer);
    *place = buffer;
    return WF_OK;
}

static wf_status detach(struct wf_mpi_attached_buffer **place, void *address, MPI_Count *size)
{
    wf_status status = flush(*place);
    if (status) return status;
    struct wf_mpi_attached_buffer *buffer = *place;
    *(void **)address = buffer ? buffer->address : NULL;
    *size = buffer ? buffer->size : 0;
    wf_mpi_attached_buffer_free(buffer);
    return WF_OK;
}

/* ---- The calls ---- */

wf_status wf_mpi_buffer_attach(void *buffer, MPI_Count size)
{
    return attach(&of_process, true, buffer, size);
}

wf_status wf_mpi_buffer_detach(void *buffer_addr, MPI_Count *size)
{
    return detach(&of_process, buffer_addr, size);
}

wf_status wf_mpi_buffer_flush(void)
{
    return flush(of_process);
}

wf_status wf_mpi_buffer_iflush(MPI_Request *request)
{
    return flush_later(of_process, request);
}

wf_status wf_mpi_comm_attach_buffer(struct wf_comm *comm, void *buffer, MPI_Count size)
{
    return attach(&wf_mpi_state(comm)->attached_buffer, false, buffer, size);
}

wf_status wf_mpi_comm_detach_buffer(struct wf_comm *comm, void *buffer_addr, MPI_Count *size)
{
    return detach(&wf_mpi_state(comm)->attached_buffer, buffer_addr, size);
}

wf_status wf_mpi_comm_flush_buffer(struct wf_comm *comm)
{
    return flush(wf_mpi_state(comm)->attached_buffer);
}

wf_status wf_mpi_comm_iflush_buffer(struct wf_comm *comm, MPI_Request *request)
{
    return flush_later(wf_mpi_state(comm)->attached_buffer, request);
}

wf_status wf_mpi_session_attach_buffer(struct wf_mpi_session *session, void *buffer, MPI_Count size)
{
    return attach(&session->attached_buffer, true, buffer, size);
}

wf_status wf_mpi_session_detach_buffer(struct wf_mpi_session *session, void *buffer_addr, MPI_Count *size)
{
    return detach(&session->attached_buffer, buffer_addr, size);
}

wf_status wf_mpi_session_flush_buffer(struct wf_mpi_session *session)
{
    return flush(session->attached_buffer);
}

wf_status wf_mpi_session_iflush_buffer(struct wf_mpi_session *session, MPI_Request *request)
{
    return flush_later(session->attached_buffer, request);
}
