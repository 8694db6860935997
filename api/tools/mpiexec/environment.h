/* What this process is told of where it runs. */
#pragma once

#include "providers-glue/program.h"

#include <stdlib.h>
#include <unistd.h>

/* 0 if the variable is not set, or is negative. */
static inline int environment_number(const char *name)
{
    long number = strtol(wf_environment_value(environ, name), NULL, 10);
    return (int)WF_MIN(WF_MAX(number, 0), INT_MAX);
}

static inline const char *own_host_name(void)
{
    static char name[HOST_NAME_MAX + 1];
    gethostname(name, sizeof name - 1);
    return name;
}
