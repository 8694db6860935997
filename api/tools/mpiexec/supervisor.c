#include "api/tools/mpiexec/supervisor.h"

#include "api/tools/mpiexec/deadline.h"
#include "api/tools/mpiexec/descendants.h"
#include "api/tools/mpiexec/fatal.h"
#include "api/tools/mpiexec/inspection.h"
#include "api/tools/mpiexec/launch.h"
#include "api/tools/mpiexec/namespace.h"
#include "api/tools/mpiexec/output.h"
#include "api/tools/mpiexec/server.h"
#include "api/tools/mpiexec/sink.h"
#include "api/tools/mpiexec/spawn.h"
#include "providers-glue/mpiexec.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#define SIGNAL_GRACE (3 * WF_SECOND) /* For ranks to act on a signal that ends the job. */
#define TIMEOUT_GRACE (500 * WF_MS)
#define LINGER WF_SECOND /* For what ranks leave running, and for a reader once the user wants an end. */

enum { SIGNALS, MAIL, PARENT, OUTPUT_DONE, SOURCES };

static struct {
    struct pollfd sources[SOURCES];
    double timeout;
    int64_t timeout_at;
    bool interrupted; /* By a signal or the timeout. */
} supervisor = {.sources = {{-1, POLLIN, 0}, {-1, POLLIN, 0}, {-1, POLLIN, 0}, {-1, POLLIN, 0}}};

/* Whoever wanted the jobs is gone. */
static _Noreturn void abandon(void)
{
    descendants_kill();
    _exit(EXIT_FAILURE);
}

static bool reap(pid_t which)
{
    int wait_status;
    pid_t pid = descendants_reap(which, &wait_status);
    if (pid <= 0) return false;
    server_read_mail();
    jobs_process_ended(pid, wait_status);
    return true;
}

static void interrupt(const struct signalfd_siginfo *signal)
{
    if (supervisor.interrupted) return;
    supervisor.interrupted = true;
    int number = (int)signal->ssi_signo;
    if (jobs_are_running()) say("ending the job on signal %d (%s)", number, strsignal(number));
    bool from_terminal = signal->ssi_code == SI_KERNEL; /* Then the ranks have it already. */
    jobs_end(STATUS_SIGNAL_BASE + number, from_terminal ? 0 : number, SIGNAL_GRACE);
}

static void on_signal(const struct signalfd_siginfo *signal)
{
    int number = (int)signal->ssi_signo;
    if (number == SIGNAL_GUARD_DIED) abandon();
    if (number == SIGCHLD) {
        reap((pid_t)signal->ssi_pid); /* The first to end, and so the one to blame. */
        while (reap(-1)) continue;
    } else if (number == SIGUSR1 || number == SIGUSR2) {
        if ((pid_t)signal->ssi_pid == getppid()) jobs_signal(number); /* Otherwise it went to the whole group. */
    } else if (number != SIGPIPE) {
        interrupt(signal);
    }
}

static void time_out(void)
{
    supervisor.timeout_at = WF_NEVER;
    supervisor.interrupted = true;
    say("ending the job at its timeout of %g s", supervisor.timeout);
    jobs_explain();
    jobs_end(STATUS_TIMEOUT, SIGTERM, TIMEOUT_GRACE);
}

static void handle_events(int64_t deadline)
{
    int64_t next = jobs_keep_time();
    next = WF_MIN(next, WF_MIN(deadline, supervisor.timeout_at));
    struct pollfd *sources = supervisor.sources;
    if (poll(sources, SOURCES, milliseconds_until(next)) < 0 && errno != EINTR) fatal("cannot wait: %m");

    if (sources[PARENT].revents) abandon();
    for (struct signalfd_siginfo signal; read(sources[SIGNALS].fd, &signal, sizeof signal) > 0;) on_signal(&signal);
    if (sources[MAIL].revents) server_read_mail();
    if (wf_now() >= supervisor.timeout_at) time_out();
}

static void start_first_job(const struct options *options)
{
    bool for_parent = options->for_parent;
    jobs_set_policy(&options->policy);
    namespace_set_universe(options->universe_size);
    wf_status status =
        for_parent ? spawn_for_parent(options) : job_start(options->programs, options->program_count, NULL);
    if (status == WF_OK) return;
    if (!for_parent) say("%s", wf_last_error());
    jobs_end(STATUS_CANNOT_START, 0, 0);
}

/* After a good run, a filter that a rank's output goes through may need a moment more. */
static void clear_stragglers(void)
{
    int64_t deadline = wf_now() + LINGER;
    while (jobs_failure_status() < 0 && descendants_exist() && wf_now() < deadline) handle_events(deadline);
    descendants_kill();
}

static void await_reader(void)
{
    supervisor.sources[OUTPUT_DONE].fd = output_finish();
    int64_t deadline = WF_NEVER;
    while (!supervisor.sources[OUTPUT_DONE].revents && wf_now() < deadline) {
        if (supervisor.interrupted && deadline == WF_NEVER) deadline = wf_now() + LINGER;
        handle_events(deadline);
    }
}

static int final_status(void)
{
    errno = sinks_error();
    bool lost_output = errno != 0 && errno != EPIPE;
    if (lost_output) fprintf(stderr, "mpiexec: cannot write the job's output: %m\n");
    return jobs_failure_status() >= 0 ? jobs_failure_status() : lost_output;
}

int supervise(const struct options *options, const sigset_t *signals, const sigset_t *original_mask)
{
    supervisor.timeout = options->timeout;
    supervisor.timeout_at = options->timeout > 0 ? wf_now() + (int64_t)(options->timeout * WF_SECOND) : WF_NEVER;
    descendants_adopt();
    launch_prepare(original_mask, options->environment);
    output_start(options->tag_output);
    supervisor.sources[SIGNALS].fd = signalfd(-1, signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (supervisor.sources[SIGNALS].fd < 0) fatal("cannot watch for signals: %m");
    supervisor.sources[MAIL].fd = server_start();
    if (options->for_parent) supervisor.sources[PARENT].fd = WF_PARENT_SOCKET;

    start_first_job(options);
    while (jobs_are_running()) handle_events(WF_NEVER);
    clear_stragglers();
    await_reader();
    return final_status();
}
