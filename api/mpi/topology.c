#include "api/mpi/topology.h"

#include "api/mpi/call.h"
#include "api/mpi/communicator.h"

void wf_mpi_set_shape(struct wf_comm *comm, struct wf_shape *shape)
{
    wf_mpi_state(comm)->topology = shape;
}

wf_status wf_mpi_neighbours(const struct wf_comm *comm, const struct wf_neighbours **neighbours)
{
    if (!wf_mpi_shape(comm)) return wf_mpi_fail(MPI_ERR_TOPOLOGY, "comm has no topology");
    *neighbours = &wf_mpi_shape(comm)->neighbours;
    return WF_OK;
}

wf_status wf_mpi_find_shape(const struct wf_comm *comm, enum wf_shape_kind kind, const struct wf_shape **shape)
{
    static const char *const names[] = {
        [WF_GRID] = "Cartesian", [WF_GRAPH] = "graph", [WF_DISTRIBUTED_GRAPH] = "distributed graph"};
    *shape = wf_mpi_shape(comm);
    if (*shape && (*shape)->kind == kind) return WF_OK;
    return wf_mpi_fail(MPI_ERR_TOPOLOGY, "comm has no %s topology", names[kind]);
}

wf_status wf_mpi_shaped_deliver(wf_status status, const struct wf_shaped *made, const struct wf_comm *parent,
                                struct wf_mpi_info *hints, MPI_Comm *handle)
{
    status = wf_mpi_comm_deliver_child(status, made->comm, parent, hints, handle);
    if (status)
        wf_shape_release(made->shape);
    else if (made->comm)
        wf_mpi_set_shape(made->comm, made->shape);
    return status;
}

wf_status wf_mpi_topo_test(struct wf_comm *comm, int *status)
{
    static const int kinds[] = {[WF_GRID] = MPI_CART, [WF_GRAPH] = MPI_GRAPH, [WF_DISTRIBUTED_GRAPH] = MPI_DIST_GRAPH};
    *status = wf_mpi_shape(comm) ? kinds[wf_mpi_shape(comm)->kind] : MPI_UNDEFINED;
    return WF_OK;
}
