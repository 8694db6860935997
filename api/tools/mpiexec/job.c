#include "api/tools/mpiexec/job.h"

#include "api/tools/mpiexec/descendants.h"
#include "api/tools/mpiexec/fatal.h"
#include "api/tools/mpiexec/inspection.h"
#include "api/tools/mpiexec/launch.h"
#include "api/tools/mpiexec/namespace.h"
#include "api/tools/mpiexec/options.h"
#include "api/tools/mpiexec/output.h"
#include "api/tools/mpiexec/sink.h"
#include "providers-glue/hash.h"
#include "providers-glue/launcher.h"
#include "providers-glue/procfs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <sys/wait.h>

#define TERM_GRACE (500 * WF_MS)

/* A rank's peers can see its death, and abort, before the kernel reports it here. */
#define SUSPICION_TIME (100 * WF_MS)
#define LONGEST_DEATH (10 * WF_SECOND) /* Giving back much memory, or memory that a device has pinned, is slow. */

static struct {
    struct wf_list all;
    struct policy policy;
    int spawned;
    int failure_status;
} jobs = {.all = WF_LIST_EMPTY(jobs.all), .failure_status = -1};

static struct job *job_at(struct wf_list *node)
{
    return WF_CONTAINER(node, struct job, link);
}

/* ---- Ending ---- */

static void tell_requester(struct job *job, const char *how)
{
    if (job->requester.tell) job->requester.tell(job->requester.context, how);
    job->requester.tell = NULL;
}

static void record_failure(int status)
{
    if (jobs.failure_status < 0) jobs.failure_status = status;
}

static void end_job(struct job *job, int signal, int64_t grace)
{
    if (job->ending) return;
    job->ending = true;
    if (signal && job->number == 0 && job->has_joined) inspection_save_report(jobs.failure_status == STATUS_TIMEOUT);
    job->deadline = wf_now() + grace;
    if (signal) descendants_signal(job->pids, (size_t)job->size, signal);
    WF_LIST_EACH (node, &jobs.all)
        if (job_at(node)->requester.job == job) end_job(job_at(node), signal, grace);
}

static WF_PRINTF(4) struct failure describe(const struct job *job, int rank, int status, const char *format, ...)
{
    struct failure failure = {.status = status};
    int length = snprintf(failure.text, sizeof failure.text, "%srank %d (%.100s) ", job->label, rank,
                          job->commands[job->ranks[rank].program]);
    va_list values;
    va_start(values, format);
    vsnprintf(failure.text + length, sizeof failure.text - (size_t)length, format, values);
    va_end(values);
    return failure;
}

static void report(const struct failure *failure)
{
    record_failure(failure->status);
    /* As in any pipeline, it is no news that a writer dies when the reader has gone. */
    if (failure->status != STATUS_SIGNAL_BASE + SIGPIPE || sinks_error() != EPIPE) say("%s", failure->text);
}

static void fail(struct job *job, struct failure failure)
{
    if (job->ending) return;
    report(&failure);
    end_job(job, SIGTERM, TERM_GRACE);
    tell_requester(job, failure.text);
}

static void suspect(struct job *job, struct failure failure)
{
    if (job->deadline != WF_NEVER || job->ending) return;
    job->suspect = failure;
    job->suspected_at = wf_now();
    job->deadline = job->suspected_at + SUSPICION_TIME;
}

static bool is_dying(pid_t pid)
{
    enum { FIELDS_BEFORE_FLAGS = 7, PF_EXITING = 4 }; /* See proc(5). */
    char text[256];
    const char *field = pid && wf_proc_read(text, sizeof text, "/proc/%d/stat", pid) ? strrchr(text, ')') : NULL;
    for (int i = 0; field && i < FIELDS_BEFORE_FLAGS; i++) field = strchr(field + 1, ' ');
    return field && strtoul(field, NULL, 10) & PF_EXITING;
}

static void judge_suspect(struct job *job, int64_t now)
{
    int rank = 0;
    while (rank < job->size && !is_dying(job->pids[rank])) rank++;
    if (rank < job->size && now < job->suspected_at + LONGEST_DEATH)
        job->deadline = now + SUSPICION_TIME;
    else
        fail(job, job->suspect);
}

static void release_fence(struct job *job, pmix_status_t result)
{
    for (struct rank *rank = job->ranks; rank < job->ranks + job->size; rank++) {
        if (rank->fence.send) rank->fence.send(result, rank->fence.context);
        rank->fence.send = NULL;
    }
    job->fencing = 0;
}

