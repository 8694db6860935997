/* Starting another job. These calls are thread-safe, and are made after wf_launcher_join() and without the baton. */
#pragma once

#include "providers-glue/program.h"

struct wf_spawned;

/* Runs at most once, in any thread, perhaps before wf_spawn() has returned, when the job has ended, well or badly.
 * `how` is a sentence such as "rank 0 (worker) exited with status 3". It must not call into this file. */
typedef void wf_job_ended(void *context, const char *how);

/* Returns once the programs are running as one job, ranked in order. Each has `variable` ("NAME=value") in its
 * environment. On failure, which is WF_ERR_SPAWN unless memory ran out, `ended` never runs. */
wf_status wf_spawn(const struct wf_program *programs, int count, const char *variable, wf_job_ended *ended,
                   void *context, struct wf_spawned **job);

bool wf_spawn_may_leave_host(const struct wf_program *programs, int count);

/* Frees the handle; the job goes on. Once this returns, `ended` is not running and will not run. */
void wf_spawn_forget(struct wf_spawned *job);

/* Holds the port at which a spawned job finds its parent. */
#define WF_PARENT_VARIABLE "_WEFT_PARENT"

/* The value that the spawner of this job gave the variable. NULL if the job was not spawned, even if the variable is
 * set: a program that a spawned rank starts by other means inherits it. */
const char *wf_spawn_variable(const char *name);
