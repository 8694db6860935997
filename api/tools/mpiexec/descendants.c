#include "api/tools/mpiexec/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct process {
    pid_t pid, parent;
};

struct census {
    struct process *all; /* Sorted by parent. */
    size_t count, capacity;
};

static bool adopting;

void descendants_adopt(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    adopting = true;
}

/* The file reads "pid (name) state parent ...", and the name may hold anything. 0 if the process is gone. */
static pid_t read_parent(pid_t pid)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    text[WF_MAX(length, 0)] = '\0';
    const char *name_end = strrchr(text, ')');
    return name_end && strlen(name_end) > strlen(") S ") ? (pid_t)strtol(name_end + strlen(") S "), NULL, 10) : 0;
}

static bool record(struct census *census, pid_t pid)
{
    if (census->count == census->capacity) {
        size_t capacity = 2 * census->capacity + 256;
        struct process *larger = reallocarray(census->all, capacity, sizeof *larger);
        if (!larger) return false;
        census->all = larger;
        census->capacity = capacity;
    }
    census->all[census->count++] = (struct process){pid, read_parent(pid)};
    return true;
}

static int by_parent(const void *a, const void *b)
{
    return ((const struct process *)a)->parent - ((const struct process *)b)->parent;
}

/* This serves the way out of a fatal error too, so it makes do with what it can get. */
static struct census take_census(void)
{
    struct census census = {0};
    DIR *folder = opendir("/proc");
    if (!folder) return census;
    for (struct dirent *entry; (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && !record(&census, pid)) break;
    }
    closedir(folder);
    if (census.all) qsort(census.all, census.count, sizeof *census.all, by_parent);
    return census;
}

static size_t signal_tree(const struct census *census, pid_t root, int signal)
{
    size_t reached = root != getpid() && kill(root, signal) == 0;
    if (!census->all) return reached;
    const struct process *child =
        bsearch(&(struct process){.parent = root}, census->all, census->count, sizeof *child, by_parent);
    if (!child) return reached;
    while (child > census->all && child[-1].parent == root) child--;
    for (; child < census->all + census->count && child->parent == root; child++)
        reached += signal_tree(census, child->pid, signal);
    return reached;
}

size_t descendants_signal(const pid_t *roots, size_t count, int signal)
{
    struct census census = take_census();
    size_t reached = 0;
    for (size_t i = 0; i < count; i++)
        if (roots[i]) reached += signal_tree(&census, roots[i], signal);
    free(census.all);
    return reached;
}

bool descendants_exist(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* libfabric's shm provider names its files PID:UID:N, and leaves them if the process does not close its endpoint. */
static void sweep_up_after(pid_t pid)
{
    char pattern[64];
    glob_t files;
    snprintf(pattern, sizeof pattern, "/dev/shm/%d:%u:*", pid, getuid());
    if (glob(pattern, GLOB_NOSORT, NULL, &files) == 0)
        for (size_t i = 0; i < files.gl_pathc; i++) unlink(files.gl_pathv[i]);
    globfree(&files);
}

/* Until it is reaped, no other process can have its number. */
pid_t descendants_reap(pid_t which, int *wait_status)
{
    siginfo_t ended = {0};
    if (waitid(which < 0 ? P_ALL : P_PID, (id_t)which, &ended, WEXITED | WNOHANG | WNOWAIT) || !ended.si_pid) return 0;
    sweep_up_after(ended.si_pid);
    return waitpid(ended.si_pid, wait_status, 0);
}

/* A process may fork between the census and its death, so it takes rounds. One that belongs to another user by now, or
 * is stuck in the kernel, must not hold mpiexec for long. */
void descendants_kill(void)
{
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    pid_t self = getpid();
    for (int64_t end = wf_now() + 5 * WF_SECOND; adopting && descendants_exist() && wf_now() < end;) {
        if (descendants_signal(&self, 1, SIGKILL) == 0) return;
        sigtimedwait(&child_ended, NULL, &(struct timespec){.tv_nsec = 100 * WF_MS});
        while (descendants_reap(-1, NULL) > 0) continue;
    }
}
