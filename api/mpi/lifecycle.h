/* Whether MPI is initialised, and what happens when that ends. */
#pragma once

#include <stdatomic.h>

#include "providers-glue/status.h"

/* Live sessions, and one more between MPI_Init and MPI_Finalize. */
extern atomic_int wf_mpi_users;

static inline bool wf_mpi_is_open(void)
{
    return atomic_load_explicit(&wf_mpi_users, memory_order_acquire) > 0;
}

/* Whether MPI_Finalize has returned. */
bool wf_mpi_is_finalized(void);

/* The name of a thread level, or NULL if it is none; and the same name for equal text. */
const char *wf_mpi_thread_level_name(int level);
const char *wf_mpi_thread_level_named(const char *text);

struct wf_mpi_session;

/* `run` is called with the baton by each MPI_Session_finalize, and with NULL by MPI_Finalize once the attributes of
 * MPI_COMM_SELF are deleted. Communication still works then. */
struct wf_mpi_finalizer {
    wf_status (*run)(struct wf_mpi_session *session);
    struct wf_mpi_finalizer *next;
};

/* `finalizer` is static, and adding it again does nothing. The last one added runs first. */
void wf_mpi_at_finalize(struct wf_mpi_finalizer *finalizer);

/* Runs them all, and gives the last failure. */
wf_status wf_mpi_run_finalizers(struct wf_mpi_session *session);
