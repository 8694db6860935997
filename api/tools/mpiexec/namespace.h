/* A job as the PMIx server knows it. */
#pragma once

#include "api/tools/mpiexec/job.h"

/* MPI_UNIVERSE_SIZE for all jobs that are no larger. 0 stands for the number of CPUs. */
void namespace_set_universe(int size);

/* `running` counts the ranks of all jobs, this one included. */
wf_status namespace_register(const struct job *job, int running);
void namespace_deregister(const struct job *job);

/* The variables that the rank needs to connect. The caller frees them and their list. */
wf_status namespace_variables(const struct job *job, int rank, char ***variables);