static void free_job(struct job *job)
{
    release_fence(job, PMIX_ERR_JOB_ABORTED);
    wf_list_remove(&job->link);
    WF_LIST_EACH (node, &jobs.all)
        if (job_at(node)->requester.job == job) job_at(node)->requester.job = job->requester.job;
    namespace_deregister(job);
    binding_release(job->binding);
    close(job->board);
    for (int i = 0; i < job->program_count; i++) free(job->commands[i]);
    free(job->commands);
    free(job->pids);
    free(job->ranks);
    free(job);
}

/* ---- What ranks do ---- */

/* A job of ranks that never join is a job of plain programs. Once one has joined, it will wait for the others. */
static void check_attendance(struct job *job)
{
    if (job->has_joined && job->absent_rank >= 0)
        fail(job, describe(job, job->absent_rank, EXIT_FAILURE, "exited without initializing, while other ranks did"));
}

void job_rank_joined(struct job *job, int rank)
{
    job->ranks[rank].joins++;
    job->has_joined = true;
    check_attendance(job);
}

void job_rank_left(struct job *job, int rank)
{
    job->ranks[rank].leaves++;
}

/* A rank that has finalized and exited is not waited for. */
static void check_fence(struct job *job)
{
    if (job->fencing >= job->running && job->deadline == WF_NEVER && !job->ending) release_fence(job, PMIX_SUCCESS);
}

void job_rank_fenced(struct job *job, int rank, struct reply reply)
{
    if (job->ranks[rank].fence.send) {
        reply.send(PMIX_ERR_EXISTS, reply.context);
        return;
    }
    job->ranks[rank].fence = reply;
    job->fencing++;
    check_fence(job);
}

/* It takes this to notice a death below a wrapper script that lives on. */
void job_rank_lost(struct job *job, int rank)
{
    if (job->ranks[rank].joins > job->ranks[rank].leaves)
        suspect(job, describe(job, rank, EXIT_FAILURE, "ended without finalizing"));
}

void job_rank_aborted(struct job *job, int rank, int code, const char *reason)
{
    suspect(job,
            describe(job, rank, wf_exit_status(code), "aborted with code %d%s%s", code, *reason ? ": " : "", reason));
}

static void judge_exit(struct job *job, int rank, int wait_status)
{
    const struct rank *record = &job->ranks[rank];
    int code = WEXITSTATUS(wait_status), signal = WTERMSIG(wait_status);
    if (WIFSIGNALED(wait_status)) {
        fail(job, describe(job, rank, STATUS_SIGNAL_BASE + signal, "was killed by signal %d (%s)%s", signal,
                           strsignal(signal), WCOREDUMP(wait_status) ? ", and dumped core" : ""));
    } else if (record->joins > record->leaves) {
        fail(job, describe(job, rank, code ? code : EXIT_FAILURE, "exited with status %d without finalizing", code));
    } else if (code != 0) {
        struct failure failure = describe(job, rank, code, "exited with status %d", code);
        if (record->joins == 0)
            fail(job, failure);
        else if (jobs.failure_status < 0 || job->number > 0)
            report(&failure); /* It has finalized, so the others can finish their work without it. */
    } else if (record->joins == 0) {
        job->absent_rank = rank;
        check_attendance(job);
    }
}

static void rank_ended(struct job *job, int rank, int wait_status)
{
    job->pids[rank] = 0;
    if (!job->ending) judge_exit(job, rank, wait_status);
    if (--job->running > 0) {
        check_fence(job);
        return;
    }
    if (*job->suspect.text) fail(job, job->suspect);
    struct failure end = describe(job, rank, 0, "has exited%s", job->has_joined ? "" : " without initializing");
    tell_requester(job, end.text);
    free_job(job);
}

void jobs_process_ended(pid_t pid, int wait_status)
{
    WF_LIST_EACH (node, &jobs.all) {
        struct job *job = job_at(node);
        for (int rank = 0; rank < job->size; rank++) {
            if (job->pids[rank] != pid) continue;
            rank_ended(job, rank, wait_status);
            return;
        }
    }
}

/* ---- Starting ---- */

