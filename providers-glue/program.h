/* A program to start as ranks of a job. */
#pragma once

#include "providers-glue/status.h"

#include <limits.h>

struct wf_program {
    const char *command;
    int count;
    /* The rest may be NULL. The lists end in NULL. */
    char *const *arguments;   /* Those that follow the command. */
    char *const *environment; /* "NAME=value", over what is inherited. */
    const char *directory;    /* To start in, instead of the caller's. */
    const char *path;         /* Directories to search before PATH, with colons between them. */
    const char *host;
};

/* Absolute paths. */
struct wf_program_files {
    char executable[PATH_MAX], directory[PATH_MAX];
};

/* Searches `path`, then PATH unless the command has a slash, then the program's directory and the caller's.
 * Fails with WF_ERR_SPAWN. It pays no heed to `host`. */
wf_status wf_program_find(const struct wf_program *program, struct wf_program_files *files);

/* Takes a list with commas, whose names may end in ":slots". It asks no name server. */
bool wf_names_this_host(const char *hosts);

/* The length of a list that ends in NULL, or is NULL. */
size_t wf_count_words(char *const *list);

/* An argv. The caller frees the list, which points at the same strings. NULL when memory runs out. */
char **wf_command_words(const char *command, char *const *arguments);

/* A list of the variables of `base` and `over`, the last of each name winning. Likewise. */
char **wf_environment_merge(char *const *base, char *const *over);

/* The value of a variable in such a list, or "". */
const char *wf_environment_value(char *const *environment, const char *name);
