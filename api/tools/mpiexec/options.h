/* The command line. */
#pragma once

#include "api/tools/mpiexec/placement.h"
#include "providers-glue/program.h"

enum { MOST_RANKS = 65535 }; /* PMIx numbers a host's ranks in 16 bits. */

struct options {
    struct wf_program *programs;
    int program_count;
    char **environment; /* For every program. */
    struct policy policy;
    double timeout;    /* Seconds, or 0. */
    int universe_size; /* Or 0. */
    bool tag_output;
};

/* Exits after a mistake, --help or --version. The options point into `words`, which they change. */
void options_parse(int count, char **words, struct options *options);
