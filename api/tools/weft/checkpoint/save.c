/* weft checkpoint. */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/tools/weft/checkpoint/files.h"
#include "api/tools/weft/checkpoint/progress.h"
#include "api/tools/weft/checkpoint/streams.h"
#include "api/tools/weft/pause.h"
#include "engine/inspect/pausing.h"

struct saving {
    struct pause_options options;
    const char *path;
    bool stop;

    struct wf_seen_job *job;
    struct folder folder;
    struct criu criu;
    pid_t root, keeper;
    int frozen, thaw;  /* Pipes from and to CRIU's script. */
    bool must_resume;  /* This command has paused the job. */
    sigset_t stoppers; /* The signals that ask it to give up. */
};

/* ---- Options ---- */

/* The last argument is DIR. */
static error_t take_option(int key, char *value, struct argp_state *state)
{
    struct saving *saving = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &saving->options;
    else if (key == 's')
        saving->stop = true;
    else if (key == ARGP_KEY_ARG && state->next == state->argc)
        saving->path = value;
    else if (key == ARGP_KEY_END && !saving->path)
        argp_error(state, "name the folder to save the job in");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options = (const struct argp_option[]){{.name = "stop", .key = 's', .doc = "end the job once it is saved"}, {0}},
    .parser = take_option,
    .args_doc = "[JOB] DIR",
    .doc = "Pauses a job on one host, saves it in the folder DIR with CRIU, and resumes it. An older checkpoint in DIR "
           "is replaced once the new one is complete.",
    .children = (const struct argp_child[]){{.argp = &pause_argp}, {0}},
};

/* ---- Pausing ---- */

/* The pause lasts as long as this child, which the ranks can see though they be in a namespace of their own. */
static wf_status start_keeper(struct saving *saving)
{
    int life[2], space = open_namespace(saving->job->local->pid, "pid");
    if (space >= 0 && setns(space, 0)) return wf_fail(WF_ERR_SYSTEM, "cannot enter the job's namespace: %m");
    if (pipe2(life, O_CLOEXEC) || (saving->keeper = fork()) < 0)
        return wf_fail(WF_ERR_SYSTEM, "cannot make a process: %m");
    close(life[saving->keeper == 0]);
    if (saving->keeper == 0) _exit(read(life[0], &(char){0}, 1) != 0);
    return WF_OK;
}

static wf_status check_alone(const struct saving *saving, const struct tree *tree)
{
    struct wf_seen_job *jobs;
    size_t count;
    wf_status status = wf_jobs_find(0, &jobs, &count);
    if (status) return status;
    for (size_t i = 0; i < count; i++)
        if (jobs[i].id != saving->job->id && tree_holds(tree, jobs[i].local->pid))
            status =
                wf_fail(WF_ERR_STATE, "it shares its mpiexec with another job, which it spawned or was spawned by");
    wf_jobs_free(jobs, count);
    return status;
}

static wf_status pause_job(struct saving *saving)
{
    struct wf_pause_answer answer;
    pid_t rank = saving->job->local->pid;
    progress_step("Pausing the job", 0);
    wf_status status = start_keeper(saving);
    if (!status) status = wf_job_pause(saving->job, inner_pid(saving->keeper), saving->options.patience, &answer);
    if (status) return status;
    saving->must_resume = !answer.was_paused;
    if (answer.launcher == WF_OTHER_LAUNCHER)
        return wf_fail(WF_ERR_UNSUPPORTED,
                       "only a job that Weft's own mpiexec runs, or one with no launcher, can be saved");
    saving->root = answer.launcher == WF_NO_LAUNCHER ? rank : tree_find_mpiexec(rank);
    return saving->root ? WF_OK : wf_fail(WF_ERR_STATE, "its ranks do not descend from its mpiexec");
}

static void resume_job(struct saving *saving)
{
    if (saving->must_resume) progress_step("Resuming the job", 0);
    if (saving->must_resume && wf_job_resume(saving->job, saving->options.patience, &(bool){false}) == WF_ERR_TIMEOUT)
        wf_warn("%s", wf_last_error());
    saving->must_resume = false;
}

