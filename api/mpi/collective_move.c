/* The collectives that move data without reducing it. */
#include "api/mpi/collective_blocks.h"

wf_status wf_mpi_barrier(struct wf_comm *comm, struct wf_mpi_form form)
{
    struct wf_later *later = WF_MPI_LATER(form);
    return wf_mpi_conclude(wf_barrier(comm, later), later, form);
}

wf_status wf_mpi_bcast(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, struct wf_comm *comm,
                       struct wf_mpi_form form)
{
    struct wf_later *later = WF_MPI_LATER(form);
    struct wf_buffer data;
    wf_status status = wf_mpi_find_root(comm, &root);
    if (!status && root != WF_NOBODY)
        status = wf_mpi_check_buffer(buffer, count, datatype, WF_MPI_NAMES(buffer, count, datatype), &data);
    if (!status) status = wf_bcast(comm, &data, root, later);
    return wf_mpi_conclude(status, later, form);
}

/* Checks a member's own block and everybody's, either of which may be NULL if it does not count here. */
static wf_status check_one_and_all(const struct wf_comm *comm, const struct wf_mpi_side *one_side,
                                   const struct wf_mpi_side *all_side, struct wf_buffer *one, struct wf_mpi_blocks *all)
{
    int count = comm->remote->size;
    wf_mpi_blocks_init(all);
    wf_status status = one_side ? wf_mpi_check_block(one_side, one) : WF_OK;
    if (!status && all_side) status = wf_mpi_check_blocks(all_side, count, all);
    if (!status && one_side && all_side) status = wf_mpi_check_apart_from_all(*one, &all->buffers, count);
    return status;
}

typedef wf_status rooted_collective(struct wf_comm *comm, const struct wf_buffer *mine, const struct wf_buffers *all,
                                    int root, struct wf_later *later);

static wf_status rooted(rooted_collective *collective, const struct wf_mpi_side *one_side,
                        const struct wf_mpi_side *all_side, int root, struct wf_comm *comm, struct wf_mpi_form form)
{
    struct wf_later *later = WF_MPI_LATER(form);
    wf_status status = wf_mpi_find_root(comm, &root);
    if (status) return wf_mpi_conclude(status, later, form);
    bool is_root = wf_mpi_is_root(comm, root), has_own = root >= 0 && !(is_root && one_side->buf == MPI_IN_PLACE);
    struct wf_buffer one;
    struct wf_mpi_blocks all;
    status = check_one_and_all(comm, has_own ? one_side : NULL, is_root ? all_side : NULL, &one, &all);
    if (!status) status = collective(comm, has_own ? &one : NULL, is_root ? &all.buffers : NULL, root, later);
    wf_mpi_blocks_free(&all);
    return wf_mpi_conclude(status, later, form);
}

wf_status wf_mpi_gather(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                        MPI_Count recvcount, MPI_Datatype recvtype, int root, struct wf_comm *comm,
                        struct wf_mpi_form form)
{
    return rooted(wf_gather, WF_MPI_SIDE(sendbuf, sendcount, sendtype), WF_MPI_SIDE(recvbuf, recvcount, recvtype), root,
                  comm, form);
}

wf_status wf_mpi_gatherv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                         struct wf_counts recvcounts, struct wf_counts displs, MPI_Datatype recvtype, int root,
                         struct wf_comm *comm, struct wf_mpi_form form)
{
    return rooted(wf_gatherv, WF_MPI_SIDE(sendbuf, sendcount, sendtype),
                  WF_MPI_V_SIDE(recvbuf, recvcounts, displs, recvtype), root, comm, form);
}

wf_status wf_mpi_scatter(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                         MPI_Count recvcount, MPI_Datatype recvtype, int root, struct wf_comm *comm,
                         struct wf_mpi_form form)
{
    return rooted(wf_scatter, WF_MPI_SIDE(recvbuf, recvcount, recvtype), WF_MPI_SIDE(sendbuf, sendcount, sendtype),
                  root, comm, form);
}

wf_status wf_mpi_scatterv(const void *sendbuf, struct wf_counts sendcounts, struct wf_counts displs,
                          MPI_Datatype sendtype, void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int root,
                          struct wf_comm *comm, struct wf_mpi_form form)
{
    return rooted(wf_scatterv, WF_MPI_SIDE(recvbuf, recvcount, recvtype),
                  WF_MPI_V_SIDE(sendbuf, sendcounts, displs, sendtype), root, comm, form);
}

