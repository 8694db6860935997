/* mpiexec's options, in the terms of srun and prterun. */
#pragma once

#include "api/tools/mpiexec/layout.h"
#include "api/tools/mpiexec/words.h"

/* The command line. It also prepares this process's environment and descriptors, for the launcher to inherit. */
char **launcher_command(const struct options *options, const struct layout *layout);
