/* What the commands that pause a job share. */
#pragma once

#include "api/tools/weft/job.h"

struct pause_options {
    struct job_options job;
    int64_t patience;
};

/* A child parser whose input is a struct pause_options: --timeout, and all of job_argp. */
extern const struct argp pause_argp;
