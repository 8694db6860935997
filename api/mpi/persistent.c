/* Persistent sends and receives, and starting any persistent request. */
#include <stdlib.h>

#include "api/mpi/side.h"
#include "engine/relay.h"

enum mode { STANDARD, SYNCHRONOUS, BUFFERED, RECEIVE };

struct state {
    struct wf_relay relay;
    struct wf_mpi_side side;
    enum mode mode;
};

static wf_status start(struct wf_request *request)
{
    struct state *state = request->state;
    struct wf_request *send = NULL, *receive = NULL;
    wf_status status;
    if (state->mode == RECEIVE)
        status = wf_mpi_start_receive(request->comm, &state->side, 0, &receive);
    else if (state->mode == BUFFERED)
        status = wf_mpi_send_buffered(request->comm, &state->side);
    else
        status = wf_mpi_start_send(request->comm, &state->side, state->mode == SYNCHRONOUS ? WF_SYNCHRONOUS : 0, &send);
    if (status) return status;
    if (state->mode == RECEIVE) request->outcome.source = WF_MPI_NO_SOURCE;
    wf_relay_follow(request, send, receive);
    return WF_OK;
}

static void destroy(struct wf_request *request)
{
    free(request->state);
}

static wf_status prepare(const void *buf, MPI_Count count, MPI_Datatype datatype, int rank, int tag,
                         struct wf_comm *comm, enum mode mode, MPI_Request *handle)
{
    static const struct wf_request_ops ops = {
        .start = start, .cancel = wf_relay_cancel, .destroy = destroy, .describe = wf_relay_describe};
    struct wf_mpi_side side;
    wf_status status =
        (mode == RECEIVE ? wf_mpi_check_receive : wf_mpi_check_send)(buf, count, datatype, rank, tag, comm, &side);
    if (status) return status;
    struct state *state = malloc(sizeof *state);
    if (!state) return wf_no_memory();
    *state = (struct state){.side = side, .mode = mode};
    struct wf_request *request = wf_request_new(comm, &ops, state);
    if (!request) {
        free(state);
        return WF_ERR_NO_MEMORY;
    }
    wf_request_set_buffer(request, &side.buffer, 0); /* Which keeps the datatype alive. */
    *handle = wf_mpi_request_handle(request);
    return WF_OK;
}

wf_status wf_mpi_send_init(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                           struct wf_comm *comm, MPI_Request *request)
{
    return prepare(buf, count, datatype, dest, tag, comm, STANDARD, request);
}

wf_status wf_mpi_ssend_init(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                            struct wf_comm *comm, MPI_Request *request)
{
    return prepare(buf, count, datatype, dest, tag, comm, SYNCHRONOUS, request);
}

wf_status wf_mpi_bsend_init(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                            struct wf_comm *comm, MPI_Request *request)
{
    return prepare(buf, count, datatype, dest, tag, comm, BUFFERED, request);
}

wf_status wf_mpi_recv_init(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, struct wf_comm *comm,
                           MPI_Request *request)
{
    return prepare(buf, count, datatype, source, tag, comm, RECEIVE, request);
}

wf_status wf_mpi_start(MPI_Request *request)
{
    struct wf_request *object;
    wf_status status = wf_mpi_request_get(*request, &object);
    if (status) return status;
    if (!wf_request_is_persistent(object))
        status = wf_fail(WF_ERR_REQUEST, "request is not persistent");
    else if (object->active)
        status = wf_fail(WF_ERR_REQUEST, "request is active already");
    else
        status = wf_request_start(object);
    if (status) wf_mpi_blame(object->comm);
    return status;
}

wf_status wf_mpi_startall(int count, MPI_Request array_of_requests[])
{
    wf_status status = wf_mpi_check_count(count, "count");
    for (int i = 0; i < count && !status; i++) status = wf_mpi_start(&array_of_requests[i]);
    return status;
}
