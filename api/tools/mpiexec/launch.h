/* Starts the processes of a job. */
#pragma once

#include "api/tools/mpiexec/job.h"

#include <signal.h>

/* Notes what ranks are to inherit, before mpiexec changes it for itself. `extra` are variables for all of them. */
void launch_prepare(const sigset_t *signal_mask, char *const *extra);

/* The threads that a rank of `program` is expected to keep busy. */
int launch_expected_threads(const struct wf_program *program);

wf_status launch_check_room(int ranks);

/* Returns when every rank has become its program. After a failure, those that did start are in `job`. */
wf_status launch_ranks(struct job *job, const struct wf_program *programs, const struct wf_program_files *files,
                       int count);
