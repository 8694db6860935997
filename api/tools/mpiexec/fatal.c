#include "api/tools/mpiexec/fatal.h"

#include "api/tools/mpiexec/descendants.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void die(void)
{
    fprintf(stderr, "mpiexec: %s\n", wf_last_error());
    descendants_kill();
    _exit(EXIT_FAILURE);
}

void *need(void *memory)
{
    if (!memory) fatal("out of memory");
    return memory;
}

char *new_text(const char *format, ...)
{
    char *text;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    return need(length < 0 ? NULL : text);
}
