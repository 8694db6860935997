/* Error handlers. */
#pragma once

#include "api/mpi/error.h"

struct wf_mpi_errhandler;

wf_status wf_mpi_find_errhandler(MPI_Errhandler handle, const char *argument, struct wf_mpi_errhandler **errhandler);

/* Fails if the handler was made for another kind of object than WF_MPI_COMM or WF_MPI_SESSION, as given. */
wf_status wf_mpi_errhandler_check(const struct wf_mpi_errhandler *errhandler, enum wf_mpi_kind kind);

/* NULL stands for the handler that objects start with, MPI_ERRORS_ARE_FATAL. */
struct wf_mpi_errhandler *wf_mpi_errhandler_hold(struct wf_mpi_errhandler *errhandler);
void wf_mpi_errhandler_release(struct wf_mpi_errhandler *errhandler);
