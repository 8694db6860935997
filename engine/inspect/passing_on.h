/* Passing a question on to the ranks of other hosts. */
#pragma once

#include "engine/inspect/control.h"
#include "providers-glue/contact.h"

/* `own` is where this process listens. */
void wf_passing_on_start(const struct wf_contact *own);

/* Answers it with their replies, at most `patience` later. */
void wf_pass_on(struct wf_question *question, int64_t patience);

/* When no question is left. */
void wf_passing_on_stop(void);
