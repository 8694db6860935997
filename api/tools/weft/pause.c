/* weft pause and weft resume. */
#include "api/tools/weft/pause.h"

#include <stdlib.h>

#include "engine/inspect/pausing.h"

#define USUAL_PATIENCE (10 * WF_SECOND)

static error_t take_option(int key, char *value, struct argp_state *state)
{
    struct pause_options *options = state->input;
    if (key == ARGP_KEY_INIT) {
        options->patience = USUAL_PATIENCE;
        state->child_inputs[0] = &options->job;
        return 0;
    }
    if (key != 't') return ARGP_ERR_UNKNOWN;
    options->patience = parse_seconds(state, "--timeout", value);
    return 0;
}

const struct argp pause_argp = {
    .options =
        (const struct argp_option[]){
            {.name = "timeout", .key = 't', .arg = "SECONDS", .doc = "how long to wait for the ranks (default 10)"},
            {0}},
    .parser = take_option,
    .children = (const struct argp_child[]){{.argp = &job_argp}, {0}},
};

static struct wf_seen_job *parse(int count, char **words, const char *purpose, struct pause_options *options)
{
    const struct argp_child children[] = {{.argp = &pause_argp}, {0}};
    argp_parse(&(struct argp){.args_doc = "[JOB]", .doc = purpose, .children = children}, count, words, 0, NULL,
               options);
    return job_find(options->job.job);
}

static int report(struct wf_seen_job *job, bool json, const char *state, bool changed, int64_t start)
{
    char id[WF_JOB_ID_SIZE];
    double seconds = (double)(wf_now() - start) / (double)WF_SECOND;
    wf_job_id_text(job->id, id);
    if (json)
        print_json(json_pack("{ss si ss sb sf}", "job", id, "ranks", job->size, "state", state, "changed", changed,
                             "seconds", seconds));
    else if (changed)
        printf("%s is %s, after %.1f ms\n", id, state, seconds * 1000);
    else
        printf("%s was %s already\n", id, state);
    job_free(job);
    return EXIT_SUCCESS;
}

int command_pause(int count, char **words)
{
    struct pause_options options = {0};
    struct wf_pause_answer answer;
    struct wf_seen_job *job = parse(count, words,
                                    "Brings every link of a job to rest, and closes its endpoints and registrations. "
                                    "Its messages wait for 'weft resume'.",
                                    &options);
    int64_t start = wf_now();
    if (wf_job_pause(job, 0, options.patience, &answer)) die("the job is not paused: %s", wf_last_error());
    return report(job, options.job.json, "paused", !answer.was_paused, start);
}

int command_resume(int count, char **words)
{
    struct pause_options options = {0};
    bool was_paused;
    struct wf_seen_job *job = parse(count, words, "Gives a paused job new endpoints, and lets it carry on.", &options);
    int64_t start = wf_now();
    if (wf_job_resume(job, options.patience, &was_paused)) die("%s", wf_last_error());
    return report(job, options.job.json, "running", was_paused, start);
}
