/* A growing list of strings, such as a command line. It keeps the strings that it is given, and ends in NULL. */
#pragma once

#include "api/tools/mpiexec/fatal.h"

#include <stdlib.h>

struct words {
    char **list;
    size_t count;
};

static inline void words_add(struct words *words, const char *word)
{
    words->list = need(reallocarray(words->list, words->count + 2, sizeof *words->list));
    words->list[words->count++] = (char *)word;
    words->list[words->count] = NULL;
}

static inline void words_add_all(struct words *words, const char *const *list)
{
    while (list && *list) words_add(words, *list++);
}

#define WORDS_ADD(words, ...) words_add_all(words, (const char *const[]){__VA_ARGS__, NULL})
