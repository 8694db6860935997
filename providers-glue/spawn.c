#include "providers-glue/spawn.h"

#include "providers-glue/launcher.h"
#include "providers-glue/list.h"
#include "providers-glue/mpiexec.h"
#include "providers-glue/spawn_helper.h"

#include <fnmatch.h>
#include <pmix.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct wf_spawned {
    struct wf_list link;
    uint64_t ticket;     /* How our mpiexec names the job, */
    pmix_nspace_t name;  /* and how other launchers do. */
    wf_job_ended *ended; /* NULL until the job is known to have started. */
    void *context;
    bool answered, has_ended;
    pmix_status_t answer;
    char how[WF_ERROR_TEXT_SIZE];
};

/* The lock guards the jobs' fields too. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct wf_list jobs;
    uint64_t tickets;
} spawned = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, WF_LIST_EMPTY(spawned.jobs), 0};

/* ---- News of a job's end ---- */

static void note_end(uint64_t ticket, const char *name, const char *how)
{
    pthread_mutex_lock(&spawned.lock);
    WF_LIST_EACH (node, &spawned.jobs) {
        struct wf_spawned *job = WF_CONTAINER(node, struct wf_spawned, link);
        if (job->has_ended || (name ? strcmp(job->name, name) != 0 : job->ticket != ticket)) continue;
        job->has_ended = true;
        snprintf(job->how, sizeof job->how, "%s", how);
        if (job->ended) job->ended(job->context, job->how);
    }
    pthread_cond_broadcast(&spawned.changed);
    pthread_mutex_unlock(&spawned.lock);
}

static void on_helper_report(uint64_t ticket, const char *how)
{
    note_end(ticket, NULL, how);
}

static void on_job_end(WF_UNUSED size_t handler, WF_UNUSED pmix_status_t event, WF_UNUSED const pmix_proc_t *source,
                       pmix_info_t info[], size_t info_count, WF_UNUSED pmix_info_t results[],
                       WF_UNUSED size_t result_count, pmix_event_notification_cbfunc_fn_t done, void *context)
{
    uint64_t ticket = 0;
    const char *name = NULL, *how = "the spawned job has ended";
    for (const pmix_info_t *item = info; item < info + info_count; item++) {
        if (PMIX_CHECK_KEY(item, WF_KEY_TICKET)) ticket = item->value.data.uint64;
        if (PMIX_CHECK_KEY(item, PMIX_EVENT_AFFECTED_PROC)) name = item->value.data.proc->nspace;
        if (PMIX_CHECK_KEY(item, PMIX_EVENT_TEXT_MESSAGE)) how = item->value.data.string;
    }
    note_end(ticket, name, how);
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
}

/* PMIx forgets its handlers at each leave. This has its own lock, as it waits for the thread that runs on_job_end. */
static pmix_status_t listen_for_ends(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static unsigned listening_since;
    pmix_status_t result = PMIX_SUCCESS, event = PMIX_EVENT_JOB_END;
    pthread_mutex_lock(&lock);
    if (listening_since != wf_launcher.joins)
        result = PMIx_Register_event_handler(&event, 1, NULL, 0, on_job_end, NULL, NULL);
    if (result >= 0) listening_since = wf_launcher.joins;
    pthread_mutex_unlock(&lock);
    return result < 0 ? result : PMIX_SUCCESS;
}

/* ---- What to start ---- */

/* What a program that has been made ready points into. */
struct storage {
    struct wf_program_files files;
    char **words, **environment;
    pmix_info_t host;
};

struct plan {
    const char *variable;
    bool by_launcher; /* Or else by an mpiexec of this process's own. */
    int count;
    struct wf_program *programs;
    struct storage *storage;
    pmix_app_t *apps;
};

static bool is_for_elsewhere(const struct wf_program *program)
{
    return program->host && !wf_names_this_host(program->host);
}

/* Our mpiexec spawns on its own host only, and Slurm not at all. */
static bool launcher_can_spawn(const struct wf_program *programs, int count)
{
    if (wf_launcher_kind() == WF_OWN_MPIEXEC) return !wf_spawn_may_leave_host(programs, count);
    return wf_launcher_kind() == WF_OTHER_LAUNCHER && !wf_launcher.is_slurm;
}

/* Another launcher sets up its ranks' environment in its own way, so only what Weft needs goes along. */
static bool goes_along(const char *variable)
{
    static const char *const patterns[] = {"WEFT_*",           "FI_*",        "LD_LIBRARY_PATH=*", "LD_AUDIT=*",
                                           "GLIBC_TUNABLES=*", "PYTHONPATH=*"};
    for (size_t i = 0; i < WF_LENGTH(patterns); i++)
        if (fnmatch(patterns[i], variable, 0) == 0) return fnmatch("WEFT_INTERNAL_*", variable, 0) != 0;
    return false;
}

