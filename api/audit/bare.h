/* The little of a C library that the audit library needs. The real one would be loaded a second time into every
 * process, which valgrind cannot follow. */
#pragma once

#include <limits.h>
#include <sys/syscall.h>

#include "providers-glue/base.h"

/* The result is negative after a failure. */
long system_call(long number, intptr_t first, intptr_t second, intptr_t third, intptr_t fourth);

/* Empty when zeroed, and always terminated. What does not fit is left off. */
struct text {
    size_t length;
    char chars[PATH_MAX];
};

void text_append(struct text *text, const char *more);
void text_append_number(struct text *text, size_t number);
void text_cut(struct text *text, size_t length);

/* Sets `real` to the path of a file with no links in it, or empties it. */
bool find_real_path(const char *path, struct text *real);

/* What follows `start` in `text`, or NULL if it starts otherwise. */
const char *after(const char *text, const char *start);

/* Likewise for the last `part` anywhere in `text`, which may be NULL. */
const char *after_last(const char *text, const char *part);

/* `start` is "NAME=". NULL if there is no such variable. */
const char *find_variable(char *const *environment, const char *start);
