/* Who starts the job on the command line, and on which hosts. */
#pragma once

#include "api/tools/mpiexec/hosts.h"
#include "api/tools/mpiexec/options.h"

struct layout {
    enum { BY_MPIEXEC, BY_SRUN, BY_PRTERUN } starter;
    struct wf_program_files launcher; /* Unless it is mpiexec. */
    int size, slots;
    struct host **hosts; /* Of each rank, or NULL if none were named. */
};

/* Also gives a count to the programs that have none. Fails with WF_ERR_SPAWN if a launcher is missing. */
wf_status layout_plan(struct options *options, struct layout *layout);
