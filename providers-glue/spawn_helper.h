/* Spawning without a launcher's help: each job gets an mpiexec of its own, as a child of this process. */
#pragma once

#include "providers-glue/program.h"

/* Runs once, in a thread of its own, when the job has ended. */
typedef void wf_helper_report(uint64_t ticket, const char *how);

/* The programs have directories. That mpiexec hands those for other hosts to srun or prterun. */
wf_status wf_helper_spawn(const struct wf_program *programs, int count, uint64_t ticket, wf_helper_report *report);
