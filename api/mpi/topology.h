/* A communicator's virtual topology. */
#pragma once

#include "api/mpi/objects.h"
#include "collectives/shapes/shape.h"

/* NULL if it has none. */
static inline struct wf_shape *wf_mpi_shape(const struct wf_comm *comm)
{
    return wf_mpi_state(comm)->topology;
}

/* Takes over the reference. */
void wf_mpi_set_shape(struct wf_comm *comm, struct wf_shape *shape);

/* This process's neighbours, which last as long as the communicator. Fails with MPI_ERR_TOPOLOGY if it has no
 * topology. */
wf_status wf_mpi_neighbours(const struct wf_comm *comm, const struct wf_neighbours **neighbours);

/* Fails with MPI_ERR_TOPOLOGY unless the communicator has a topology of this kind. */
wf_status wf_mpi_find_shape(const struct wf_comm *comm, enum wf_shape_kind kind, const struct wf_shape **shape);

/* Like wf_mpi_comm_deliver_child(). */
wf_status wf_mpi_shaped_deliver(wf_status status, const struct wf_shaped *made, const struct wf_comm *parent,
                                struct wf_mpi_info *hints, MPI_Comm *handle);
