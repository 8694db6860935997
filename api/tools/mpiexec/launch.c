#include "api/tools/mpiexec/launch.h"

#include "api/tools/mpiexec/built_in_mpi.h"
#include "api/tools/mpiexec/fatal.h"
#include "api/tools/mpiexec/namespace.h"
#include "api/tools/mpiexec/output.h"
#include "providers-glue/redirect.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { DESCRIPTORS_PER_RANK = 3, SPARE_DESCRIPTORS = 48 };

static struct {
    char **environment;
    sigset_t signal_mask;
    struct rlimit descriptors;
    int no_input;
} inherited;

/* All that a child needs between fork and exec, where it must not allocate. */
struct launch {
    const struct wf_program_files *files;
    int program;
    char **arguments, **environment;
    int input, outputs[2];
    cpu_set_t *cpus;
    size_t cpus_bytes;
    pid_t launcher;
    int complaints; /* A pipe for a struct complaint, which closes at exec. */
};

struct complaint {
    int program, error;
};

void launch_prepare(const sigset_t *signal_mask, char *const *extra)
{
    inherited.environment = need(wf_environment_merge(environ, extra));
    inherited.signal_mask = *signal_mask;
    inherited.no_input = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (inherited.no_input < 0) fatal("cannot open /dev/null: %m");
    getrlimit(RLIMIT_NOFILE, &inherited.descriptors);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){inherited.descriptors.rlim_max, inherited.descriptors.rlim_max});
}

int launch_expected_threads(const struct wf_program *program)
{
    char **environment = need(wf_environment_merge(inherited.environment, program->environment));
    long threads = strtol(wf_environment_value(environment, "OMP_NUM_THREADS"), NULL, 10);
    free(environment);
    return threads < 1 ? 1 : (int)WF_MIN(threads, INT_MAX);
}

wf_status launch_check_room(int ranks)
{
    rlim_t needed = (rlim_t)ranks * DESCRIPTORS_PER_RANK + SPARE_DESCRIPTORS, limit = inherited.descriptors.rlim_max;
    if (needed <= limit) return WF_OK;
    return wf_fail(WF_ERR_SPAWN, "%d ranks need %lu descriptors, and the limit (ulimit -Hn) is %lu", ranks,
                   (unsigned long)needed, (unsigned long)limit);
}

static _Noreturn void become_rank(const struct launch *launch)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launch->launcher) _exit(EXIT_FAILURE);
    if (launch->cpus) sched_setaffinity(0, launch->cpus_bytes, launch->cpus);
    if (dup2(launch->input, STDIN_FILENO) >= 0 && dup2(launch->outputs[0], STDOUT_FILENO) >= 0 &&
        dup2(launch->outputs[1], STDERR_FILENO) >= 0 && chdir(launch->files->directory) == 0) {
        setrlimit(RLIMIT_NOFILE, &inherited.descriptors);
        sigprocmask(SIG_SETMASK, &inherited.signal_mask, NULL);
        execve(launch->files->executable, launch->arguments, launch->environment);
    }
    WF_UNUSED ssize_t told =
        write(launch->complaints, &(struct complaint){launch->program, errno}, sizeof(struct complaint));
    _exit(STATUS_CANNOT_START);
}

static wf_status fork_rank(struct job *job, int rank, struct launch *launch)
{
    char tag[32];
    if (job->number)
        snprintf(tag, sizeof tag, "[%d.%d] ", job->number, rank);
    else
        snprintf(tag, sizeof tag, "[%d] ", rank);
    bool has_input = job->number == 0 && rank == 0;
    wf_status status = output_open(tag, has_input, launch->outputs);
    if (status != WF_OK) return status;
    launch->input = has_input ? STDIN_FILENO : inherited.no_input;
    launch->cpus = binding_mask(job->binding, rank, &launch->cpus_bytes);

    pid_t pid = fork();
    if (pid == 0) become_rank(launch);
    if (pid < 0) {
        status = wf_fail(WF_ERR_SPAWN, "cannot make a process: %m");
    } else {
        job->pids[rank] = pid;
        job->running++;
    }
    CPU_FREE(launch->cpus);
    close(launch->outputs[0]);
    close(launch->outputs[1]);
    return status;
}

static wf_status start_rank(struct job *job, int rank, struct launch launch)
{
    char **identity;
    wf_status status = namespace_variables(job, rank, &identity);
    if (status != WF_OK) return status;
    launch.environment = need(wf_environment_merge(launch.environment, identity));
    status = fork_rank(job, rank, &launch);
    free(launch.environment);
    for (char **variable = identity; *variable; variable++) free(*variable);
    free(identity);
    return status;
}

static wf_status start_program(struct job *job, const struct wf_program *program, struct launch launch)
{
    const char *other_mpi = built_in_mpi(launch.files->executable);
    if (other_mpi)
        return wf_fail(WF_ERR_SPAWN,
                       "cannot start %s: it has %s linked in statically, which Weft cannot replace. Link it to a "
                       "shared MPICH, or with Weft's mpicc",
                       program->command, other_mpi);
    char *directory = program->directory ? new_text("PWD=%s", launch.files->directory) : NULL;
    char **given = need(wf_environment_merge(inherited.environment, program->environment));
    struct wf_redirect redirect;
    wf_status status = wf_redirect_settings(given, &redirect);
    char **redirected = need(wf_environment_merge(given, redirect.variables));
    launch.environment = need(wf_environment_merge(redirected, (char *[]){directory, NULL}));
    /* Programs start copies of themselves by argv[0], so it must hold where they run. */
    const char *name = program->directory || program->path ? launch.files->executable : program->command;
    launch.arguments = need(wf_command_words(name, program->arguments));

    for (int i = 0; i < program->count && status == WF_OK; i++) status = start_rank(job, job->running, launch);
    free(launch.arguments);
    free(launch.environment);
    free(redirected);
    free(given);
    wf_redirect_free(&redirect);
    free(directory);
    return status == WF_OK ? WF_OK : wf_fail(status, "cannot start %s: %s", program->command, wf_last_error());
}

static wf_status await_execs(int complaints, const struct wf_program *programs)
{
    struct complaint complaint;
    if (TEMP_FAILURE_RETRY(read(complaints, &complaint, sizeof complaint)) != sizeof complaint) return WF_OK;
    errno = complaint.error;
    return wf_fail(WF_ERR_SPAWN, "cannot start %s: %m%s", programs[complaint.program].command,
                   errno == ENOENT ? " (its interpreter is missing)" : "");
}

wf_status launch_ranks(struct job *job, const struct wf_program *programs, const struct wf_program_files *files,
                       int count)
{
    int complaints[2];
    if (pipe2(complaints, O_CLOEXEC) != 0) return wf_fail(WF_ERR_SPAWN, "cannot start %s: %m", programs->command);
    wf_status status = WF_OK;
    for (int i = 0; i < count && status == WF_OK; i++) {
        struct launch launch = {.files = &files[i], .program = i, .launcher = getpid(), .complaints = complaints[1]};
        status = start_program(job, &programs[i], launch);
    }
    close(complaints[1]);
    if (status == WF_OK) status = await_execs(complaints[0], programs);
    close(complaints[0]);
    return status;
}
