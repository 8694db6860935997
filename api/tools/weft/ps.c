/* weft ps */
#include <string.h>

#include "api/tools/weft/look.h"
#include "providers-glue/process.h"
#include "providers-glue/procfs.h"

#define PATIENCE WF_SECOND

struct line {
    const struct wf_seen_job *job;
    char id[WF_JOB_ID_SIZE];
    int launcher;
    int64_t age;
    const char *state;
    struct wf_reply *replies;
};

static error_t take_option(int key, char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_ARG) argp_error(state, "unexpected argument '%s'", value);
    *(bool *)state->input |= key == 'j';
    return key == 'j' ? 0 : ARGP_ERR_UNKNOWN;
}

static const struct argp parser = {
    .options = (const struct argp_option[]){{.name = "json", .key = 'j', .doc = "print JSON"}, {0}},
    .parser = take_option,
    .doc = "Lists your jobs that have ranks on this host, oldest first.",
};

static const char *state_text(const struct wf_seen_job *job, const struct wf_reply *replies)
{
    rank_list silent = {0};
    bool paused = false;
    for (int i = 0; i < job->local_count; i++) {
        int rank = job->local[i].name.rank;
        if (replies[rank].kind == WF_REPLY_SILENT) APPEND(silent, rank);
        paused |= replies[rank].kind == WF_REPLY_ANSWERED && *replies[rank].body;
    }
    return silent.count ? ranks_that(silent, "does not answer", "do not answer") : paused ? "paused" : "running";
}

static struct line describe(const struct wf_seen_job *job)
{
    struct wf_task first = {0};
    wf_task_read(job->local->pid, 0, &first);
    struct line line = {.job = job, .launcher = job_mpiexec(job), .age = first.age};
    wf_job_id_text(job->id, line.id);
    line.replies = job_ask(job, (struct wf_query){.topic = WF_TOPIC_PING, .this_host_only = true}, PATIENCE);
    line.state = state_text(job, line.replies);
    return line;
}

static const char *command_text(int pid)
{
    char words[256];
    size_t length = wf_proc_read(words, sizeof words, "/proc/%d/cmdline", pid);
    for (size_t i = 0; i + 1 < length; i++)
        if (!words[i]) words[i] = ' ';
    return phrase("%s", words);
}

static json_t *line_json(const struct line *line)
{
    const struct wf_seen_job *job = line->job;
    json_t *here = json_array();
    for (int i = 0; i < job->local_count; i++)
        json_array_append_new(here, rank_json(job->local[i].name.rank, &line->replies[job->local[i].name.rank]));
    return json_pack("{ss si so sf ss so so}", "job", line->id, "size", job->size, "mpiexec",
                     line->launcher ? json_integer(line->launcher) : json_null(), "seconds", in_seconds(line->age),
                     "state", line->state, "command", json_text(command_text(job->local->pid)), "ranks", here);
}

static void print_lines(const struct line *lines, size_t count)
{
    int width = (int)strlen("STATE");
    for (size_t i = 0; i < count; i++) width = WF_MAX(width, (int)strlen(lines[i].state));
    printf("%-9s  %7s  %5s  %4s  %7s  %-*s  %s\n", "JOB", "MPIEXEC", "RANKS", "HERE", "AGE", width, "STATE", "COMMAND");
    for (const struct line *line = lines; line < lines + count; line++)
        printf("%-9s  %7s  %5d  %4d  %7s  %-*s  %s\n", line->id, line->launcher ? phrase("%d", line->launcher) : "-",
               line->job->size, line->job->local_count, duration_text(line->age), width, line->state,
               printable(command_text(line->job->local->pid)));
}

static int compare_lines(const void *a, const void *b)
{
    return ORDER(((const struct line *)b)->age, ((const struct line *)a)->age);
}

int command_ps(int count, char **words)
{
    struct wf_seen_job *jobs;
    size_t job_count;
    bool json = false;
    argp_parse(&parser, count, words, 0, NULL, &json);
    wf_raise_descriptor_limit();
    if (wf_jobs_find(0, &jobs, &job_count)) die("%s", wf_last_error());
    LIST(struct line) lines = {0};
    for (size_t i = 0; i < job_count; i++) APPEND(lines, describe(&jobs[i]));
    SORT(lines, compare_lines);
    if (json) {
        json_t *all = json_array();
        EACH (line, lines) json_array_append_new(all, line_json(line));
        print_json(all);
    } else {
        print_lines(lines.at, lines.count);
    }
    EACH (line, lines) wf_replies_free(line->replies, line->job->size);
    wf_jobs_free(jobs, job_count);
    return EXIT_SUCCESS;
}
