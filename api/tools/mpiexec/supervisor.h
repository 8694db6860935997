/* The process that runs the jobs: it starts them, waits for what happens, and leaves nothing behind. */
#pragma once

#include "api/tools/mpiexec/options.h"

#include <signal.h>

/* What the supervisor gets when the guard, its parent, has died. */
#define SIGNAL_GUARD_DIED SIGRTMIN

/* `signals` are blocked already, and `original_mask` is what ranks are to start with. Returns the exit status. */
int supervise(const struct options *options, const sigset_t *signals, const sigset_t *original_mask);
