/* The steps of a pause that all ranks have agreed to. With the links closed, they keep in step by the launcher's
 * fences. Those block, so a thread of its own takes the steps. */
#pragma once

#include "engine/pause.h"

enum wf_pause_state wf_rest_state(void);

/* Makes sure that wf_rest_begin() cannot fail. */
wf_status wf_rest_prepare(void);

/* A rank that `holds` keeps the job paused until wf_rest_release(). */
void wf_rest_begin(bool holds);
void wf_rest_release(void);

/* A fence that a caller makes, and that will be the first step of any pause that begins before wf_rest_fence_passed().
 */
wf_status wf_rest_fence_ahead(void);
void wf_rest_fence_passed(void);
bool wf_rest_is_fencing_ahead(void);

void wf_rest_stop(void);

/* pause.c: the state or the roll call has changed. */
void wf_pause_changed(void);
