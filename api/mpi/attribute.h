/* The attributes that a program caches on a communicator or datatype.
 *
 * These calls give up the baton while the program's callbacks run. `object` is the handle that those are given. */
#pragma once

#include "api/mpi/error.h"

/* Empty when zeroed. */
struct wf_mpi_attributes {
    struct wf_mpi_attribute *newest;
};

/* For a dup. After a failure `to` holds what was copied so far. */
wf_status wf_mpi_attributes_copy(const struct wf_mpi_attributes *from, intptr_t object, struct wf_mpi_attributes *to);

/* For a free, while the handle is still live. It goes from newest to oldest, and stops if a callback fails. */
wf_status wf_mpi_attributes_delete(struct wf_mpi_attributes *attributes, intptr_t object);

/* Drops them without calling anything. */
void wf_mpi_attributes_discard(struct wf_mpi_attributes *attributes);