static char **inherited_variables(const struct plan *plan)
{
    char **variables = wf_environment_merge(environ, NULL), **kept = variables;
    if (!variables || wf_launcher_kind() != WF_OTHER_LAUNCHER || !plan->by_launcher) return variables;
    for (char **variable = variables; *variable; variable++)
        if (goes_along(*variable)) *kept++ = *variable;
    *kept = NULL;
    return variables;
}

static char **make_environment(const struct plan *plan, const struct wf_program *program)
{
    char **inherited = inherited_variables(plan);
    char **asked = inherited ? wf_environment_merge(inherited, program->environment) : NULL;
    char **all = asked ? wf_environment_merge(asked, (char *[]){(char *)plan->variable, NULL}) : NULL;
    free(inherited);
    free(asked);
    return all;
}

/* A program for another host need not exist on this one. */
static wf_status locate(struct wf_program *program, struct wf_program_files *files)
{
    bool elsewhere = is_for_elsewhere(program);
    wf_status status = wf_program_find(program, files);
    if (status == WF_OK) {
        program->command = files->executable;
        program->directory = files->directory;
        program->path = NULL;
    } else if (elsewhere && !program->directory) {
        program->directory = getcwd(files->directory, sizeof files->directory) ? files->directory : "/";
    }
    return elsewhere ? WF_OK : status;
}

static wf_status prepare(const struct plan *plan, struct wf_program *program, struct storage *storage, pmix_app_t *app)
{
    if (program->count < 1) return wf_fail(WF_ERR_SPAWN, "cannot start %d of %s", program->count, program->command);
    for (char *const *given = program->environment; given && *given; given++)
        if (**given == '=' || !strchr(*given, '='))
            return wf_fail(WF_ERR_SPAWN, "cannot start %s: '%s' is not NAME=value", program->command, *given);
    wf_status status = locate(program, &storage->files);
    if (status != WF_OK) return status;

    storage->words = wf_command_words(program->command, program->arguments);
    program->environment = storage->environment = make_environment(plan, program);
    if (!storage->words || !storage->environment) return wf_no_memory();
    storage->host = (pmix_info_t){PMIX_HOST, .value = {PMIX_STRING, .data.string = (char *)program->host}};
    *app = (pmix_app_t){
        .cmd = (char *)program->command,
        .argv = storage->words,
        .env = storage->environment,
        .cwd = (char *)program->directory,
        .maxprocs = program->count,
        .info = program->host ? &storage->host : NULL,
        .ninfo = program->host != NULL,
    };
    return WF_OK;
}

static wf_status make_plan(const struct wf_program *programs, int count, struct plan *plan)
{
    if (count < 1) return wf_fail(WF_ERR_SPAWN, "there is no program to start");
    plan->programs = calloc(count, sizeof *plan->programs);
    plan->storage = calloc(count, sizeof *plan->storage);
    plan->apps = calloc(count, sizeof *plan->apps);
    if (!plan->programs || !plan->storage || !plan->apps) return wf_no_memory();
    plan->count = count;
    wf_status status = WF_OK;
    for (int i = 0; i < count && status == WF_OK; i++) {
        plan->programs[i] = programs[i];
        status = prepare(plan, &plan->programs[i], &plan->storage[i], &plan->apps[i]);
    }
    return status;
}

static void free_plan(struct plan *plan)
{
    for (int i = 0; i < plan->count; i++) {
        free(plan->storage[i].words);
        free(plan->storage[i].environment);
    }
    free(plan->programs);
    free(plan->storage);
    free(plan->apps);
}

/* ---- Starting it ---- */

static void on_answer(pmix_status_t result, char *name, void *context)
{
    struct wf_spawned *job = context;
    pthread_mutex_lock(&spawned.lock);
    job->answered = true;
    job->answer = result;
    if (name) snprintf(job->name, sizeof job->name, "%s", name);
    pthread_cond_broadcast(&spawned.changed);
    pthread_mutex_unlock(&spawned.lock);
}

/* When our mpiexec refuses, the reason comes separately, as the job's end. */
static bool has_full_answer(const struct wf_spawned *job)
{
    bool reason_follows = wf_launcher_kind() == WF_OWN_MPIEXEC && job->answer == PMIX_ERR_JOB_FAILED_TO_LAUNCH;
    return job->answered && (job->has_ended || !reason_follows);
}

