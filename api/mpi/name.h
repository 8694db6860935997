/* The names that a program gives its objects. Each is from malloc, or NULL for none. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "api/mpi/error.h"

/* Cuts a long name short and drops trailing spaces, as the standard asks. */
static inline wf_status wf_mpi_name_set(char **name, const char *given)
{
    size_t length = strnlen(given, MPI_MAX_OBJECT_NAME - 1);
    while (length > 0 && given[length - 1] == ' ') length--;
    char *copy = strndup(given, length);
    if (!copy) return wf_no_memory();
    free(*name);
    *name = copy;
    return WF_OK;
}

/* Returns the length. */
static inline int wf_mpi_name_get(const char *name, char *result)
{
    return (int)(stpcpy(result, name ? name : "") - result);
}
