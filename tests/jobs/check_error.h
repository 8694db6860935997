/* Assertions about the error codes that MPI calls return. */
#pragma once

#include <mpi.h>
#include <string.h>

#include "check.h"

/* The call fails with this class, and the code's text holds `words`. */
#define CHECK_ERROR(call, class, words) check_error(call, class, words, #call, __FILE__, __LINE__)

static inline void check_error(int code, int class, const char *words, const char *call, const char *file, int line)
{
    char text[MPI_MAX_ERROR_STRING];
    int found = MPI_SUCCESS, length = 0;
    MPI_Error_class(code, &found);
    MPI_Error_string(code, text, &length);
    if (found == class && strstr(text, words) && (size_t)length == strlen(text)) return;
    fprintf(stderr, "%s:%d: %s gave class %d, \"%s\"; expected %d, \"%s\"\n", file, line, call, found, text, class,
            words);
    _Exit(1);
}
