/* weft restart. The command stands for the job: it has its input and output, passes signals on, and ends as it does. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/tools/weft/checkpoint/progress.h"
#include "api/tools/weft/checkpoint/warden.h"
#include "api/tools/weft/job.h"
#include "providers-glue/claim.h"

struct restarting {
    const char *path;
    bool json;
    sigset_t signals;
    struct folder folder;
    struct stand_in stand_ins[STREAM_COUNT];
    pid_t warden;
    bool own_network;
};

static error_t take_option(int key, char *value, struct argp_state *state)
{
    struct restarting *restarting = state->input;
    if (key == 'j')
        restarting->json = true;
    else if (key == ARGP_KEY_ARG && !restarting->path)
        restarting->path = value;
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "name the folder that holds the checkpoint");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options =
        (const struct argp_option[]){{.name = "json", .key = 'j', .doc = "begin the output with a line of JSON"}, {0}},
    .parser = take_option,
    .args_doc = "DIR",
    .doc =
        "Runs a job on from the checkpoint in the folder DIR. The job gets this command's input, output and signals, "
        "and gives it its exit status.",
};

/* ---- Restoring ---- */

static bool is_running_here(uint64_t id)
{
    struct wf_seen_job *jobs;
    size_t count;
    if (wf_jobs_find(id, &jobs, &count)) return false;
    wf_jobs_free(jobs, count);
    return count > 0;
}

static wf_status try_restoring(struct restarting *restarting)
{
    const struct folder *folder = &restarting->folder;
    struct criu criu;
    struct revival revival = {folder, &criu, restarting->stand_ins, &restarting->signals, restarting->own_network};
    wf_status status = criu_prepare(&criu, "restore", folder->images);
    if (!status)
        progress_step(revival.own_network ? "Restoring the job, in a network of its own" : "Restoring the job", 0);
    criu_add(&criu, "--restore-detached");
    criu_add(&criu, "--leave-stopped");
    if (!status) status = stand_ins_open(folder->manifest.streams, &criu, restarting->stand_ins);
    if (!status && (status = warden_start(&revival, &restarting->warden))) stand_ins_close(restarting->stand_ins);
    criu_free(&criu);
    return status;
}

/* The job needs its old sockets' addresses. If the host cannot spare them, it gets a network of its own. */
static wf_status restore(struct restarting *restarting)
{
    restarting->own_network = is_running_here(restarting->folder.manifest.job);
    wf_status status = try_restoring(restarting);
    if (status == WF_ERR_PORT && !restarting->own_network) {
        restarting->own_network = true;
        status = try_restoring(restarting);
    }
    if (!status && restarting->own_network) wf_claim(WF_OWN_NETWORK_CLAIM, (uint64_t)restarting->warden);
    return status;
}

static void report(const struct restarting *restarting)
{
    const struct manifest *manifest = &restarting->folder.manifest;
    char id[WF_JOB_ID_SIZE];
    wf_job_id_text(wf_control_seen_job(manifest->job, restarting->own_network ? restarting->warden : 0), id);
    if (restarting->json)
        print_json(json_pack("{ss si si sb}", "job", id, "ranks", manifest->ranks, "pid", getpid(), "own_network",
                             restarting->own_network));
    else
        fprintf(stderr, "%s is running\n", id);
    fflush(stdout);
}

/* ---- Standing for the job ---- */

static void hold_signals(sigset_t *signals)
{
    const int numbers[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT};
    struct sigaction hangup;
    sigemptyset(signals);
    for (size_t i = 0; i < WF_LENGTH(numbers); i++) sigaddset(signals, numbers[i]);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) sigaddset(signals, SIGHUP); /* nohup */
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, signals, NULL);
}

static int await_job(const struct restarting *restarting)
{
    int wait_status;
    while (waitpid(restarting->warden, &wait_status, WNOHANG) == 0) {
        int number = sigwaitinfo(&restarting->signals, NULL);
        if (number > 0 && number != SIGCHLD) kill(restarting->warden, number);
        if (number == SIGTSTP) raise(SIGSTOP);
    }
    sigprocmask(SIG_UNBLOCK, &restarting->signals, NULL);
    return exit_status_of(wait_status);
}

int command_restart(int count, char **words)
{
    static struct restarting restarting; /* The thread that copies input outlasts this call. */
    argp_parse(&argp, count, words, 0, NULL, &restarting);
    /* If one is closed, the next file that is opened would take its place. */
    for (int i = 0; i < STREAM_COUNT; i++)
        if (fcntl(i, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) die("cannot open /dev/null: %m");

    wf_status status = folder_open(restarting.path, &restarting.folder);
    hold_signals(&restarting.signals);
    if (!status) status = restore(&restarting);
    progress_end();
    if (status) die("cannot restart from %s: %s", restarting.path, wf_last_error());
    report(&restarting);
    folder_close(&restarting.folder);

    if (stand_ins_start(restarting.stand_ins)) die("%s", wf_last_error());
    int exit_status = await_job(&restarting);
    if (stand_ins_finish(restarting.stand_ins)) die("%s", wf_last_error());
    return exit_status;
}
