/* What the commands that look into a job share. */
#pragma once

#include "api/tools/weft/job.h"
#include "api/tools/weft/wording.h"

struct look_options {
    struct job_options job;
    int64_t patience;
};

/* A child parser whose input is a struct look_options: job_argp, and --timeout. */
extern const struct argp look_argp;

/* The name of the program of its first rank on this host. */
const char *job_program(const struct wf_seen_job *job);

/* A line that says which job it is. */
const char *job_title(const struct wf_seen_job *job);

/* As wf_reply_excuse(), and says so if a process on this host is stopped. */
const char *excuse_text(const struct wf_reply *reply);

/* An object with the rank, its host and pid, whether it has answered, and if not, why. */
json_t *rank_json(int rank, const struct wf_reply *reply);

void sleep_for(int64_t nanoseconds);
