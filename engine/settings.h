/* The WEFT_* variables. settings.c declares each once, with its type, default and help. No baton is needed. */
#pragma once

#include <stdio.h>

#include "providers-glue/status.h"

enum wf_progress_mode { WF_PROGRESS_BORROW, WF_PROGRESS_THREAD };

struct wf_settings {
    int64_t provider; /* enum wf_provider_id */
    int64_t progress; /* enum wf_progress_mode */
    int64_t unmatched_bytes;
    int64_t spin_us;
    int64_t timeout_s;
    char *interface, *port_range, *name_folder, *report; /* NULL when not set, as are the next. */
    char *c_compiler, *cxx_compiler, *fortran_compiler;
};

extern struct wf_settings wf_settings;

/* Reads the environment. With `warn`, also reports WEFT_* variables that mean nothing. */
wf_status wf_settings_load(bool warn);

/* Lists each setting with its present value, what it takes, and its help. */
void wf_settings_print(FILE *to);
