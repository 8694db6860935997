#include "api/tools/weft/look.h"

#include <errno.h>
#include <string.h>

#include "providers-glue/process.h"
#include "providers-glue/procfs.h"

#define USUAL_PATIENCE (2 * WF_SECOND)

static error_t take_option(int key, char *value, struct argp_state *state)
{
    struct look_options *options = state->input;
    if (key == ARGP_KEY_INIT) {
        options->patience = USUAL_PATIENCE;
        state->child_inputs[0] = &options->job;
    }
    if (key != 't') return ARGP_ERR_UNKNOWN;
    options->patience = parse_seconds(state, "--timeout", value);
    return 0;
}

const struct argp look_argp = {
    .options =
        (const struct argp_option[]){
            {.name = "timeout", .key = 't', .arg = "SECONDS", .doc = "how long a rank has to answer (default 2)"}, {0}},
    .parser = take_option,
    .children = (const struct argp_child[]){{.argp = &job_argp}, {0}},
};

const char *job_program(const struct wf_seen_job *job)
{
    char command[PATH_MAX];
    return wf_proc_read(command, sizeof command, "/proc/%d/cmdline", job->local->pid) ? phrase("%s", basename(command))
                                                                                      : "?";
}

const char *job_title(const struct wf_seen_job *job)
{
    char id[WF_JOB_ID_SIZE];
    return phrase("job %s: %s, %d rank%s", wf_job_id_text(job->id, id), printable(job_program(job)), job->size,
                  job->size == 1 ? "" : "s");
}

const char *excuse_text(const struct wf_reply *reply)
{
    char text[WF_ERROR_TEXT_SIZE];
    struct wf_task task = {0};
    if (reply->kind == WF_REPLY_SILENT && !reply->remote) wf_task_read(reply->pid, 0, &task);
    return phrase("%s%s", wf_reply_excuse(reply, text),
                  task.state == 'T'   ? ": it is stopped"
                  : task.state == 't' ? ": a debugger has stopped it"
                                      : "");
}

json_t *rank_json(int rank, const struct wf_reply *reply)
{
    bool answered = reply->kind == WF_REPLY_ANSWERED;
    return json_pack("{si so so sb so*}", "rank", rank, "host", *reply->host ? json_text(reply->host) : json_null(),
                     "pid", reply->pid ? json_integer(reply->pid) : json_null(), "answered", answered, "excuse",
                     answered ? NULL : json_text(excuse_text(reply)));
}

void sleep_for(int64_t nanoseconds)
{
    struct timespec left = wf_timespec(WF_MAX(nanoseconds, 0));
    while (nanosleep(&left, &left) && errno == EINTR) continue;
}
