/* Pausing and resuming a job over the control channel: both ends. */
#pragma once

#include "engine/inspect/ask.h"
#include "providers-glue/launcher.h"

/* In a rank. */
void wf_pause_serve(void);

/* ---- These block, and are called without the baton ---- */

struct wf_pause_answer {
    bool was_paused;
    enum wf_launcher_kind launcher;
};

/* Unless `keeper` is 0, a pause that this begins lasts only as long as that process, whose pid is as the ranks see it.
 */
wf_status wf_job_pause(const struct wf_seen_job *job, int keeper, int64_t patience, struct wf_pause_answer *answer);

wf_status wf_job_resume(const struct wf_seen_job *job, int64_t patience, bool *was_paused);
wf_status wf_job_resume_by_id(uint64_t id, int64_t patience);