/* ---- CRIU ---- */

/* CRIU runs this at each of its steps, with none of its descriptors. Once the images are complete, the script keeps the
 * job frozen until the command has seen to it. */
static void add_script(struct criu *criu, int frozen, int go)
{
    int script = memfd_create("weft-script", 0), pid = getpid();
    dprintf(script,
            "#!/bin/sh\n"
            "[ \"$CRTOOLS_SCRIPT_ACTION\" = post-dump ] || exit 0\n"
            "echo >/proc/%d/fd/%d && read -r _ </proc/%d/fd/%d\n",
            pid, dup(frozen), pid, dup(go));
    criu_add(criu, "--action-script=/proc/%d/fd/%d", pid, script);
}

static _Noreturn void become_criu(struct criu *criu, const int spaces[2], int frozen, int go)
{
    if ((spaces[0] >= 0 && setns(spaces[0], 0)) || (spaces[1] >= 0 && setns(spaces[1], 0))) {
        dprintf(criu->log, "Error: cannot enter the job's namespaces: %m\n");
        _exit(EXIT_FAILURE);
    }
    setsid(); /* Out of reach of the terminal's signals, since CRIU's death could harm the job. */
    add_script(criu, frozen, go);
    criu_become(criu, open("/dev/null", O_RDONLY | O_CLOEXEC));
}

static wf_status start_criu(struct saving *saving)
{
    struct criu *criu = &saving->criu;
    int frozen[2], go[2], spaces[2] = {open_namespace(saving->root, "net"), open_namespace(saving->root, "mnt")};
    criu_add(criu, "--tree=%d", saving->folder.manifest.root_pid);
    criu_add(criu, "--leave-running");
    criu_add(criu, "--ghost-limit=1G");
    if (pipe2(frozen, O_CLOEXEC) || pipe2(go, O_CLOEXEC) || (criu->pid = fork()) < 0)
        return wf_fail(WF_ERR_SYSTEM, "cannot make a process: %m");
    if (criu->pid == 0) become_criu(criu, spaces, frozen[1], go[0]);
    close(frozen[1]); /* The other pipe keeps its reader, so that writing to it is safe. */
    saving->frozen = frozen[0];
    saving->thaw = go[1];
    return WF_OK;
}

/* False if CRIU has ended instead. */
static bool await_images(const struct saving *saving)
{
    while (poll(&(struct pollfd){.fd = saving->frozen, .events = POLLIN}, 1, 100) <= 0)
        progress_at(folder_bytes(&saving->folder));
    return read(saving->frozen, &(char){0}, 1) == 1;
}

static wf_status thaw(const struct saving *saving)
{
    dprintf(saving->thaw, "\n");
    return criu_wait(&saving->criu);
}

/* ---- Saving ---- */

static wf_status check_wanted(const struct saving *saving)
{
    int number = sigtimedwait(&saving->stoppers, NULL, &(struct timespec){0});
    return number > 0 ? wf_fail(WF_ERR_STATE, "the command got signal %d (%s)", number, strsignal(number)) : WF_OK;
}

static wf_status commit(struct saving *saving)
{
    wf_status status = check_wanted(saving);
    return status ? status : folder_commit(&saving->folder);
}

/* The job is still frozen, so it does nothing that its restart would do again. */
static wf_status commit_and_stop(struct saving *saving, const struct tree *tree)
{
    char cause[WF_ERROR_TEXT_SIZE];
    wf_status status = commit(saving);
    snprintf(cause, sizeof cause, "%s", wf_last_error());
    for (size_t i = 0; i < tree->count && !status; i++) kill(tree->pids[i], SIGKILL);
    if (!status) saving->must_resume = false;
    (void)thaw(saving);
    return status ? wf_fail(status, "%s", cause) : WF_OK;
}

static wf_status resume_and_commit(struct saving *saving)
{
    wf_status status = thaw(saving);
    if (status) return status;
    resume_job(saving);
    return commit(saving);
}

