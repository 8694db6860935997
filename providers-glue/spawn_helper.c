#include "providers-glue/spawn_helper.h"

#include "install-paths.h"
#include "providers-glue/launcher.h"
#include "providers-glue/list.h"
#include "providers-glue/mpiexec.h"
#include "providers-glue/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct helper {
    struct wf_list link;
    pid_t pid;
    int socket;
    uint64_t ticket;
    wf_helper_report *report;
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct wf_list unwatched; /* Each has a new thread coming for it. */
    int running;
    pid_t parent; /* A forked copy of this process has no helpers. */
} helpers = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, WF_LIST_EMPTY(helpers.unwatched), 0, 0};

static void count_helpers(int change)
{
    pthread_mutex_lock(&helpers.lock);
    helpers.running += change;
    if (change > 0) helpers.parent = getpid();
    pthread_cond_broadcast(&helpers.changed);
    pthread_mutex_unlock(&helpers.lock);
}

/* Like mpiexec, a process that ends in good order lasts until its jobs have ended. Any other takes them with it. */
__attribute__((destructor)) static void await_helpers(void)
{
    if (helpers.parent != getpid() || wf_launcher.leaves != wf_launcher.joins) return;
    pthread_mutex_lock(&helpers.lock);
    while (helpers.running > 0) pthread_cond_wait(&helpers.changed, &helpers.lock);
    pthread_mutex_unlock(&helpers.lock);
}

static void write_program(FILE *out, const struct wf_program *program)
{
    fprintf(out, "-n=%d%c-wdir=%s%c", program->count, 0, program->directory, 0);
    if (program->host) fprintf(out, "-host=%s%c", program->host, 0);
    if (program->path) fprintf(out, "-path=%s%c", program->path, 0);
    if (wf_launcher.is_slurm) fprintf(out, "-as-step%c", 0);
    for (char *const *variable = program->environment; variable && *variable; variable++)
        fprintf(out, "-env=%s%c", *variable, 0);
    size_t count = wf_count_words(program->arguments);
    fprintf(out, "-words=%zu%c--%c%s%c", count + 1, 0, 0, program->command, 0);
    for (size_t i = 0; i < count; i++) fprintf(out, "%s%c", program->arguments[i], 0);
}

static bool send_all(int socket, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(socket, (const char *)bytes + done, count - done, MSG_NOSIGNAL));
        if (sent < 0) return false;
        done += (size_t)sent;
    }
    return true;
}

/* The arguments go through the socket, since other users can read a command line. */
static wf_status send_request(int socket, const struct wf_program *programs, int count)
{
    char *text = NULL;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    if (!out) return wf_no_memory();
    for (int i = 0; i < count; i++) {
        fprintf(out, "%s%c", i ? ":" : "mpiexec", 0);
        write_program(out, &programs[i]);
    }
    bool complete = !ferror(out);
    wf_status status = fclose(out) == 0 && complete ? WF_OK : wf_no_memory();
    if (status == WF_OK && !(send_all(socket, &bytes, sizeof bytes) && send_all(socket, text, bytes)))
        status = wf_fail(WF_ERR_SPAWN, "cannot start %s: mpiexec does not listen: %m", programs->command);
    free(text);
    return status;
}

static bool receive_text(int socket, char text[WF_ERROR_TEXT_SIZE])
{
    for (size_t done = 0; done < WF_ERROR_TEXT_SIZE;) {
        ssize_t received = TEMP_FAILURE_RETRY(recv(socket, text + done, WF_ERROR_TEXT_SIZE - done, 0));
        if (received <= 0) return false;
        done += (size_t)received;
    }
    text[WF_ERROR_TEXT_SIZE - 1] = '\0';
    return true;
}

static wf_status await_start(int socket, const char *command)
{
    char refusal[WF_ERROR_TEXT_SIZE];
    if (!receive_text(socket, refusal)) return wf_fail(WF_ERR_SPAWN, "cannot start %s: mpiexec has failed", command);
    return *refusal ? wf_fail(WF_ERR_SPAWN, "%s", refusal) : WF_OK;
}

static void find_mpiexec(char path[PATH_MAX])
{
    Dl_info library;
    const char *file = dladdr(&helpers, &library) ? library.dli_fname : "";
    char real[PATH_MAX];
    if (realpath(file, real)) file = real;
    snprintf(path, PATH_MAX, "%.*s" WF_BIN_FROM_LIB "/mpiexec", (int)(basename(file) - file), file);
}

/* Returns an errno. The helper gets our output, its socket, and no other descriptor. */
static int run_mpiexec(const char *path, int socket, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);

    int error = posix_spawn_file_actions_adddup2(&actions, socket, WF_PARENT_SOCKET);
    if (!error) error = posix_spawn_file_actions_addclosefrom_np(&actions, WF_PARENT_SOCKET + 1);
    if (!error) error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    char *const arguments[] = {(char *)"mpiexec", (char *)WF_PARENT_OPTION, NULL};
    if (!error) error = posix_spawn(pid, path, &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

static wf_status start_helper(struct helper *helper, const char *command)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return wf_fail(WF_ERR_SPAWN, "cannot start %s: %m", command);
    char path[PATH_MAX];
    find_mpiexec(path);
    int error = run_mpiexec(path, ends[1], &helper->pid);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        errno = error;
        return wf_fail(WF_ERR_SPAWN, "cannot start %s, for want of %s: %m", command, path);
    }
    helper->socket = ends[0];
    count_helpers(+1);
    return WF_OK;
}

/* The application may have reaped the helper itself. The socket tells of its end either way. */
static void reap(struct helper *helper)
{
    for (char rest[WF_ERROR_TEXT_SIZE]; receive_text(helper->socket, rest);) continue;
    TEMP_FAILURE_RETRY(waitpid(helper->pid, NULL, 0));
    close(helper->socket);
    free(helper);
    count_helpers(-1);
}

static void *watch(WF_UNUSED void *argument)
{
    pthread_mutex_lock(&helpers.lock);
    struct helper *helper = WF_CONTAINER(helpers.unwatched.next, struct helper, link);
    wf_list_remove(&helper->link);
    pthread_mutex_unlock(&helpers.lock);

    char how[WF_ERROR_TEXT_SIZE];
    helper->report(helper->ticket, receive_text(helper->socket, how) ? how : "the spawned job's mpiexec was killed");
    reap(helper);
    return NULL;
}

static wf_status start_watching(struct helper *helper)
{
    pthread_t watcher;
    pthread_mutex_lock(&helpers.lock);
    bool started = wf_thread_start(&watcher, "weft-spawned", watch) == WF_OK;
    if (started) {
        wf_list_append(&helpers.unwatched, &helper->link);
        pthread_detach(watcher);
    }
    pthread_mutex_unlock(&helpers.lock);
    return started ? WF_OK : WF_ERR_SPAWN;
}

wf_status wf_helper_spawn(const struct wf_program *programs, int count, uint64_t ticket, wf_helper_report *report)
{
    struct helper *helper = malloc(sizeof *helper);
    if (!helper) return wf_no_memory();
    *helper = (struct helper){.ticket = ticket, .report = report};
    wf_status status = start_helper(helper, programs->command);
    if (status != WF_OK) {
        free(helper);
        return status;
    }
    status = send_request(helper->socket, programs, count);
    if (status == WF_OK) status = await_start(helper->socket, programs->command);
    if (status == WF_OK) status = start_watching(helper);
    if (status == WF_OK) return WF_OK;
    shutdown(helper->socket, SHUT_WR);
    reap(helper);
    return status;
}
