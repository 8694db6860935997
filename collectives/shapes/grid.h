/* Cartesian grids. Ranks run through them with the last coordinate changing fastest. Making one sends nothing. */
#pragma once

#include "collectives/shapes/shape.h"

/* Counts the grid's points. Fails with WF_ERR_ARG if there are more than `ranks`. Its extents are positive. */
wf_status wf_grid_measure(const struct wf_grid *grid, int ranks, int *size);

wf_status wf_grid_create(struct wf_comm *parent, const struct wf_grid *grid, struct wf_shaped *made);

/* Cuts a communicator's grid into grids of the dimensions that are kept. If none is, only rank 0 gets one. */
wf_status wf_grid_slice(struct wf_comm *parent, const struct wf_grid *grid, const int *kept, struct wf_shaped *made);

void wf_grid_coordinates(const struct wf_grid *grid, int rank, int *coordinates);

/* Fails with WF_ERR_ARG outside a dimension that is not periodic. */
wf_status wf_grid_rank(const struct wf_grid *grid, const int *coordinates, int *rank);

/* The rank so many steps along a dimension, or WF_NOBODY past its edge. */
int wf_grid_step(const struct wf_grid *grid, int rank, int dimension, int64_t steps);
