/* Questions that take time. Each gets a thread, which never takes the baton, so the engine goes on meanwhile. */
#pragma once

#include <stdio.h>

#include "engine/inspect/control.h"

struct wf_aside {
    const struct wf_question *question;
    int64_t deadline;
    int interruption; /* Readable once the answer is no longer wanted. The work must then end at once. */
    FILE *answer;
};

typedef wf_status wf_aside_work(const struct wf_aside *aside);

/* Answers with what the work has written, or refuses if it fails. */
void wf_question_set_aside(struct wf_question *question, wf_aside_work *work, int64_t deadline);

/* False if it was interrupted. */
bool wf_aside_sleep(const struct wf_aside *aside, int64_t span);
