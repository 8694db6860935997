/* Has srun or prterun start a job. mpiexec stays as their parent, for its timeout and for a parent that spawns. */
#pragma once

#include "api/tools/mpiexec/layout.h"

#include <signal.h>

/* `signals` are blocked. Returns the exit status. */
int hand_over(const struct options *options, const struct layout *layout, const sigset_t *signals,
              const sigset_t *original_mask);
