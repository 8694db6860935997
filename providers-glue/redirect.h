/* The environment in which a ready-made MPI program loads Weft in place of the MPI that it was linked to. */
#pragma once

#include "providers-glue/status.h"

/* Of glibc's tunables: the bytes kept for the thread-local data of libraries that come after the first thread. */
#define WF_STATIC_TLS_TUNABLE "glibc.rtld.optional_static_tls="

/* Enough for jemalloc and the usual libraries, and still little of a thread's stack. */
enum { WF_STATIC_TLS_BYTES = 4096 };

struct wf_redirect {
    char *variables[4]; /* "NAME=value" for LD_AUDIT and what it calls for, then NULL. */
};

/* Adds to the values that `environment` has, unless they hold the additions already. */
wf_status wf_redirect_settings(char *const *environment, struct wf_redirect *redirect);

/* Also after a failure. */
void wf_redirect_free(struct wf_redirect *redirect);
