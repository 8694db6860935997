/* What the commands that work on a running job share. On a failure these calls die(). */
#pragma once

#include <argp.h>
#include <jansson.h>

#include "api/tools/weft/commands.h"
#include "engine/inspect/ask.h"

struct job_options {
    const char *job; /* NULL if it was left out. */
    bool json;
};

/* A child parser whose input is a struct job_options: --json, and the first argument that the parent leaves as JOB. */
extern const struct argp job_argp;

/* An option's value, as nanoseconds. */
int64_t parse_seconds(const struct argp_state *state, const char *option, const char *value);

/* The job that JOB names: an id, or the pid of a rank or of what started one. With NULL, the only job. */
struct wf_seen_job *job_find(const char *word);
void job_free(struct wf_seen_job *job);

/* The pid of the mpiexec that started it, or 0 if that is not on this host. */
int job_mpiexec(const struct wf_seen_job *job);

/* Looks again for ranks that had not initialised. False if the job has ended. */
bool job_refresh(struct wf_seen_job **job);

/* As wf_job_ask(). */
struct wf_reply *job_ask(const struct wf_seen_job *job, struct wf_query query, int64_t patience);

/* Prints a value on one line and frees it. */
void print_json(json_t *value);

/* Takes any bytes: those that are not UTF-8 become question marks. */
json_t *json_text(const char *text);
