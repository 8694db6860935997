/* For what mpiexec cannot go on without. */
#pragma once

#include "providers-glue/status.h"

/* mpiexec's own exit statuses, as the shell and timeout(1) use them. */
enum { STATUS_USAGE = 2, STATUS_TIMEOUT = 124, STATUS_CANNOT_START = 127, STATUS_SIGNAL_BASE = 128 };

/* Prints wf_last_error(), kills every process that mpiexec has started, and exits with status 1. */
_Noreturn void die(void);
#define fatal(...) (wf_set_last_error(__VA_ARGS__), die())

/* Passes on the result of an allocation, which must have succeeded. */
__attribute__((returns_nonnull)) void *need(void *memory);

/* asprintf, likewise. */
WF_PRINTF(1) char *new_text(const char *format, ...);
