/* What srun or prterun starts for each rank is mpiexec again, which sets up one process and becomes the program. So the
 * options for programs and for binding mean the same under all launchers. */
#pragma once

#include "api/tools/mpiexec/layout.h"

#define REMOTE_RANK_OPTION "--as-rank"

/* Adds that command. The programs' variables go into this process's environment, under names of their own. */
void remote_rank_command(struct words *command, const struct options *options, const struct layout *layout);

/* Takes that command, from REMOTE_RANK_OPTION on. */
_Noreturn void remote_rank_run(int count, char **words);
