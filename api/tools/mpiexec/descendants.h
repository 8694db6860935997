/* The processes below this one. Ranks stay in mpiexec's process group, so that the terminal and the shell's job control
 * reach them directly; what they start is therefore found by its ancestry. */
#pragma once

#include "providers-glue/base.h"

#include <sys/types.h>

/* From now on, orphans below this process become its children. */
void descendants_adopt(void);

/* Signals each of `roots` (but this process and 0) and all below them, parents first. Returns how many it reached. */
size_t descendants_signal(const pid_t *roots, size_t count, int signal);

bool descendants_exist(void);

/* Like waitpid() with WNOHANG, and removes the files that a provider leaves of a dead process. */
pid_t descendants_reap(pid_t which, int *wait_status);

/* Kills and reaps them all, if descendants_adopt() was called. */
void descendants_kill(void);
