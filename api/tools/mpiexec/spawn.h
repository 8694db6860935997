/* Starts jobs for ranks, and for a parent process that has no launcher. providers-glue/mpiexec.h has the protocol. */
#pragma once

#include "api/tools/mpiexec/job.h"
#include "api/tools/mpiexec/options.h"

/* The arguments of PMIx_Spawn, which last until `done` is called. */
struct spawn_request {
    const pmix_info_t *info;
    size_t info_count;
    const pmix_app_t *apps;
    size_t app_count;
    pmix_spawn_cbfunc_t done;
    void *context;
};

/* `job` is the one that `from` belongs to, or NULL if that has ended. */
void spawn_for_rank(struct job *job, const pmix_proc_t *from, const struct spawn_request *request);

void spawn_read_parent(struct options *options);
wf_status spawn_for_parent(const struct options *options);

/* First why the job could not be started, or "" if it was, and later how it ended. */
void spawn_tell_parent(const char *text);
