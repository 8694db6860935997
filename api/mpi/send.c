/* Sends and receives, blocking and nonblocking. A ready send is a standard one. */
#include "api/mpi/side.h"
#include "engine/progress.h"

static WF_INLINE wf_status send(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                                struct wf_comm *comm, unsigned flags, MPI_Request *request)
{
    struct wf_mpi_side side;
    struct wf_request *started;
    wf_status status = wf_mpi_check_send(buf, count, datatype, dest, tag, comm, &side);
    if (WF_UNLIKELY(status) || (status = wf_mpi_start_send(comm, &side, flags, &started))) return status;
    if (flags & WF_ATTENDED) return started ? wf_finish(started, NULL) : WF_OK;
    *request = wf_mpi_request_handle(started);
    return WF_OK;
}

wf_status wf_mpi_send(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, struct wf_comm *comm)
{
    return send(buf, count, datatype, dest, tag, comm, WF_ATTENDED, NULL);
}

wf_status wf_mpi_ssend(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, struct wf_comm *comm)
{
    return send(buf, count, datatype, dest, tag, comm, WF_ATTENDED | WF_SYNCHRONOUS, NULL);
}

wf_status wf_mpi_isend(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, struct wf_comm *comm,
                       MPI_Request *request)
{
    return send(buf, count, datatype, dest, tag, comm, 0, request);
}

wf_status wf_mpi_issend(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                        struct wf_comm *comm, MPI_Request *request)
{
    return send(buf, count, datatype, dest, tag, comm, WF_SYNCHRONOUS, request);
}

wf_status wf_mpi_finish_receive(struct wf_request *receive, MPI_Status *status)
{
    if (WF_UNLIKELY(!receive)) {
        wf_mpi_status_fill_proc_null(status);
        return WF_OK;
    }
    wf_status result = wf_wait(receive);
    wf_mpi_status_of(status, &receive->outcome);
    wf_request_free(receive);
    return result;
}

wf_status wf_mpi_recv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, struct wf_comm *comm,
                      MPI_Status *status)
{
    struct wf_mpi_side side;
    struct wf_request *receive;
    wf_status result = wf_mpi_check_receive(buf, count, datatype, source, tag, comm, &side);
    if (WF_UNLIKELY(result) || (result = wf_mpi_start_receive(comm, &side, WF_ATTENDED, &receive))) return result;
    return wf_mpi_finish_receive(receive, status);
}

wf_status wf_mpi_irecv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, struct wf_comm *comm,
                       MPI_Request *request)
{
    struct wf_mpi_side side;
    struct wf_request *receive;
    wf_status status = wf_mpi_check_receive(buf, count, datatype, source, tag, comm, &side);
    if (WF_UNLIKELY(status) || (status = wf_mpi_start_receive(comm, &side, 0, &receive))) return status;
    *request = receive ? wf_mpi_request_handle(receive) : WF_MPI_RECEIVED_NOTHING;
    return WF_OK;
}
