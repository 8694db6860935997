#include "providers-glue/program.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_word(const char *text, size_t length, const char *word)
{
    return strlen(word) == length && strncasecmp(text, word, length) == 0;
}

/* With or without its domain. */
static bool is_own_name(const char *name, size_t length)
{
    char own[HOST_NAME_MAX + 1];
    if (gethostname(own, sizeof own) != 0) return false;
    if (is_word(name, length, own)) return true;
    if (!strchr(own, '.')) return is_word(name, strcspn(name, ".:,"), own);
    *strchr(own, '.') = '\0';
    return is_word(name, length, own);
}

bool wf_names_this_host(const char *hosts)
{
    for (const char *name = hosts;; name++) {
        size_t length = strcspn(name, ":,");
        if (!is_word(name, length, "localhost") && !is_word(name, length, "127.0.0.1") && !is_own_name(name, length))
            return false;
        name = strchr(name, ',');
        if (!name) return true;
    }
}

struct search {
    const char *command;
    const char *base; /* What relative directories are relative to. */
    char *found;
    int cause; /* Of the most telling failure so far. */
};

static bool try_directory(struct search *search, const char *directory, int length)
{
    int size;
    if (*search->command == '/')
        size = snprintf(search->found, PATH_MAX, "%s", search->command);
    else if (*directory == '/')
        size = snprintf(search->found, PATH_MAX, "%.*s/%s", length, directory, search->command);
    else
        size = snprintf(search->found, PATH_MAX, "%s/%.*s/%s", search->base, length, directory, search->command);

    struct stat file;
    if (size >= PATH_MAX)
        search->cause = ENAMETOOLONG;
    else if (stat(search->found, &file) != 0)
        search->cause = *search->command == '/' ? errno : search->cause;
    else if (S_ISDIR(file.st_mode))
        search->cause = EISDIR;
    else if (access(search->found, X_OK) != 0)
        search->cause = errno;
    else
        return true;
    return false;
}

static bool try_directories(struct search *search, const char *list)
{
    while (list) {
        size_t length = strcspn(list, ":");
        if (try_directory(search, list, (int)length)) return true;
        list = list[length] ? list + length + 1 : NULL;
    }
    return false;
}

static bool find_directory(const char *name, char *found)
{
    char inside[PATH_MAX + 2]; /* "name/." exists only if it is a directory that can be entered. */
    snprintf(inside, sizeof inside, "%s/.", name);
    return access(inside, X_OK) == 0 && realpath(name, found);
}

wf_status wf_program_find(const struct wf_program *program, struct wf_program_files *files)
{
    const char *command = program->command, *directory = program->directory;
    if (!*command) return wf_fail(WF_ERR_SPAWN, "cannot start a program whose name is empty");

    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return wf_fail(WF_ERR_SPAWN, "cannot start %s: the current directory is unknown: %m", command);
    if (!directory)
        memcpy(files->directory, here, strlen(here) + 1);
    else if (!find_directory(directory, files->directory))
        return wf_fail(WF_ERR_SPAWN, "cannot start %s in %s: %m", command, directory);

    struct search search = {command, here, files->executable, ENOENT};
    if (try_directories(&search, program->path) ||
        (!strchr(command, '/') && try_directories(&search, getenv("PATH"))) ||
        try_directory(&search, files->directory, PATH_MAX) || try_directory(&search, here, PATH_MAX))
        return WF_OK;
    errno = search.cause;
    return wf_fail(WF_ERR_SPAWN, "cannot start %s: %m", command);
}

size_t wf_count_words(char *const *list)
{
    size_t count = 0;
    while (list && list[count]) count++;
    return count;
}

char **wf_command_words(const char *command, char *const *arguments)
{
    size_t count = wf_count_words(arguments);
    char **words = calloc(count + 2, sizeof *words);
    if (!words) return NULL;
    words[0] = (char *)command;
    if (count) memcpy(words + 1, arguments, count * sizeof *words);
    return words;
}

char **wf_environment_merge(char *const *base, char *const *over)
{
    size_t count = wf_count_words(base);
    char **merged = calloc(count + wf_count_words(over) + 1, sizeof *merged);
    if (!merged) return NULL;
    if (count) memcpy(merged, base, count * sizeof *merged);
    for (; over && *over; over++) {
        size_t name = strcspn(*over, "=") + 1, at = 0;
        while (merged[at] && strncmp(merged[at], *over, name) != 0) at++;
        merged[at] = *over;
    }
    return merged;
}

const char *wf_environment_value(char *const *environment, const char *name)
{
    size_t length = strlen(name);
    for (; environment && *environment; environment++)
        if (strncmp(*environment, name, length) == 0 && (*environment)[length] == '=') return *environment + length + 1;
    return "";
}
