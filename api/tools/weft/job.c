#include "api/tools/weft/job.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/tools/weft/scratch.h"
#include "providers-glue/mpiexec.h"
#include "providers-glue/process.h"
#include "providers-glue/procfs.h"

/* ---- Options ---- */

static error_t take_option(int key, char *value, struct argp_state *state)
{
    struct job_options *options = state->input;
    if (key == 'j')
        options->json = true;
    else if (key != ARGP_KEY_ARG)
        return ARGP_ERR_UNKNOWN;
    else if (options->job)
        argp_error(state, "unexpected argument '%s'", value);
    else
        options->job = value;
    return 0;
}

const struct argp job_argp = {
    .options = (const struct argp_option[]){{.name = "json", .key = 'j', .doc = "print JSON"}, {0}},
    .parser = take_option,
    .doc =
        "\vJOB is an id from 'weft ps', or the pid of mpiexec or of any rank. It may be left out if you have only one "
        "job on this host."};

int64_t parse_seconds(const struct argp_state *state, const char *option, const char *value)
{
    const double longest = 1e6;
    char *end;
    double seconds = strtod(value, &end);
    if (*end || !(seconds > 0 && seconds <= longest))
        argp_error(state, "%s takes seconds, above 0 and up to %.0f, not '%s'", option, longest, value);
    return (int64_t)(seconds * (double)WF_SECOND);
}

/* ---- Finding the job ---- */

/* Under srun or on other hosts, ranks do not descend from their mpiexec, but they all carry its mark. */
static const char *mark_of(const struct wf_seen_job *job)
{
    static const char prefix[] = WF_MPIEXEC_VARIABLE "=";
    const char *mark = "";
    char *variable = NULL;
    size_t room = 0;
    FILE *variables = fopen(phrase("/proc/%d/environ", job->local->pid), "re");
    while (variables && !*mark && getdelim(&variable, &room, '\0', variables) > 0)
        if (strncmp(variable, prefix, strlen(prefix)) == 0) mark = phrase("%s", variable + strlen(prefix));
    if (variables) fclose(variables);
    free(variable);
    return mark;
}

int job_mpiexec(const struct wf_seen_job *job)
{
    char host[HOST_NAME_MAX + 1] = "", *rest;
    gethostname(host, sizeof host - 1);
    long pid = strtol(mark_of(job), &rest, 10);
    return *rest == '@' && strcmp(rest + 1, host) == 0 ? (int)pid : 0;
}

enum { UNRELATED = INT_MAX };

static int parent_of(int pid)
{
    struct wf_task task;
    return wf_task_read(pid, 0, &task) ? task.parent : 0;
}

/* In generations, from a process down to the nearest of the job's ranks. Those mostly have one parent. */
static int distance_to(const struct wf_seen_job *job, long ancestor)
{
    int nearest = UNRELATED;
    for (int i = 0, traced = 0; i < job->local_count; i++) {
        if (job->local[i].pid == ancestor) return 0;
        int pid = parent_of(job->local[i].pid), distance = 1;
        if (pid == traced) continue;
        for (traced = pid; pid > 0 && pid != ancestor; distance++) pid = parent_of(pid);
        if (pid == ancestor) nearest = WF_MIN(nearest, distance);
    }
    return nearest;
}

static int distance_from(const char *word, const struct wf_seen_job *job)
{
    char id[WF_JOB_ID_SIZE], *end;
    if (!word || strcasecmp(word, wf_job_id_text(job->id, id)) == 0) return 0;
    long pid = strtol(word, &end, 10);
    if (*end == '@') return strcmp(word, mark_of(job)) == 0 ? 1 : UNRELATED;
    return *end || pid <= 0 ? UNRELATED : pid == job_mpiexec(job) ? 1 : distance_to(job, pid);
}

static struct wf_task first_rank(const struct wf_seen_job *job)
{
    struct wf_task task = {0};
    wf_task_read(job->local->pid, 0, &task);
    return task;
}

/* Jobs that were spawned have the same mpiexec as the first, which is the one that its pid stands for. */
static bool are_siblings(const struct wf_seen_job *a, const struct wf_seen_job *b)
{
    const char *mark = mark_of(a);
    return *mark && strcmp(mark, mark_of(b)) == 0;
}

static uint64_t choose(const char *word, const struct wf_seen_job *jobs, size_t count)
{
    const struct wf_seen_job *best = NULL;
    int nearest = UNRELATED;
    bool ambiguous = false;
    for (const struct wf_seen_job *job = jobs; job < jobs + count; job++) {
        int distance = distance_from(word, job);
        if (distance < nearest)
            best = job, nearest = distance, ambiguous = false;
        else if (distance > nearest || !best)
            continue;
        else if (!word || !are_siblings(job, best))
            ambiguous = true;
        else if (first_rank(job).age > first_rank(best).age)
            best = job;
    }
    if (!best && word) die("'%s' is not the id or a pid of any job of yours on this host; see 'weft ps'", word);
    if (!best) die("you have no job on this host");
    if (ambiguous && word) die("process %s has started several jobs; name one from 'weft ps'", word);
    if (ambiguous) die("you have %zu jobs on this host; name one from 'weft ps'", count);
    return best->id;
}

struct wf_seen_job *job_find(const char *word)
{
    struct wf_seen_job *jobs;
    size_t count;
    wf_raise_descriptor_limit();
    if (wf_jobs_find(0, &jobs, &count)) die("%s", wf_last_error());
    uint64_t id = choose(word, jobs, count);
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].id == id)
            jobs[0] = jobs[i];
        else
            free(jobs[i].local);
    }
    return jobs;
}

void job_free(struct wf_seen_job *job)
{
    wf_jobs_free(job, 1);
}

bool job_refresh(struct wf_seen_job **job)
{
    struct wf_seen_job *found;
    size_t count;
    if (wf_jobs_find((*job)->id, &found, &count)) die("%s", wf_last_error());
    wf_jobs_free(count ? *job : found, count);
    if (count) *job = found;
    return count > 0;
}

struct wf_reply *job_ask(const struct wf_seen_job *job, struct wf_query query, int64_t patience)
{
    struct wf_reply *replies;
    if (wf_job_ask(job, query, patience, &replies)) die("%s", wf_last_error());
    return replies;
}

/* ---- JSON ---- */

void print_json(json_t *value)
{
    json_dumpf(allocated(value), stdout, JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(value);
}

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string) return string;
    char *plain = allocated(strdup(text));
    for (char *at = plain; *at; at++)
        if (*at & 0x80) *at = '?';
    string = json_string(plain);
    free(plain);
    return allocated(string);
}
