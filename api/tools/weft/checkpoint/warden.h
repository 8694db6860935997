/* The warden is the first process of a restarted job's own namespace, in which the job can have its old pids again. It
 * has CRIU restore the job, passes signals to it, and exits with its status. Its death ends the job. */
#pragma once

#include <signal.h>

#include "api/tools/weft/checkpoint/folder.h"
#include "api/tools/weft/checkpoint/streams.h"

struct revival {
    const struct folder *folder;
    struct criu *criu;
    struct stand_in *stand_ins;
    const sigset_t *signals; /* Blocked, and to be passed on. */
    bool own_network;
};

/* Returns once the job runs, or has failed to. */
wf_status warden_start(const struct revival *revival, pid_t *warden);

/* As a shell would give it. */
int exit_status_of(int wait_status);
