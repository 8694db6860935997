/* All that the implementation of an MPI call starts from. docs/contributing.md has the conventions. */
#pragma once

#include <limits.h>

#include "api/mpi/check.h"
#include "api/mpi/lifecycle.h"
#include "api/mpi/objects.h"
#include "api/mpi/status.h"
#include "collectives/counts.h"
#include "engine/baton.h"
#include "engine/inspect/waits.h"

/* Which of a collective's three calls was made. */
struct wf_mpi_form {
    MPI_Request *request; /* NULL for the blocking one. */
    bool persistent;
    struct wf_mpi_info *info; /* The persistent one's hints, or NULL. */
};

static inline int wf_mpi_narrow(MPI_Count count)
{
    return count < INT_MIN || count > INT_MAX ? MPI_UNDEFINED : (int)count;
}

#include "mpi-implementations.h"
