/* The processes that a checkpoint holds: mpiexec and all below it, or a program that runs alone. */
#pragma once

#include <glob.h>
#include <sys/types.h>

#include "providers-glue/status.h"

struct tree {
    pid_t *pids; /* The root is the first. */
    size_t count;
};

/* The mpiexec that the user started, above a rank. 0 if there is none. */
pid_t tree_find_mpiexec(pid_t rank);

struct tree tree_list(pid_t root);
bool tree_holds(const struct tree *tree, pid_t pid);

/* The highest number that a thread of it has, as it sees itself. */
int tree_last_pid(const struct tree *tree);

/* The links in /proc/PID/fd. */
glob_t list_descriptors(pid_t pid);

/* A process's number in its own namespace. */
pid_t inner_pid(pid_t pid);

/* A namespace of this process's ("pid", "mnt" or "net"), or -1 if it is the same as ours. */
int open_namespace(pid_t pid, const char *kind);
