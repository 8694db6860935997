#include "api/mpi/call.h"
#include "api/mpi/communicator.h"
#include "api/mpi/topology.h"
#include "collectives/shapes/balance.h"
#include "collectives/shapes/grid.h"

static wf_status check_dimensions(int ndims)
{
    return ndims >= 0 ? WF_OK : wf_mpi_fail(MPI_ERR_DIMS, "ndims is %d, which is negative", ndims);
}

wf_status wf_mpi_dims_create(int nnodes, int ndims, int dims[])
{
    if (nnodes < 1) return wf_fail(WF_ERR_ARG, "nnodes is %d, which is not positive", nnodes);
    if (check_dimensions(ndims) || wf_balance_extents(nnodes, ndims, dims))
        return wf_mpi_fail(MPI_ERR_DIMS, "%s", wf_last_error());
    return WF_OK;
}

static wf_status check_grid(const struct wf_comm *comm, const struct wf_grid *grid)
{
    for (int i = 0; i < grid->dimensions; i++)
        if (grid->extents[i] < 1)
            return wf_mpi_fail(MPI_ERR_DIMS, "dims[%d] is %d, which is not positive", i, grid->extents[i]);
    wf_status status = check_dimensions(grid->dimensions);
    return status ? status : wf_mpi_check_intra(comm, "the communicator");
}

wf_status wf_mpi_cart_create(struct wf_comm *comm_old, int ndims, const int dims[], const int periods[],
                             WF_UNUSED int reorder, MPI_Comm *comm_cart)
{
    struct wf_grid grid = {ndims, dims, periods};
    struct wf_shaped made = {0};
    wf_status status = check_grid(comm_old, &grid);
    if (!status) status = wf_grid_create(comm_old, &grid, &made);
    return wf_mpi_shaped_deliver(status, &made, comm_old, NULL, comm_cart);
}

wf_status wf_mpi_cart_map(struct wf_comm *comm, int ndims, const int dims[], const int periods[], int *newrank)
{
    struct wf_grid grid = {ndims, dims, periods};
    int size;
    wf_status status = check_grid(comm, &grid);
    if (!status) status = wf_grid_measure(&grid, comm->local->size, &size);
    if (!status) *newrank = comm->rank < size ? comm->rank : MPI_UNDEFINED;
    return status;
}

/* Finds the grid, for a call that takes a list with an entry for each dimension. */
static wf_status find_grid_for(const struct wf_comm *comm, const int *list, const char *argument,
                               const struct wf_shape **shape)
{
    wf_status status = wf_mpi_find_shape(comm, WF_GRID, shape);
    return status || list || (*shape)->grid.dimensions == 0 ? status : wf_mpi_null(argument);
}

wf_status wf_mpi_cart_sub(struct wf_comm *comm, const int remain_dims[], MPI_Comm *newcomm)
{
    const struct wf_shape *shape;
    struct wf_shaped made = {0};
    wf_status status = find_grid_for(comm, remain_dims, "remain_dims", &shape);
    if (!status) status = wf_grid_slice(comm, &shape->grid, remain_dims, &made);
    return wf_mpi_shaped_deliver(status, &made, comm, NULL, newcomm);
}

wf_status wf_mpi_cart_rank(struct wf_comm *comm, const int coords[], int *rank)
{
    const struct wf_shape *shape;
    wf_status status = find_grid_for(comm, coords, "coords", &shape);
    return status ? status : wf_grid_rank(&shape->grid, coords, rank);
}

wf_status wf_mpi_cart_coords(struct wf_comm *comm, int rank, int maxdims, int coords[])
{
    const struct wf_shape *shape;
    wf_status status = wf_mpi_find_shape(comm, WF_GRID, &shape);
    if (!status) status = wf_mpi_check_rank(comm, rank, "rank");
    if (status) return status;
    if (maxdims < shape->grid.dimensions)
        return wf_fail(WF_ERR_ARG, "maxdims is %d, but there are %d dimensions", maxdims, shape->grid.dimensions);
    wf_grid_coordinates(&shape->grid, rank, coords);
    return WF_OK;
}

wf_status wf_mpi_cart_get(struct wf_comm *comm, int maxdims, int dims[], int periods[], int coords[])
{
    wf_status status = wf_mpi_cart_coords(comm, comm->rank, maxdims, coords);
    if (status) return status;
    const struct wf_grid *grid = &wf_mpi_shape(comm)->grid;
    for (int i = 0; i < grid->dimensions; i++) {
        dims[i] = grid->extents[i];
        periods[i] = grid->periodic[i];
    }
    return WF_OK;
}

wf_status wf_mpi_cartdim_get(struct wf_comm *comm, int *ndims)
{
    const struct wf_shape *shape;
    wf_status status = wf_mpi_find_shape(comm, WF_GRID, &shape);
    if (!status) *ndims = shape->grid.dimensions;
    return status;
}

static int rank_or_proc_null(int rank)
{
    return rank == WF_NOBODY ? MPI_PROC_NULL : rank;
}

wf_status wf_mpi_cart_shift(struct wf_comm *comm, int direction, int disp, int *rank_source, int *rank_dest)
{
    const struct wf_shape *shape;
    wf_status status = wf_mpi_find_shape(comm, WF_GRID, &shape);
    if (status) return status;
    if (direction < 0 || direction >= shape->grid.dimensions)
        return wf_fail(WF_ERR_ARG, "direction is %d, but there are %d dimensions", direction, shape->grid.dimensions);
    *rank_source = rank_or_proc_null(wf_grid_step(&shape->grid, comm->rank, direction, -(int64_t)disp));
    *rank_dest = rank_or_proc_null(wf_grid_step(&shape->grid, comm->rank, direction, disp));
    return WF_OK;
}