static struct job *new_job(const struct wf_program *programs, int count, int size, bool spawned)
{
    struct job *job = need(malloc(sizeof *job));
    *job = (struct job){
        .number = spawned ? ++jobs.spawned : 0,
        .size = size,
        .program_count = count,
        .ranks = need(calloc(size, sizeof *job->ranks)),
        .pids = need(calloc(size, sizeof *job->pids)),
        .commands = need(calloc(count, sizeof *job->commands)),
        .absent_rank = -1,
        .deadline = WF_NEVER,
    };
    snprintf(job->name, sizeof job->name, "weft.%016" PRIx64 "%016" PRIx64, wf_random(), wf_random());
    job->board = wf_board_make(job->board_address);
    if (spawned) snprintf(job->label, sizeof job->label, "spawned job %d, ", job->number);
    for (int program = 0, rank = 0; program < count; program++) {
        job->commands[program] = need(strdup(basename(programs[program].command)));
        for (int i = 0; i < programs[program].count; i++) job->ranks[rank++].program = program;
    }
    wf_list_append(&jobs.all, &job->link);
    return job;
}

static int count_running(void)
{
    int running = 0;
    WF_LIST_EACH (node, &jobs.all) running += job_at(node)->running;
    return running;
}

static wf_status start_found(const struct wf_program *programs, const struct wf_program_files *files, int count,
                             int size, const struct requester *requester)
{
    /* A spawner that has no launcher is a rank too. */
    int running = count_running() + size + (requester && !requester->job);
    wf_status status = launch_check_room(running);
    if (status != WF_OK) return status;

    struct job *job = new_job(programs, count, size, requester != NULL);
    struct policy policy = jobs.policy;
    policy.threads = launch_expected_threads(programs);
    job->binding = binding_claim(&policy, size, job->label);
    status = namespace_register(job, running);
    if (status == WF_OK) status = launch_ranks(job, programs, files, count);

    if (status == WF_OK && requester) job->requester = *requester;
    if (status != WF_OK) end_job(job, SIGKILL, 0);
    if (job->running == 0) free_job(job);
    return status;
}

wf_status job_start(const struct wf_program *programs, int count, const struct requester *requester)
{
    if (requester && requester->job && requester->job->ending) return wf_fail(WF_ERR_SPAWN, "the job is ending");
    int64_t size = 0;
    for (int i = 0; i < count; i++) size += programs[i].count > 0 ? programs[i].count : INT_MAX;
    if (size < 1 || size > MOST_RANKS)
        return wf_fail(WF_ERR_SPAWN, "a job has from 1 to %d ranks on one host", MOST_RANKS);

    struct wf_program_files *files = need(calloc(count, sizeof *files));
    wf_status status = WF_OK;
    for (int i = 0; i < count && status == WF_OK; i++) status = wf_program_find(&programs[i], &files[i]);
    if (status == WF_OK) status = start_found(programs, files, count, (int)size, requester);
    free(files);
    return status;
}

/* ---- All jobs ---- */

void jobs_set_policy(const struct policy *policy)
{
    jobs.policy = *policy;
}

struct job *job_find(const char *name)
{
    WF_LIST_EACH (node, &jobs.all)
        if (strcmp(job_at(node)->name, name) == 0) return job_at(node);
    return NULL;
}

void jobs_signal(int signal)
{
    WF_LIST_EACH (node, &jobs.all)
        for (int rank = 0; rank < job_at(node)->size; rank++)
            if (job_at(node)->pids[rank]) kill(job_at(node)->pids[rank], signal);
}

void jobs_explain(void)
{
    WF_LIST_EACH (node, &jobs.all) {
        const struct job *job = job_at(node);
        int rank = 0;
        while (rank < job->size && !(job->pids[rank] && job->ranks[rank].joins > job->ranks[rank].leaves)) rank++;
        if (rank < job->size && !job->ending) inspection_explain(job->pids[rank]);
    }
}

void jobs_end(int status, int signal, int64_t grace)
{
    record_failure(status);
    WF_LIST_EACH (node, &jobs.all) end_job(job_at(node), signal, grace);
}

int64_t jobs_keep_time(void)
{
    int64_t now = wf_now(), next = WF_NEVER;
    WF_LIST_EACH (node, &jobs.all) {
        struct job *job = job_at(node);
        if (job->deadline <= now && job->ending) {
            descendants_signal(job->pids, (size_t)job->size, SIGKILL);
            job->deadline = WF_NEVER;
        } else if (job->deadline <= now) {
            judge_suspect(job, now);
        }
        next = WF_MIN(next, job->deadline);
    }
    return next;
}

bool jobs_are_running(void)
{
    return !wf_list_is_empty(&jobs.all);
}

int jobs_failure_status(void)
{
    return jobs.failure_status;
}
