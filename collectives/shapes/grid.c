#include "collectives/shapes/grid.h"

wf_status wf_grid_measure(const struct wf_grid *grid, int ranks, int *size)
{
    int64_t points = 1;
    for (int i = 0; i < grid->dimensions; i++) {
        points *= grid->extents[i];
        if (points > ranks)
            return wf_fail(WF_ERR_ARG, "the grid has at least %lld points, but the communicator has %d ranks",
                           (long long)points, ranks);
    }
    *size = (int)points;
    return WF_OK;
}

static int wrap(int64_t coordinate, int extent)
{
    return (int)((coordinate % extent + extent) % extent);
}

/* `stride` is the difference in rank between neighbours in this dimension. */
static int step(const struct wf_grid *grid, int rank, int dimension, int stride, int64_t steps)
{
    int extent = grid->extents[dimension], from = rank / stride % extent, to = wrap(from + steps, extent);
    return to == from + steps || grid->periodic[dimension] ? rank + (to - from) * stride : WF_NOBODY;
}

int wf_grid_step(const struct wf_grid *grid, int rank, int dimension, int64_t steps)
{
    int stride = 1;
    for (int i = dimension + 1; i < grid->dimensions; i++) stride *= grid->extents[i];
    return step(grid, rank, dimension, stride, steps);
}

void wf_grid_coordinates(const struct wf_grid *grid, int rank, int *coordinates)
{
    for (int i = grid->dimensions - 1; i >= 0; rank /= grid->extents[i--]) coordinates[i] = rank % grid->extents[i];
}

wf_status wf_grid_rank(const struct wf_grid *grid, const int *coordinates, int *rank)
{
    int found = 0;
    for (int i = 0; i < grid->dimensions; i++) {
        int extent = grid->extents[i], wrapped = wrap(coordinates[i], extent);
        if (wrapped != coordinates[i] && !grid->periodic[i])
            return wf_fail(WF_ERR_ARG, "coordinate %d is %d, but that dimension has %d points and is not periodic", i,
                           coordinates[i], extent);
        found = found * extent + wrapped;
    }
    *rank = found;
    return WF_OK;
}

static void find_neighbours(struct wf_shape *shape, int rank)
{
    const struct wf_grid *grid = &shape->grid;
    int count = 2 * grid->dimensions, *ranks = wf_shape_store(shape, NULL, count);
    for (int i = grid->dimensions - 1, stride = 1; i >= 0; stride *= grid->extents[i--]) {
        ranks[2 * i] = step(grid, rank, i, stride, -1);
        ranks[2 * i + 1] = step(grid, rank, i, stride, 1);
    }
    shape->neighbours = (struct wf_neighbours){ranks, ranks, count, count, .cartesian = true};
}

/* The shape, for the process at `rank` of the grid, of the slice that holds it. `kept` is NULL to keep all. */
static struct wf_shape *make_shape(const struct wf_grid *grid, const int *kept, int rank)
{
    struct wf_shape *shape = wf_shape_new(WF_GRID, 4 * (size_t)grid->dimensions);
    if (!shape) return NULL;
    int *extents = wf_shape_store(shape, NULL, grid->dimensions);
    int *periodic = wf_shape_store(shape, NULL, grid->dimensions);
    int count = 0, rank_in_slice = 0;
    wf_grid_coordinates(grid, rank, extents); /* Each is read before it is overwritten. */
    for (int i = 0; i < grid->dimensions; i++) {
        if (kept && !kept[i]) continue;
        rank_in_slice = rank_in_slice * grid->extents[i] + extents[i];
        extents[count] = grid->extents[i];
        periodic[count++] = grid->periodic[i] != 0;
    }
    shape->grid = (struct wf_grid){count, extents, periodic};
    find_neighbours(shape, rank_in_slice);
    return shape;
}

wf_status wf_grid_create(struct wf_comm *parent, const struct wf_grid *grid, struct wf_shaped *made)
{
    int size;
    wf_status status = wf_grid_measure(grid, parent->local->size, &size);
    if (status) return status;
    return wf_shape_lay(parent, size, parent->rank < size ? make_shape(grid, NULL, parent->rank) : NULL, made);
}

/* The grid's rank for a point of the slice that holds `rank`. */
static int rank_of_point(const struct wf_grid *grid, const int *kept, int rank, int point)
{
    for (int i = grid->dimensions - 1, stride = 1; i >= 0; stride *= grid->extents[i--]) {
        if (!kept[i]) continue;
        rank += (point % grid->extents[i] - rank / stride % grid->extents[i]) * stride;
        point /= grid->extents[i];
    }
    return rank;
}

wf_status wf_grid_slice(struct wf_comm *parent, const struct wf_grid *grid, const int *kept, struct wf_shaped *made)
{
    int size = 1, dimensions = 0;
    for (int i = 0; i < grid->dimensions; i++) {
        if (!kept[i]) continue;
        size *= grid->extents[i];
        dimensions++;
    }
    if (dimensions == 0) return wf_grid_create(parent, &(struct wf_grid){0}, made);

    struct wf_group_builder builder = {0};
    for (int point = 0; point < size; point++)
        wf_group_add(&builder, wf_group_member(parent->local, rank_of_point(grid, kept, parent->rank, point)));
    return wf_shape_lay_on(parent, &builder, make_shape(grid, kept, parent->rank), made);
}
