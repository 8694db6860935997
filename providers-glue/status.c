#include "providers-glue/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char last_error[WF_ERROR_TEXT_SIZE];

void wf_set_last_error(const char *format, ...)
{
    char text[WF_ERROR_TEXT_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    memcpy(last_error, text, strlen(text) + 1);
}

const char *wf_last_error(void)
{
    return last_error;
}

void wf_warn(const char *format, ...)
{
    char text[WF_ERROR_TEXT_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    fprintf(stderr, "weft: %s\n", text);
}
