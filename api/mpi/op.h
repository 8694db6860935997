/* Reduction operations behind their handles. */
#pragma once

#include "api/mpi/datatype.h"
#include "collectives/reduction.h"

/* Neither of these needs the baton. */
wf_status wf_mpi_find_op(MPI_Op handle, struct wf_op **op);

/* Checks the arguments `op` and `datatype`, and that the one is defined on the other. */
wf_status wf_mpi_find_reduction(MPI_Op op, MPI_Datatype datatype, struct wf_reduction *reduction);
