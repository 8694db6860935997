/* Probes, and receives of the messages that they have matched. */
#include "api/mpi/side.h"
#include "engine/progress.h"

/* `flag` is NULL for a blocking probe, and `message` for one that does not match. */
static wf_status probe(int source, int tag, struct wf_comm *comm, int *flag, MPI_Message *message, MPI_Status *status)
{
    struct wf_mpi_side side;
    struct wf_outcome outcome = {.source = WF_MPI_NO_SOURCE};
    struct wf_request *claim = NULL;
    bool found = true;
    wf_status result = wf_mpi_check_source(comm, source, tag, "tag", &side);
    if (!result && side.rank != WF_MPI_NO_SOURCE)
        result = wf_probe(comm, side.rank, side.tag, flag ? 0 : WF_NEVER, &found, &outcome, message ? &claim : NULL);
    if (result) return result;
    if (flag) *flag = found;
    if (found) wf_mpi_status_of(status, &outcome);
    if (message)
        *message = claim   ? (MPI_Message)wf_mpi_request_export(WF_MPI_MESSAGE, claim)
                   : found ? MPI_MESSAGE_NO_PROC
                           : MPI_MESSAGE_NULL;
    return WF_OK;
}

wf_status wf_mpi_probe(int source, int tag, struct wf_comm *comm, MPI_Status *status)
{
    return probe(source, tag, comm, NULL, NULL, status);
}

wf_status wf_mpi_iprobe(int source, int tag, struct wf_comm *comm, int *flag, MPI_Status *status)
{
    return probe(source, tag, comm, flag, NULL, status);
}

wf_status wf_mpi_mprobe(int source, int tag, struct wf_comm *comm, MPI_Message *message, MPI_Status *status)
{
    return probe(source, tag, comm, NULL, message, status);
}

wf_status wf_mpi_improbe(int source, int tag, struct wf_comm *comm, int *flag, MPI_Message *message, MPI_Status *status)
{
    return probe(source, tag, comm, flag, message, status);
}

/* Leaves *receive NULL for MPI_MESSAGE_NO_PROC. */
static wf_status start_receive(void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message,
                               struct wf_request **receive)
{
    struct wf_buffer buffer;
    struct wf_request *claim = *receive = wf_mpi_request_or_null(WF_MPI_MESSAGE, (intptr_t)*message);
    if (*message != MPI_MESSAGE_NO_PROC && !(claim && wf_request_is_claim(claim)))
        return wf_mpi_bad_handle(MPI_ERR_REQUEST, WF_MPI_MESSAGE, *message, "message");
    wf_status status = wf_mpi_check_buffer(buf, count, datatype, WF_MPI_NAMES(buf, count, datatype), &buffer);
    if (status && claim) wf_mpi_blame(claim->comm);
    if (status) return status;
    if (claim) wf_receive_claimed(claim, &buffer);
    *message = MPI_MESSAGE_NULL;
    return WF_OK;
}

wf_status wf_mpi_mrecv(void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message, MPI_Status *status)
{
    struct wf_request *receive;
    wf_status result = start_receive(buf, count, datatype, message, &receive);
    if (result) return result;
    if (receive && wf_wait(receive)) wf_mpi_blame(receive->comm);
    return wf_mpi_finish_receive(receive, status);
}

wf_status wf_mpi_imrecv(void *buf, MPI_Count count, MPI_Datatype datatype, MPI_Message *message, MPI_Request *request)
{
    struct wf_request *receive;
    wf_status status = start_receive(buf, count, datatype, message, &receive);
    if (!status) *request = receive ? wf_mpi_request_handle(receive) : WF_MPI_RECEIVED_NOTHING;
    return status;
}
