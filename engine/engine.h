/* Starting and stopping the process's one engine. These calls are made without the baton. */
#pragma once

#include "engine/comm.h"
#include "providers-glue/launcher.h"

enum wf_user {
    WF_WHOLE_JOB, /* All ranks open and close together, as in MPI_Init. */
    WF_SESSION,   /* Each opens and closes when it likes. The engine then stays up until the process exits. */
};

struct wf_engine {
    struct wf_job job;
    struct wf_group *world, *self; /* Valid while the engine is open. */
};

extern struct wf_engine wf_engine;

static inline bool wf_job_spans_hosts(void)
{
    return wf_engine.job.local_size < wf_engine.job.size;
}

/* Counted: the first open starts the engine. A close first delivers all that has been sent. */
wf_status wf_engine_open(enum wf_user user);
wf_status wf_engine_close(enum wf_user user);

/* With the baton, which it passes on: wf_launcher_fence(), while messages still move. */
wf_status wf_engine_fence(bool collect);

/* Ends something that would otherwise outlast the engine. `run` is called once, with the baton, while messages can
 * still be sent. */
struct wf_closer {
    void (*run)(void);
    struct wf_closer *next;
    bool added;
};

/* With the baton. `closer` is static, and adding it again does nothing until it has run. */
void wf_engine_at_stop(struct wf_closer *closer);
