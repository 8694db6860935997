/* The command line. */
#pragma once

#include "api/tools/mpiexec/placement.h"
#include "api/tools/mpiexec/words.h"
#include "providers-glue/program.h"

enum {
    MOST_RANKS = 65535, /* PMIx numbers a host's ranks in 16 bits. */
    MOST_CLUSTER_RANKS = 1 << 24,
};

struct options {
    struct wf_program *programs; /* A count of 0 was not given. */
    int program_count;
    char **environment; /* For every program. */
    struct policy policy;
    double timeout;    /* Seconds, or 0. */
    int universe_size; /* Or 0. */
    bool tag_output;
    const char *report; /* Or NULL. */

    const char *host_file;
    int ranks_per_host; /* Or 0. */
    bool by_host;       /* Ranks go to the hosts in turn. */

    bool for_parent; /* The job is spawned by this process's parent, */
    bool as_step;    /* which is a rank under Slurm. */

    /* Options to be repeated when the job is handed over. */
    struct words placement, for_prterun;
};

/* Exits after a mistake, --help or --version. The options point into `words`, which they change. */
void options_parse(int count, char **words, struct options *options);
