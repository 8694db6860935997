#include "api/tools/weft/checkpoint/warden.h"

#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/tools/weft/checkpoint/files.h"
#include "engine/inspect/pausing.h"

#define TIME_TO_RESUME (60 * WF_SECOND)

struct outcome {
    wf_status status;
    char cause[WF_ERROR_TEXT_SIZE];
};

int exit_status_of(int wait_status)
{
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

/* ---- Namespaces ---- */

static bool raise_loopback(void)
{
    int any = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    bool up = any >= 0 && ioctl(any, SIOCSIFFLAGS, &(struct ifreq){.ifr_name = "lo", .ifr_flags = IFF_UP}) == 0;
    if (any >= 0) close(any);
    return up;
}

/* So that CRIU's own processes take no number that the job needs. */
static bool skip_pids(int last)
{
    int file = open("/proc/sys/kernel/ns_last_pid", O_WRONLY | O_CLOEXEC);
    bool skipped = file >= 0 && dprintf(file, "%d", last) > 0;
    if (file >= 0) close(file);
    return skipped;
}

/* A restored job joins CRIU's session, whose leader must be in its namespace. */
static wf_status furnish(const struct revival *revival)
{
    if (setsid() < 0 || unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) ||
        mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL) ||
        !skip_pids(revival->folder->manifest.last_pid) ||
        (revival->own_network && (unshare(CLONE_NEWNET) || !raise_loopback())))
        return wf_fail(WF_ERR_SYSTEM, "cannot make namespaces for the job: %m");
    return WF_OK;
}

/* ---- The warden ---- */

static wf_status restore(const struct revival *revival)
{
    struct criu *criu = revival->criu;
    wf_status status = furnish(revival);
    /* Files are opened only now, so that a later checkpoint finds them among this namespace's mounts. */
    if (status || (status = files_substitute(revival->folder, criu))) return status;
    int input = stand_ins_open_input(revival->stand_ins);
    if (input < 0 || (criu->pid = fork()) < 0) return wf_fail(WF_ERR_SYSTEM, "cannot make a process: %m");
    if (criu->pid == 0) criu_become(criu, input);
    if ((status = criu_wait(criu))) return status;
    signal(SIGTTOU, SIG_IGN); /* The job has the foreground. */
    stand_ins_clear(revival->stand_ins);
    kill(-1, SIGCONT);
    /* Unless it was paused before it was saved, the job also resumes by itself, and may have ended already. */
    if (wf_job_resume_by_id(revival->folder->manifest.job, TIME_TO_RESUME) == WF_ERR_TIMEOUT)
        wf_warn("%s", wf_last_error());
    return WF_OK;
}

static int watch(const struct revival *revival)
{
    pid_t root = revival->folder->manifest.root_pid;
    for (;;) {
        int wait_status, number;
        for (pid_t ended; (ended = waitpid(-1, &wait_status, WNOHANG)) > 0;)
            if (ended == root) return exit_status_of(wait_status);
        if ((number = sigwaitinfo(revival->signals, NULL)) == SIGTSTP || number == SIGCONT)
            kill(-1, number == SIGTSTP ? SIGSTOP : SIGCONT);
        else if (number > 0 && number != SIGCHLD)
            kill(root, number);
    }
}

/* If the command died before the request for a signal, the outcome cannot be sent. */
static _Noreturn void become_warden(const struct revival *revival, int line)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct outcome outcome = {.status = restore(revival)};
    snprintf(outcome.cause, sizeof outcome.cause, "%s", wf_last_error());
    if (send(line, &outcome, sizeof outcome, MSG_NOSIGNAL) < 0 || outcome.status) _exit(EXIT_FAILURE);
    close_range(STDIN_FILENO, ~0U, 0);
    _exit(watch(revival));
}

wf_status warden_start(const struct revival *revival, pid_t *warden)
{
    int line[2];
    struct outcome outcome;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, line))
        return wf_fail(WF_ERR_SYSTEM, "cannot make a socket: %m");
    int ours = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);
    if (ours < 0 || unshare(CLONE_NEWPID) || (*warden = fork()) < 0)
        return wf_fail(WF_ERR_SYSTEM, "cannot make a namespace for the job's pids: %m");
    close(line[*warden != 0]);
    if (*warden == 0) become_warden(revival, line[1]);
    setns(ours, CLONE_NEWPID); /* Or this process could start no thread. */
    close(ours);
    if (read(line[0], &outcome, sizeof outcome) != sizeof outcome)
        outcome = (struct outcome){WF_ERR_SYSTEM, "the process that restores the job was killed"};
    close(line[0]);
    if (!outcome.status) return WF_OK;
    waitpid(*warden, NULL, 0);
    return wf_fail(outcome.status, "%s", outcome.cause);
}