/* As under our mpiexec, a job may have more ranks than slots. But a launcher that is told so no longer looks for free
 * ones, and by slot prterun then fails. So the first rank, as the likely manager, keeps count of what is left. */
static const char *choose_mapping(const struct plan *plan)
{
    static _Atomic int64_t started;
    int64_t count = 0;
    bool named = false;
    for (int i = 0; i < plan->count; i++) count += plan->programs[i].count, named |= plan->programs[i].host != NULL;
    bool fits =
        atomic_fetch_add(&started, count) + count <= wf_launcher.free_slots && !wf_spawn_variable(WF_PARENT_VARIABLE);
    return fits && !named ? "slot:NOOVERSUBSCRIBE" : "node:OVERSUBSCRIBE";
}

/* The job's name is taken in PMIx's thread, so that it is known before that thread hears of the job's end. */
static pmix_status_t ask_launcher(const struct plan *plan, struct wf_spawned *job)
{
    const pmix_info_t info[] = {
        {WF_KEY_TICKET, .value = {PMIX_UINT64, .data.uint64 = job->ticket}},
        {PMIX_MAPBY, .value = {PMIX_STRING, .data.string = (char *)choose_mapping(plan)}},
        {PMIX_NOTIFY_COMPLETION, .value = {PMIX_BOOL, .data.flag = true}},
    };
    /* Asked for the last, Open MPI 4 prints an error in place of the notice. */
    size_t count = WF_LENGTH(info) - wf_launcher.is_open_mpi_4;
    pmix_status_t result = listen_for_ends();
    if (result == PMIX_SUCCESS) result = PMIx_Spawn_nb(info, count, plan->apps, plan->count, on_answer, job);
    if (result != PMIX_SUCCESS) return result;
    pthread_mutex_lock(&spawned.lock);
    while (!has_full_answer(job)) pthread_cond_wait(&spawned.changed, &spawned.lock);
    pthread_mutex_unlock(&spawned.lock);
    return job->answer;
}

bool wf_spawn_may_leave_host(const struct wf_program *programs, int count)
{
    for (int i = 0; i < count; i++)
        if (is_for_elsewhere(&programs[i])) return true;
    return wf_launcher_kind() == WF_OTHER_LAUNCHER;
}

static wf_status start(const struct plan *plan, struct wf_spawned *job)
{
    pmix_status_t result = plan->by_launcher ? ask_launcher(plan, job) : PMIX_ERR_NOT_SUPPORTED;
    if (result == PMIX_SUCCESS) return WF_OK;
    if (result == PMIX_ERR_NOT_SUPPORTED)
        return wf_helper_spawn(plan->programs, plan->count, job->ticket, on_helper_report);
    if (wf_launcher_kind() == WF_OWN_MPIEXEC && result == PMIX_ERR_JOB_FAILED_TO_LAUNCH)
        return wf_fail(WF_ERR_SPAWN, "%s", job->how);
    return wf_fail(WF_ERR_SPAWN, "the launcher cannot start %s: %s", plan->programs->command,
                   PMIx_Error_string(result));
}

wf_status wf_spawn(const struct wf_program *programs, int count, const char *variable, wf_job_ended *ended,
                   void *context, struct wf_spawned **job)
{
    struct wf_spawned *child = calloc(1, sizeof *child);
    if (!child) return wf_no_memory();
    pthread_mutex_lock(&spawned.lock);
    child->ticket = ++spawned.tickets;
    wf_list_append(&spawned.jobs, &child->link);
    pthread_mutex_unlock(&spawned.lock);

    struct plan plan = {.variable = variable, .by_launcher = launcher_can_spawn(programs, count)};
    wf_status status = make_plan(programs, count, &plan);
    if (status == WF_OK) status = start(&plan, child);
    free_plan(&plan);
    if (status != WF_OK) {
        wf_spawn_forget(child);
        return status;
    }
    *job = child;
    pthread_mutex_lock(&spawned.lock);
    child->ended = ended;
    child->context = context;
    if (child->has_ended) ended(context, child->how);
    pthread_mutex_unlock(&spawned.lock);
    return WF_OK;
}

void wf_spawn_forget(struct wf_spawned *job)
{
    pthread_mutex_lock(&spawned.lock);
    wf_list_remove(&job->link);
    pthread_mutex_unlock(&spawned.lock);
    free(job);
}

const char *wf_spawn_variable(const char *name)
{
    return wf_launcher.may_be_spawned ? getenv(name) : NULL;
}
