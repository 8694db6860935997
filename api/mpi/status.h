/* MPI_Status. Its first two private words hold 63 bits of byte count, and whether the request was cancelled. */
#pragma once

#include <mpi.h>

#include "engine/request.h"

static inline size_t wf_mpi_status_bytes(const MPI_Status *status)
{
    return (uint64_t)((uint32_t)status->MPI_internal[1] >> 1) << 32 | (uint32_t)status->MPI_internal[0];
}

static inline bool wf_mpi_status_is_cancelled(const MPI_Status *status)
{
    return status->MPI_internal[1] & 1;
}

static inline void wf_mpi_status_store(MPI_Status *status, size_t bytes, bool cancelled)
{
    status->MPI_internal[0] = (int)(uint32_t)bytes;
    status->MPI_internal[1] = (int)((uint32_t)((uint64_t)bytes >> 32) << 1 | cancelled);
}

/* The rest accept MPI_STATUS_IGNORE. */

/* Leaves MPI_ERROR alone, as the standard asks of calls that complete one request. */
static inline void wf_mpi_status_fill(MPI_Status *status, const struct wf_outcome *outcome)
{
    if (status == MPI_STATUS_IGNORE) return;
    status->MPI_SOURCE = outcome->source;
    status->MPI_TAG = outcome->tag;
    wf_mpi_status_store(status, outcome->bytes, outcome->cancelled);
}

/* Of a receive from MPI_PROC_NULL. */
static inline void wf_mpi_status_fill_proc_null(MPI_Status *status)
{
    wf_mpi_status_fill(status, &(struct wf_outcome){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG});
}

/* Of a null or inactive request. */
static inline void wf_mpi_status_fill_empty(MPI_Status *status)
{
    wf_mpi_status_fill(status, &(struct wf_outcome){.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG});
    if (status != MPI_STATUS_IGNORE) status->MPI_ERROR = MPI_SUCCESS;
}