static wf_status allgather(const struct wf_mpi_side *send, const struct wf_mpi_side *receive, struct wf_comm *comm,
                           struct wf_mpi_form form)
{
    struct wf_later *later = WF_MPI_LATER(form);
    bool in_place = wf_mpi_is_in_place(comm, send->buf);
    struct wf_buffer mine;
    struct wf_mpi_blocks all;
    wf_status status = check_one_and_all(comm, in_place ? NULL : send, receive, &mine, &all);
    if (!status) status = wf_allgather(comm, in_place ? NULL : &mine, &all.buffers, later);
    wf_mpi_blocks_free(&all);
    return wf_mpi_conclude(status, later, form);
}

wf_status wf_mpi_allgather(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                           MPI_Count recvcount, MPI_Datatype recvtype, struct wf_comm *comm, struct wf_mpi_form form)
{
    return allgather(WF_MPI_SIDE(sendbuf, sendcount, sendtype), WF_MPI_SIDE(recvbuf, recvcount, recvtype), comm, form);
}

wf_status wf_mpi_allgatherv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                            struct wf_counts recvcounts, struct wf_counts displs, MPI_Datatype recvtype,
                            struct wf_comm *comm, struct wf_mpi_form form)
{
    return allgather(WF_MPI_SIDE(sendbuf, sendcount, sendtype), WF_MPI_V_SIDE(recvbuf, recvcounts, displs, recvtype),
                     comm, form);
}

/* Listed blocks are compared peer by peer only: comparing each with each would take too long. */
static wf_status check_sides_apart(const struct wf_buffers *send, const struct wf_buffers *receive, int count)
{
    if (!send->list) return wf_mpi_check_apart_from_all(wf_buffer_run(send, 0, count), receive, count);
    wf_status status = WF_OK;
    for (int i = 0; i < count && !status; i++) status = wf_mpi_check_apart(send->list[i], receive->list[i]);
    return status;
}

static wf_status alltoall(const struct wf_mpi_side *send, const struct wf_mpi_side *receive, struct wf_comm *comm,
                          struct wf_mpi_form form)
{
    struct wf_later *later = WF_MPI_LATER(form);
    bool in_place = wf_mpi_is_in_place(comm, send->buf);
    int count = comm->remote->size;
    struct wf_mpi_blocks out, in;
    wf_mpi_blocks_init(&out);
    wf_mpi_blocks_init(&in);
    wf_status status = in_place ? WF_OK : wf_mpi_check_blocks(send, count, &out);
    if (!status) status = wf_mpi_check_blocks(receive, count, &in);
    if (!status && !in_place) status = check_sides_apart(&out.buffers, &in.buffers, count);
    if (!status) status = wf_alltoall(comm, in_place ? NULL : &out.buffers, &in.buffers, later);
    wf_mpi_blocks_free(&out);
    wf_mpi_blocks_free(&in);
    return wf_mpi_conclude(status, later, form);
}

wf_status wf_mpi_alltoall(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                          MPI_Count recvcount, MPI_Datatype recvtype, struct wf_comm *comm, struct wf_mpi_form form)
{
    return alltoall(WF_MPI_SIDE(sendbuf, sendcount, sendtype), WF_MPI_SIDE(recvbuf, recvcount, recvtype), comm, form);
}

wf_status wf_mpi_alltoallv(const void *sendbuf, struct wf_counts sendcounts, struct wf_counts sdispls,
                           MPI_Datatype sendtype, void *recvbuf, struct wf_counts recvcounts, struct wf_counts rdispls,
                           MPI_Datatype recvtype, struct wf_comm *comm, struct wf_mpi_form form)
{
    return alltoall(WF_MPI_V_SIDE(sendbuf, sendcounts, sdispls, sendtype),
                    WF_MPI_V_SIDE(recvbuf, recvcounts, rdispls, recvtype), comm, form);
}

wf_status wf_mpi_alltoallw(const void *sendbuf, struct wf_counts sendcounts, struct wf_counts sdispls,
                           const MPI_Datatype sendtypes[], void *recvbuf, struct wf_counts recvcounts,
                           struct wf_counts rdispls, const MPI_Datatype recvtypes[], struct wf_comm *comm,
                           struct wf_mpi_form form)
{
    return alltoall(WF_MPI_W_SIDE(sendbuf, sendcounts, sdispls, sendtypes),
                    WF_MPI_W_SIDE(recvbuf, recvcounts, rdispls, recvtypes), comm, form);
}
