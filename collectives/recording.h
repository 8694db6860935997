/* What running and recording schedules ask of each other. */
#pragma once

#include "collectives/schedule.h"

/* A schedule on the heap, not yet initialised. NULL when memory runs out. */
struct wf_schedule *wf_recording_new(void);

/* Turns it into a request, or frees it and fails. */
wf_status wf_recording_end(struct wf_schedule *s, struct wf_later *later);

/* Checks and frees the latest transfer, which is done. */
void wf_schedule_finish_transfer(struct wf_schedule *s);

/* Returns the status, with a failure's cause in wf_last_error(), and resets it. */
wf_status wf_schedule_take_status(struct wf_schedule *s);

/* Frees what the schedule has acquired. */
void wf_schedule_clear(struct wf_schedule *s);

/* A reduce step, for a caller who has seen to the baton. */
wf_status wf_schedule_apply(const struct wf_schedule *s, const struct wf_buffer *out, const char *left,
                            const char *right);
