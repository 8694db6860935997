/* mpiexec is two processes, so that SIGKILL to either leaves the other to clear up. The one that the user started is
 * the guard: it passes signals to its child, the supervisor, which does the work. */
#include "api/tools/mpiexec/descendants.h"
#include "api/tools/mpiexec/fatal.h"
#include "api/tools/mpiexec/handover.h"
#include "api/tools/mpiexec/inspection.h"
#include "api/tools/mpiexec/output.h"
#include "api/tools/mpiexec/remote_rank.h"
#include "api/tools/mpiexec/spawn.h"
#include "api/tools/mpiexec/supervisor.h"
#include "providers-glue/mpiexec.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* If one is closed, the next file that is opened would take its place. */
static void fill_standard_descriptors(void)
{
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) fatal("cannot open /dev/null: %m");
}

/* mpiexec may itself have been started by a rank. Only PMIx's settings are kept. */
static void forget_outer_launcher(void)
{
    for (size_t i = 0; environ[i];) {
        const char *variable = environ[i];
        char *name = need(strndup(variable, strcspn(variable, "=")));
        bool is_setting = strstr(name, "PMIX_MCA_") == name || strstr(name, "PMIX_OUTPUT_") == name ||
                          strstr(name, "PMIX_INSTALL_PREFIX") == name;
        if (strstr(name, "PMIX_") == name && !is_setting) unsetenv(name);
        if (environ[i] == variable) i++;
        free(name);
    }
}

static void block_signals(sigset_t *signals, sigset_t *original_mask)
{
    const int handled[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGNAL_GUARD_DIED};
    sigemptyset(signals);
    for (size_t i = 0; i < WF_LENGTH(handled); i++) sigaddset(signals, handled[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) sigaddset(signals, SIGHUP); /* nohup */
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, signals, original_mask);
}

static int guard(pid_t supervisor, const sigset_t *signals)
{
    int wait_status;
    while (waitpid(supervisor, &wait_status, WNOHANG) == 0) {
        int number = sigwaitinfo(signals, NULL);
        if (number > 0 && number != SIGCHLD) kill(supervisor, number);
    }
    if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
    descendants_kill();
    int number = WTERMSIG(wait_status);
    fprintf(stderr, "mpiexec: killed by signal %d (%s)\n", number, strsignal(number));
    return STATUS_SIGNAL_BASE + number;
}

static void plan(struct options *options, struct layout *layout)
{
    wf_status status = layout_plan(options, layout);
    if (status == WF_OK) return;
    if (options->for_parent)
        spawn_tell_parent(wf_last_error());
    else
        say("%s", wf_last_error());
    _exit(status == WF_ERR_SPAWN ? STATUS_CANNOT_START : STATUS_USAGE);
}

int main(int count, char **words)
{
    static struct options options;
    static struct layout layout;
    if (count > 1 && strcmp(words[1], REMOTE_RANK_OPTION) == 0) remote_rank_run(count - 1, words + 1);
    fill_standard_descriptors();
    if (count == 2 && strcmp(words[1], WF_PARENT_OPTION) == 0)
        spawn_read_parent(&options);
    else
        options_parse(count, words, &options);
    plan(&options, &layout);
    forget_outer_launcher();
    inspection_prepare(&options, &layout);

    sigset_t signals, original_mask;
    block_signals(&signals, &original_mask);
    if (layout.starter != BY_MPIEXEC) _exit(hand_over(&options, &layout, &signals, &original_mask));
    descendants_adopt();
    pid_t guard_pid = getpid(), supervisor = fork();
    if (supervisor < 0) fatal("cannot make a process: %m");
    if (supervisor > 0) _exit(guard(supervisor, &signals));

    prctl(PR_SET_PDEATHSIG, SIGNAL_GUARD_DIED);
    if (getppid() != guard_pid) _exit(EXIT_FAILURE);
    /* PMIx_server_finalize can hang, and the server has made no file that it would remove. */
    _exit(supervise(&options, &signals, &original_mask));
}
