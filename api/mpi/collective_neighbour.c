/* The neighbourhood collectives. */
#include "api/mpi/collective_blocks.h"
#include "api/mpi/topology.h"

enum sending { SAME_TO_ALL, ONE_TO_EACH };

static wf_status check_sides(enum sending sending, const struct wf_mpi_side *send, const struct wf_mpi_side *receive,
                             const struct wf_neighbours *neighbours, struct wf_mpi_blocks *out,
                             struct wf_mpi_blocks *in)
{
    int blocks = sending == SAME_TO_ALL ? WF_MIN(neighbours->destination_count, 1) : neighbours->destination_count;
    wf_status status = wf_mpi_check_blocks(send, blocks, out);
    if (!status) status = wf_mpi_check_blocks(receive, neighbours->source_count, in);
    if (status) return status;
    if (sending == SAME_TO_ALL) out->buffers.stride = 0;
    /* Listed blocks may lie anywhere if their neighbour is MPI_PROC_NULL. */
    if (in->buffers.list) return WF_OK;
    return wf_mpi_check_apart_from_all(wf_buffer_run(&out->buffers, 0, blocks), &in->buffers, neighbours->source_count);
}

static wf_status exchange(enum sending sending, const struct wf_mpi_side *send, const struct wf_mpi_side *receive,
                          struct wf_comm *comm, struct wf_mpi_form form)
{
    struct wf_later *later = WF_MPI_LATER(form);
    const struct wf_neighbours *neighbours;
    struct wf_mpi_blocks out, in;
    wf_mpi_blocks_init(&out);
    wf_mpi_blocks_init(&in);
    wf_status status = wf_mpi_neighbours(comm, &neighbours);
    if (!status) status = check_sides(sending, send, receive, neighbours, &out, &in);
    if (!status) status = wf_neighbour_exchange(comm, neighbours, &out.buffers, &in.buffers, later);
    wf_mpi_blocks_free(&out);
    wf_mpi_blocks_free(&in);
    return wf_mpi_conclude(status, later, form);
}

wf_status wf_mpi_neighbor_allgather(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                                    MPI_Count recvcount, MPI_Datatype recvtype, struct wf_comm *comm,
                                    struct wf_mpi_form form)
{
    return exchange(SAME_TO_ALL, WF_MPI_SIDE(sendbuf, sendcount, sendtype), WF_MPI_SIDE(recvbuf, recvcount, recvtype),
                    comm, form);
}

wf_status wf_mpi_neighbor_allgatherv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                                     struct wf_counts recvcounts, struct wf_counts displs, MPI_Datatype recvtype,
                                     struct wf_comm *comm, struct wf_mpi_form form)
{
    return exchange(SAME_TO_ALL, WF_MPI_SIDE(sendbuf, sendcount, sendtype),
                    WF_MPI_V_SIDE(recvbuf, recvcounts, displs, recvtype), comm, form);
}

wf_status wf_mpi_neighbor_alltoall(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                                   MPI_Count recvcount, MPI_Datatype recvtype, struct wf_comm *comm,
                                   struct wf_mpi_form form)
{
    return exchange(ONE_TO_EACH, WF_MPI_SIDE(sendbuf, sendcount, sendtype), WF_MPI_SIDE(recvbuf, recvcount, recvtype),
                    comm, form);
}

wf_status wf_mpi_neighbor_alltoallv(const void *sendbuf, struct wf_counts sendcounts, struct wf_counts sdispls,
                                    MPI_Datatype sendtype, void *recvbuf, struct wf_counts recvcounts,
                                    struct wf_counts rdispls, MPI_Datatype recvtype, struct wf_comm *comm,
                                    struct wf_mpi_form form)
{
    return exchange(ONE_TO_EACH, WF_MPI_V_SIDE(sendbuf, sendcounts, sdispls, sendtype),
                    WF_MPI_V_SIDE(recvbuf, recvcounts, rdispls, recvtype), comm, form);
}

wf_status wf_mpi_neighbor_alltoallw(const void *sendbuf, struct wf_counts sendcounts, const MPI_Aint sdispls[],
                                    const MPI_Datatype sendtypes[], void *recvbuf, struct wf_counts recvcounts,
                                    const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], struct wf_comm *comm,
                                    struct wf_mpi_form form)
{
    struct wf_counts send_displs = WF_COUNTS(sdispls), recv_displs = WF_COUNTS(rdispls);
    return exchange(ONE_TO_EACH, WF_MPI_W_SIDE(sendbuf, sendcounts, send_displs, sendtypes),
                    WF_MPI_W_SIDE(recvbuf, recvcounts, recv_displs, recvtypes), comm, form);
}
