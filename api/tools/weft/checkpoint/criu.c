#include "api/tools/weft/checkpoint/criu.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/tools/weft/commands.h"

enum { MOST_ERRORS_SHOWN = 3 };

void criu_add(struct criu *criu, const char *format, ...)
{
    va_list values;
    criu->words = allocated(reallocarray(criu->words, (size_t)criu->count + 2, sizeof *criu->words));
    va_start(values, format);
    if (vasprintf(&criu->words[criu->count], format, values) < 0) die("out of memory");
    va_end(values);
    criu->words[++criu->count] = NULL;
}

static void pass_on(int descriptor)
{
    fcntl(descriptor, F_SETFD, 0);
}

void criu_substitute(struct criu *criu, const char *name, int descriptor)
{
    pass_on(descriptor);
    criu_add(criu, "--inherit-fd=fd[%d]:%s", descriptor, name + (*name == '/'));
}

static bool is_installed(int log)
{
    pid_t pid;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    bool started =
        !posix_spawnp(&pid, "criu", &actions, NULL, (char *[]){(char[]){"criu"}, (char[]){"-V"}, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (started) waitpid(pid, NULL, 0);
    return started;
}

wf_status criu_prepare(struct criu *criu, const char *action, int images)
{
    *criu = (struct criu){.log = memfd_create("criu-log", MFD_CLOEXEC)};
    if (criu->log < 0) return wf_fail(WF_ERR_SYSTEM, "cannot make a file for CRIU's log: %m");
    if (geteuid() != 0) return wf_fail(WF_ERR_SYSTEM, "CRIU needs the rights of root");
    if (!is_installed(criu->log)) return wf_fail(WF_ERR_SYSTEM, "CRIU is not installed, or 'criu' is not on the PATH");
    pass_on(images);
    criu_add(criu, "criu");
    criu_add(criu, "%s", action);
    criu_add(criu, "--images-dir=/proc/self/fd/%d", images);
    criu_add(criu, "--shell-job");
    criu_add(criu, "--tcp-established"); /* Between the ranks and PMIx's server. */
    criu_add(criu, "--file-locks");
    criu_add(criu, "--manage-cgroups=ignore");
    return WF_OK;
}

void criu_free(struct criu *criu)
{
    for (int i = 0; i < criu->count; i++) free(criu->words[i]);
    free(criu->words);
    if (criu->log >= 0) close(criu->log);
}

void criu_become(const struct criu *criu, int input)
{
    sigset_t none;
    sigemptyset(&none);
    dup2(input, STDIN_FILENO);
    dup2(criu->log, STDOUT_FILENO);
    dup2(criu->log, STDERR_FILENO);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(criu->words[0], criu->words);
    dprintf(STDERR_FILENO, "Error: cannot start %s: %m\n", criu->words[0]);
    _exit(EXIT_FAILURE);
}

/* ---- Failures ---- */

static const struct symptom {
    const char *text, *meaning;
    wf_status status;
} symptoms[] = {
    {"No space left on device", "the disk is full", WF_ERR_SYSTEM},
    {"Disk quota exceeded", "the disk quota is used up", WF_ERR_SYSTEM},
    {"Address already in use", "an address of the job's is in use", WF_ERR_PORT},
    {"Cannot assign requested address", "an address of the job's cannot be had", WF_ERR_PORT},
    {"Could not initialize kernel features", "this CRIU does not work on this kernel, or lacks rights", WF_ERR_SYSTEM},
    {"has bad size", "a file that the job had open has changed", WF_ERR_SYSTEM},
    {"Operation not permitted", "CRIU lacks a right", WF_ERR_SYSTEM},
};

static const struct symptom *find_symptom(const char *line)
{
    for (size_t i = 0; i < WF_LENGTH(symptoms); i++)
        if (strstr(line, symptoms[i].text)) return &symptoms[i];
    return NULL;
}

static bool tells_of_failure(const char *line)
{
    static const char *const harmless[] = {"RLIMIT_NOFILE", "Unable to create tun", "exited, status=", "filter -D"};
    for (size_t i = 0; i < WF_LENGTH(harmless); i++)
        if (strstr(line, harmless[i])) return false;
    return strstr(line, "Error");
}

static wf_status explain(FILE *log, int wait_status)
{
    const struct symptom *symptom = NULL;
    char *line = NULL;
    size_t size = 0;
    wf_set_last_error("%s", WIFSIGNALED(wait_status) ? strsignal(WTERMSIG(wait_status)) : "");
    for (int shown = 0; getline(&line, &size, log) > 0;) {
        if (!tells_of_failure(line)) continue;
        if (!symptom) symptom = find_symptom(line);
        if (shown++ < MOST_ERRORS_SHOWN)
            wf_set_last_error("%s\n  %.*s", wf_last_error(), (int)strcspn(line, "\n"), line);
    }
    free(line);
    if (symptom) return wf_fail(symptom->status, "%s. CRIU says:%s", symptom->meaning, wf_last_error());
    return wf_fail(WF_ERR_SYSTEM, "CRIU failed: %s", wf_last_error());
}

wf_status criu_wait(const struct criu *criu)
{
    int wait_status;
    if (waitpid(criu->pid, &wait_status, 0) < 0) return wf_fail(WF_ERR_SYSTEM, "cannot wait for CRIU: %m");
    if (wait_status == 0) return WF_OK;
    FILE *log = allocated(fdopen(dup(criu->log), "r"));
    rewind(log);
    wf_status status = explain(log, wait_status);
    fclose(log);
    return status;
}
