/* A send and a receive in one call. */
#include <stdlib.h>

#include "api/mpi/side.h"
#include "engine/progress.h"
#include "engine/relay.h"

struct exchange {
    struct wf_mpi_side out, in;
    char *copy; /* What is sent, if the receive is to overwrite it. */
};

struct state {
    struct wf_relay relay;
    char *copy;
};

static void destroy(struct wf_request *request)
{
    struct state *state = request->state;
    free(state->copy);
    free(state);
}

static const struct wf_request_ops ops = {.cancel = wf_relay_cancel, .destroy = destroy, .describe = wf_relay_describe};

/* The send goes first, since the peer is waiting for it. If the receive cannot start, the send must still end. */
static wf_status start(struct wf_comm *comm, const struct exchange *exchange, unsigned flags, struct wf_request **send,
                       struct wf_request **receive)
{
    wf_status status = wf_mpi_start_send(comm, &exchange->out, flags, send);
    if (status || !(status = wf_mpi_start_receive(comm, &exchange->in, flags, receive)) || !*send) return status;
    wf_request_cancel(*send);
    (void)wf_finish(*send, NULL);
    return status;
}

static wf_status run(struct wf_comm *comm, const struct exchange *exchange, MPI_Status *status)
{
    struct wf_request *send, *receive;
    wf_status result = start(comm, exchange, WF_ATTENDED, &send, &receive);
    if (result) return result;
    if (send && wf_wait(send) && receive) wf_request_cancel(receive);
    result = wf_mpi_finish_receive(receive, status);
    wf_status sent = wf_finish(send, NULL);
    return sent ? sent : result;
}

/* Takes over the copy. */
static wf_status run_later(struct wf_comm *comm, const struct exchange *exchange, MPI_Request *handle)
{
    struct state *state = malloc(sizeof *state);
    struct wf_request *request = state ? wf_request_new(comm, &ops, state) : NULL, *send, *receive;
    if (!request) {
        free(state);
        free(exchange->copy);
        return wf_no_memory();
    }
    state->copy = exchange->copy;
    wf_status status = start(comm, exchange, 0, &send, &receive);
    if (status) {
        wf_request_complete(request, status);
        wf_request_free(request);
        return status;
    }
    request->outcome.source = WF_MPI_NO_SOURCE;
    wf_relay_follow(request, send, receive);
    *handle = wf_mpi_request_handle(request);
    return WF_OK;
}

static inline wf_status check_two(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                                  MPI_Count recvcount, MPI_Datatype recvtype, struct exchange *exchange)
{
    exchange->copy = NULL;
    wf_status status = wf_mpi_check_buffer(sendbuf, sendcount, sendtype, WF_MPI_NAMES(sendbuf, sendcount, sendtype),
                                           &exchange->out.buffer);
    return status ? status
                  : wf_mpi_check_buffer(recvbuf, recvcount, recvtype, WF_MPI_NAMES(recvbuf, recvcount, recvtype),
                                        &exchange->in.buffer);
}

static wf_status check_one(void *buf, MPI_Count count, MPI_Datatype datatype, struct exchange *exchange)
{
    const struct wf_buffer *buffer = &exchange->in.buffer;
    wf_status status =
        wf_mpi_check_buffer(buf, count, datatype, WF_MPI_NAMES(buf, count, datatype), &exchange->in.buffer);
    if (status) return status;
    if (!(exchange->copy = malloc(buffer->bytes + 1))) return wf_no_memory();
    wf_buffer_read(buffer, 0, exchange->copy, buffer->bytes);
    exchange->out.buffer = wf_bytes(exchange->copy, buffer->bytes);
    return WF_OK;
}

static inline wf_status check_ranks(const struct wf_comm *comm, int dest, int sendtag, int source, int recvtag,
                                    struct exchange *exchange)
{
    wf_status status = wf_mpi_check_dest(comm, dest, sendtag, "sendtag", &exchange->out);
    return status ? status : wf_mpi_check_source(comm, source, recvtag, "recvtag", &exchange->in);
}

wf_status wf_mpi_sendrecv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                          void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
                          struct wf_comm *comm, MPI_Status *status)
{
    struct exchange exchange;
    wf_status result = check_ranks(comm, dest, sendtag, source, recvtag, &exchange);
    if (!result) result = check_two(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, &exchange);
    return result ? result : run(comm, &exchange, status);
}

wf_status wf_mpi_isendrecv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int dest, int sendtag,
                           void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
                           struct wf_comm *comm, MPI_Request *request)
{
    struct exchange exchange;
    wf_status status = check_ranks(comm, dest, sendtag, source, recvtag, &exchange);
    if (!status) status = check_two(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, &exchange);
    return status ? status : run_later(comm, &exchange, request);
}

wf_status wf_mpi_sendrecv_replace(void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source,
                                  int recvtag, struct wf_comm *comm, MPI_Status *status)
{
    struct exchange exchange;
    wf_status result = check_ranks(comm, dest, sendtag, source, recvtag, &exchange);
    if (result || (result = check_one(buf, count, datatype, &exchange))) return result;
    result = run(comm, &exchange, status);
    free(exchange.copy);
    return result;
}

wf_status wf_mpi_isendrecv_replace(void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int sendtag, int source,
                                   int recvtag, struct wf_comm *comm, MPI_Request *request)
{
    struct exchange exchange;
    wf_status status = check_ranks(comm, dest, sendtag, source, recvtag, &exchange);
    if (!status) status = check_one(buf, count, datatype, &exchange);
    return status ? status : run_later(comm, &exchange, request);
}
