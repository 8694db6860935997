/* Running CRIU. */
#pragma once

#include <sys/types.h>

#include "providers-glue/status.h"

struct criu {
    char **words; /* The command line. */
    int count;
    int log; /* In memory, so that it can tell of a full disk. */
    pid_t pid;
};

/* Finds the program, and checks that this user may use it. `action` is "dump" or "restore". */
wf_status criu_prepare(struct criu *criu, const char *action, int images);
void criu_free(struct criu *criu);

WF_PRINTF(2) void criu_add(struct criu *criu, const char *format, ...);

/* Has the restored job get `descriptor` in place of the file that CRIU knows by this name or path. */
void criu_substitute(struct criu *criu, const char *name, int descriptor);

/* In a new process. */
_Noreturn void criu_become(const struct criu *criu, int input);

/* Waits for criu->pid, and finds the cause of a failure in the log. WF_ERR_PORT means that an address was in use. */
wf_status criu_wait(const struct criu *criu);