static wf_status finish_frozen(struct saving *saving)
{
    struct tree tree = tree_list(saving->root);
    saving->folder.manifest.last_pid = tree_last_pid(&tree);
    files_note_outputs(&tree, &saving->folder.manifest);
    wf_status status = saving->stop ? commit_and_stop(saving, &tree) : resume_and_commit(saving);
    free(tree.pids);
    return status;
}

static wf_status describe_job(struct saving *saving)
{
    struct manifest *manifest = &saving->folder.manifest;
    struct tree tree = tree_list(saving->root);
    manifest->job = wf_control_own_job(&saving->job->local->name);
    manifest->ranks = saving->job->size;
    manifest->root_pid = inner_pid(saving->root);
    manifest->streams = streams_describe(&tree, &saving->criu);
    wf_status status = tree_holds(&tree, getpid()) ? wf_fail(WF_ERR_STATE, "this command is itself a part of the job")
                                                   : check_alone(saving, &tree);
    if (!status) status = files_save_code(&tree, &saving->folder);
    free(tree.pids);
    return status;
}

static wf_status save(struct saving *saving)
{
    wf_status status = criu_prepare(&saving->criu, "dump", saving->folder.images);
    if (!status) status = pause_job(saving);
    if (status) return status;
    progress_step("Saving the job", 0);
    if ((status = describe_job(saving)) || (status = check_wanted(saving)) || (status = start_criu(saving)))
        return status;
    if (await_images(saving)) return finish_frozen(saving);
    status = criu_wait(&saving->criu);
    return status ? status : wf_fail(WF_ERR_SYSTEM, "CRIU ended before its images were complete");
}

/* ---- The command ---- */

static void report(const struct saving *saving, int64_t start)
{
    char id[WF_JOB_ID_SIZE];
    int64_t bytes = folder_bytes(&saving->folder);
    double seconds = (double)(wf_now() - start) / (double)WF_SECOND;
    wf_job_id_text(saving->job->id, id);
    if (saving->options.job.json)
        print_json(json_pack("{ss si so sI sb sf}", "job", id, "ranks", saving->job->size, "folder",
                             json_text(saving->path), "bytes", (json_int_t)bytes, "stopped", saving->stop, "seconds",
                             seconds));
    else
        printf("%s is saved in %s (%.0f MB, %.1f s)%s\n", id, saving->path, (double)bytes / 1e6, seconds,
               saving->stop ? ", and has ended" : "");
}

/* Those that would end the command wait until it can clear up. */
static void hold_signals(sigset_t *stoppers)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action;
    sigemptyset(stoppers);
    for (size_t i = 0; i < WF_LENGTH(numbers); i++)
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(stoppers, numbers[i]);
    sigprocmask(SIG_BLOCK, stoppers, NULL);
    signal(SIGCHLD, SIG_DFL);
}

int command_checkpoint(int count, char **words)
{
    struct saving saving = {.criu.log = -1};
    char cause[WF_ERROR_TEXT_SIZE];
    int64_t start = wf_now();
    argp_parse(&argp, count, words, 0, NULL, &saving);
    saving.job = job_find(saving.options.job.job);
    if (saving.job->local_count < saving.job->size)
        die("only %d of the job's %d ranks are running on this host, and a job on several hosts cannot be saved",
            saving.job->local_count, saving.job->size);
    hold_signals(&saving.stoppers);

    wf_status status = folder_begin(saving.path, &saving.folder);
    if (!status) status = save(&saving);
    snprintf(cause, sizeof cause, "%s", wf_last_error());
    resume_job(&saving);
    if (saving.keeper > 0) kill(saving.keeper, SIGKILL), waitpid(saving.keeper, NULL, 0);
    progress_end();
    if (saving.folder.images >= 0) folder_sweep(&saving.folder);
    if (!status) report(&saving, start);
    folder_close(&saving.folder);
    criu_free(&saving.criu);
    job_free(saving.job);
    if (status) die("cannot save the job in %s: %s", saving.path, cause);
    return EXIT_SUCCESS;
}
