#include "api/tools/mpiexec/handover.h"

#include "api/tools/mpiexec/deadline.h"
#include "api/tools/mpiexec/descendants.h"
#include "api/tools/mpiexec/inspection.h"
#include "api/tools/mpiexec/launcher_command.h"
#include "api/tools/mpiexec/output.h"
#include "api/tools/mpiexec/spawn.h"
#include "providers-glue/mpiexec.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* A launcher may wait for ever for a host that has stopped answering. */
#define LAUNCHER_GRACE (10 * WF_SECOND)

enum { SIGNALS, PARENT, SOURCES };

static struct {
    pid_t pid;
    int status; /* Ours, if we ended the job. */
    int64_t deadline;
} launcher;

static void start(const char *path, char **command, const sigset_t *mask)
{
    pid_t parent = getpid();
    launcher.pid = fork();
    if (launcher.pid < 0) fatal("cannot make a process: %m");
    if (launcher.pid > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (getppid() == parent) execv(path, command);
    say("cannot start %s: %m", path);
    _exit(STATUS_CANNOT_START);
}

/* With SIGTERM whatever the cause, since srun answers one SIGINT with no more than a report. */
static void end_job(int status)
{
    if (launcher.status) return;
    launcher.status = status;
    inspection_save_report(status == STATUS_TIMEOUT);
    launcher.deadline = wf_now() + LAUNCHER_GRACE;
    kill(launcher.pid, SIGTERM);
}

static void on_signal(int number)
{
    if (number == SIGUSR1 || number == SIGUSR2) {
        kill(launcher.pid, number);
    } else if (number != SIGCHLD && number != SIGPIPE && !launcher.status) {
        say("ending the job on signal %d (%s)", number, strsignal(number));
        end_job(STATUS_SIGNAL_BASE + number);
    }
}

static void time_out(const struct options *options)
{
    say("ending the job at its timeout of %g s", options->timeout);
    inspection_explain(0);
    end_job(STATUS_TIMEOUT);
}

static int await_launcher(const struct options *options, const sigset_t *signals)
{
    struct pollfd sources[SOURCES] = {[SIGNALS] = {signalfd(-1, signals, SFD_CLOEXEC | SFD_NONBLOCK), POLLIN, 0},
                                      [PARENT] = {options->for_parent ? WF_PARENT_SOCKET : -1, POLLIN, 0}};
    if (sources[SIGNALS].fd < 0) fatal("cannot watch for signals: %m");
    int wait_status;
    while (waitpid(launcher.pid, &wait_status, WNOHANG) == 0) {
        if (wf_now() >= launcher.deadline && launcher.status) {
            descendants_signal(&launcher.pid, 1, SIGKILL);
            launcher.deadline = WF_NEVER;
        }
        if (wf_now() >= launcher.deadline) time_out(options);
        if (poll(sources, SOURCES, milliseconds_until(launcher.deadline)) <= 0) continue;
        for (struct signalfd_siginfo signal; read(sources[SIGNALS].fd, &signal, sizeof signal) > 0;)
            on_signal((int)signal.ssi_signo);
        if (sources[PARENT].revents) {
            sources[PARENT].fd = -1;
            end_job(EXIT_FAILURE);
        }
    }
    if (launcher.status) return launcher.status;
    return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : STATUS_SIGNAL_BASE + WTERMSIG(wait_status);
}

int hand_over(const struct options *options, const struct layout *layout, const sigset_t *signals,
              const sigset_t *original_mask)
{
    char **command = launcher_command(options, layout);
    launcher.deadline = options->timeout > 0 ? wf_deadline(options->timeout) : WF_NEVER;
    start(layout->launcher.executable, command, original_mask);
    if (options->for_parent) spawn_tell_parent("");
    int status = await_launcher(options, signals);
    if (options->for_parent)
        spawn_tell_parent(
            new_text("%s, which ran %s, exited with status %d", *command, options->programs->command, status));
    return status;
}
