#include "engine/partitioned.h"

#include "api/mpi/communicator.h"
#include "api/mpi/datatype.h"
#include "api/mpi/request.h"

static wf_status describe(const void *buf, MPI_Count count, MPI_Datatype datatype, const struct wf_comm *comm,
                          const char *peer_argument, struct wf_partitioning *message)
{
    MPI_Count total;
    if (message->partitions < 1)
        return wf_fail(WF_ERR_ARG, "partitions is %d, which is not positive", message->partitions);
    wf_status status = wf_mpi_check_count(count, "count");
    if (status) return status;
    if (__builtin_mul_overflow(count, message->partitions, &total))
        return wf_fail(WF_ERR_COUNT, "%d partitions of %lld elements overflow", message->partitions, (long long)count);
    status = wf_mpi_check_buffer(buf, total, datatype, WF_MPI_NAMES(buf, count, datatype), &message->whole);
    if (!status) status = wf_mpi_check_tag(message->tag, "tag");
    if (status) return status;
    if (message->peer != MPI_PROC_NULL) return wf_mpi_check_rank(comm, message->peer, peer_argument);
    message->peer = WF_MPI_NO_SOURCE;
    return WF_OK;
}

wf_status wf_mpi_psend_init(const void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                            struct wf_comm *comm, WF_UNUSED struct wf_mpi_info *info, MPI_Request *request)
{
    struct wf_partitioning message = {.partitions = partitions, .peer = dest, .tag = tag};
    struct wf_request *made;
    wf_status status = describe(buf, count, datatype, comm, "dest", &message);
    if (!status) status = wf_partitioned_send(comm, &message, &made);
    if (!status) *request = wf_mpi_request_handle(made);
    return status;
}

wf_status wf_mpi_precv_init(void *buf, int partitions, MPI_Count count, MPI_Datatype datatype, int source, int tag,
                            struct wf_comm *comm, WF_UNUSED struct wf_mpi_info *info, MPI_Request *request)
{
    struct wf_partitioning message = {.partitions = partitions, .peer = source, .tag = tag};
    struct wf_request *made;
    wf_status status = describe(buf, count, datatype, comm, "source", &message);
    if (!status) status = wf_partitioned_receive(comm, &message, &made);
    if (!status) *request = wf_mpi_request_handle(made);
    return status;
}

static wf_status blame_on(const struct wf_request *request, wf_status status)
{
    if (status) wf_mpi_blame(request->comm);
    return status;
}

wf_status wf_mpi_pready_range(int partition_low, int partition_high, MPI_Request request)
{
    struct wf_request *send;
    wf_status status = wf_mpi_request_get(request, &send);
    return status ? status : blame_on(send, wf_partitions_ready(send, partition_low, partition_high));
}

wf_status wf_mpi_pready(int partition, MPI_Request request)
{
    return wf_mpi_pready_range(partition, partition, request);
}

wf_status wf_mpi_pready_list(int length, const int array_of_partitions[], MPI_Request request)
{
    struct wf_request *send;
    wf_status status = wf_mpi_request_get(request, &send);
    if (status) return status;
    status = wf_mpi_check_length(length, "length");
    for (int i = 0; i < length && !status; i++)
        status = wf_partitions_ready(send, array_of_partitions[i], array_of_partitions[i]);
    return blame_on(send, status);
}

wf_status wf_mpi_parrived(MPI_Request request, int partition, int *flag)
{
    bool arrived = true;
    wf_status status = WF_OK;
    if (request != MPI_REQUEST_NULL) {
        struct wf_request *receive;
        status = wf_mpi_request_get(request, &receive);
        if (!status) status = blame_on(receive, wf_partition_arrived(receive, partition, &arrived));
    }
    if (!status) *flag = arrived;
    return status;
}
