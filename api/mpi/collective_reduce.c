/* The collectives that reduce. */
#include <stdlib.h>

#include "api/mpi/collective.h"
#include "api/mpi/op.h"

struct operands {
    const void *send;
    void *receive;
    MPI_Count send_count, receive_count;
    bool sends, receives; /* Whether that buffer counts at this rank. */
};

/* In place, makes `send` equal to `receive`. The counts have been checked. */
static inline wf_status check_operands(const struct wf_comm *comm, struct wf_datatype *type, struct operands *operands)
{
    if (operands->receives && wf_mpi_is_in_place(comm, operands->send)) {
        operands->send = operands->receive;
        return wf_mpi_check_address(operands->receive, operands->send_count, type, "recvbuf");
    }
    wf_status status =
        operands->sends ? wf_mpi_check_address(operands->send, operands->send_count, type, "sendbuf") : WF_OK;
    if (status || !operands->receives) return status;
    status = wf_mpi_check_address(operands->receive, operands->receive_count, type, "recvbuf");
    if (status || !operands->sends) return status;
    return wf_mpi_check_apart(wf_buffer_of(operands->send, operands->send_count, type),
                              wf_buffer_of(operands->receive, operands->receive_count, type));
}

static inline wf_status check_reduction(const struct wf_comm *comm, MPI_Datatype datatype, MPI_Op op,
                                        struct operands *operands, struct wf_reduction *reduction)
{
    wf_status status = wf_mpi_find_reduction(op, datatype, reduction);
    if (!status) status = wf_mpi_check_elements(operands->send_count, reduction->type, "count");
    return status ? status : check_operands(comm, reduction->type, operands);
}

wf_status wf_mpi_reduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, int root,
                        struct wf_comm *comm, struct wf_mpi_form form)
{
    struct wf_later *later = WF_MPI_LATER(form);
    wf_status status = wf_mpi_find_root(comm, &root);
    struct operands operands = {sendbuf, recvbuf, count, count, root >= 0, wf_mpi_is_root(comm, root)};
    struct wf_reduction room, *reduction = root == WF_NOBODY ? NULL : &room;
    if (!status && reduction) status = check_reduction(comm, datatype, op, &operands, reduction);
    if (!status) status = wf_reduce(comm, operands.send, recvbuf, count, reduction, root, later);
    return wf_mpi_conclude(status, later, form);
}

wf_status wf_mpi_allreduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                           struct wf_comm *comm, struct wf_mpi_form form)
{
    struct wf_later *later = WF_MPI_LATER(form);
    struct operands operands = {sendbuf, recvbuf, count, count, true, true};
    struct wf_reduction reduction;
    wf_status status = check_reduction(comm, datatype, op, &operands, &reduction);
    if (!status) status = wf_allreduce(comm, operands.send, recvbuf, count, &reduction, later);
    return wf_mpi_conclude(status, later, form);
}

static wf_status scan(bool exclusive, const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype,
                      MPI_Op op, struct wf_comm *comm, struct wf_mpi_form form)
{
    struct wf_later *later = WF_MPI_LATER(form);
    /* The first rank gets nothing from an exclusive scan. But if all ranks pass one buffer twice, all should fail. */
    bool receives = !exclusive || comm->rank > 0 || sendbuf == MPI_IN_PLACE || sendbuf == recvbuf;
    struct operands operands = {sendbuf, recvbuf, count, count, true, receives};
    struct wf_reduction reduction;
    wf_status status = wf_mpi_check_intra(comm, "comm");
    if (!status) status = check_reduction(comm, datatype, op, &operands, &reduction);
    if (!status) status = (exclusive ? wf_exscan : wf_scan)(comm, operands.send, recvbuf, count, &reduction, later);
    return wf_mpi_conclude(status, later, form);
}

wf_status wf_mpi_scan(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                      struct wf_comm *comm, struct wf_mpi_form form)
{
    return scan(false, sendbuf, recvbuf, count, datatype, op, comm, form);
}

wf_status wf_mpi_exscan(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                        struct wf_comm *comm, struct wf_mpi_form form)
{
    return scan(true, sendbuf, recvbuf, count, datatype, op, comm, form);
}

static wf_status too_many_elements(const struct wf_comm *comm)
{
    return wf_fail(WF_ERR_COUNT, "the counts of all %d ranks together overflow 64 bits", comm->local->size);
}

static wf_status reduce_scatter(struct operands *operands, const size_t *counts, MPI_Datatype datatype, MPI_Op op,
                                struct wf_comm *comm, struct wf_later *later)
{
    struct wf_reduction reduction;
    wf_status status = check_reduction(comm, datatype, op, operands, &reduction);
    if (status) return status;
    return wf_reduce_scatter(comm, operands->send, operands->receive, counts, operands->receive_count, &reduction,
                             later);
}

wf_status wf_mpi_reduce_scatter_block(const void *sendbuf, void *recvbuf, MPI_Count recvcount, MPI_Datatype datatype,
                                      MPI_Op op, struct wf_comm *comm, struct wf_mpi_form form)
{
    struct wf_later *later = WF_MPI_LATER(form);
    struct operands operands = {sendbuf, recvbuf, 0, recvcount, true, true};
    wf_status status = wf_mpi_check_count(recvcount, "recvcount");
    if (!status && __builtin_mul_overflow(recvcount, comm->local->size, &operands.send_count))
        status = too_many_elements(comm);
    if (!status) status = reduce_scatter(&operands, NULL, datatype, op, comm, later);
    return wf_mpi_conclude(status, later, form);
}

static wf_status read_counts(const struct wf_comm *comm, struct wf_counts recvcounts, size_t *counts,
                             struct operands *operands)
{
    if (!recvcounts.values) return wf_mpi_null("recvcounts");
    for (int rank = 0; rank < comm->local->size; rank++) {
        MPI_Count count = wf_counts_at(recvcounts, rank);
        if (count < 0)
            return wf_fail(WF_ERR_COUNT, "recvcounts[%d] is %lld, which is negative", rank, (long long)count);
        if (__builtin_add_overflow(operands->send_count, count, &operands->send_count)) return too_many_elements(comm);
        counts[rank] = count;
    }
    operands->receive_count = wf_counts_at(recvcounts, comm->rank);
    return WF_OK;
}

wf_status wf_mpi_reduce_scatter(const void *sendbuf, void *recvbuf, struct wf_counts recvcounts, MPI_Datatype datatype,
                                MPI_Op op, struct wf_comm *comm, struct wf_mpi_form form)
{
    struct wf_later *later = WF_MPI_LATER(form);
    struct operands operands = {sendbuf, recvbuf, 0, 0, true, true};
    size_t *counts = malloc((size_t)comm->local->size * sizeof *counts);
    wf_status status = counts ? read_counts(comm, recvcounts, counts, &operands) : wf_no_memory();
    if (!status) status = reduce_scatter(&operands, counts, datatype, op, comm, later);
    free(counts);
    return wf_mpi_conclude(status, later, form);
}
