#include "api/tools/weft/checkpoint/tree.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/tools/weft/commands.h"
#include "providers-glue/procfs.h"

static pid_t parent_of(pid_t pid)
{
    struct wf_task task;
    return wf_task_read(pid, 0, &task) ? task.parent : 0;
}

static bool is_mpiexec(pid_t pid)
{
    char link[32], program[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", pid);
    return readlink(link, program, sizeof program - 1) > 0 && strstr(basename(program), "mpiexec");
}

/* mpiexec is two processes, and there may be scripts between those and a rank. */
pid_t tree_find_mpiexec(pid_t rank)
{
    for (pid_t pid = parent_of(rank); pid > 0; pid = parent_of(pid))
        if (is_mpiexec(pid) && is_mpiexec(parent_of(pid))) return parent_of(pid);
    return 0;
}

static void add(struct tree *tree, pid_t pid)
{
    tree->pids = allocated(reallocarray(tree->pids, tree->count + 1, sizeof *tree->pids));
    tree->pids[tree->count++] = pid;
}

static glob_t list_threads(pid_t pid, const char *file)
{
    char pattern[64];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/%s", pid, file);
    glob(pattern, GLOB_NOSORT, NULL, &found);
    return found;
}

glob_t list_descriptors(pid_t pid)
{
    char pattern[32];
    glob_t found = {0};
    snprintf(pattern, sizeof pattern, "/proc/%d/fd/*", pid);
    glob(pattern, GLOB_NOSORT, NULL, &found);
    return found;
}

static void add_children(struct tree *tree, const char *path)
{
    FILE *children = fopen(path, "re");
    if (!children) return;
    for (char word[16]; fscanf(children, "%15s", word) == 1;) add(tree, (pid_t)strtol(word, NULL, 10));
    fclose(children);
}

struct tree tree_list(pid_t root)
{
    struct tree tree = {0};
    add(&tree, root);
    for (size_t i = 0; i < tree.count; i++) {
        glob_t lists = list_threads(tree.pids[i], "children");
        for (size_t j = 0; j < lists.gl_pathc; j++) add_children(&tree, lists.gl_pathv[j]);
        globfree(&lists);
    }
    return tree;
}

bool tree_holds(const struct tree *tree, pid_t pid)
{
    for (size_t i = 0; i < tree->count; i++)
        if (tree->pids[i] == pid) return true;
    return false;
}

/* The line has its number in each namespace, from ours inwards. */
static pid_t read_inner_pid(const char *status_path)
{
    char status[8192], *line;
    if (!wf_proc_read(status, sizeof status, "%s", status_path) || !(line = strstr(status, "\nNSpid:"))) return 0;
    line[strcspn(line + 1, "\n") + 1] = '\0';
    return (pid_t)strtol(strrchr(line, '\t'), NULL, 10);
}

pid_t inner_pid(pid_t pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/status", pid);
    return read_inner_pid(path);
}

int tree_last_pid(const struct tree *tree)
{
    int last = 0;
    for (size_t i = 0; i < tree->count; i++) {
        glob_t threads = list_threads(tree->pids[i], "status");
        for (size_t j = 0; j < threads.gl_pathc; j++) {
            int pid = read_inner_pid(threads.gl_pathv[j]);
            last = WF_MAX(last, pid);
        }
        globfree(&threads);
    }
    return last;
}

int open_namespace(pid_t pid, const char *kind)
{
    char own[32], path[64];
    struct stat ours, theirs;
    snprintf(own, sizeof own, "/proc/self/ns/%s", kind);
    snprintf(path, sizeof path, "/proc/%d/ns/%s", pid, kind);
    bool differs = stat(own, &ours) == 0 && stat(path, &theirs) == 0 && ours.st_ino != theirs.st_ino;
    return differs ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}
