/* This process's place in its job, as PMIx tells it. With no launcher the job is this process alone. */
#pragma once

#include "providers-glue/status.h"

struct wf_job {
    uint64_t id; /* The same in all of the job's processes, different between jobs, and never 0. */
    int rank, size;
    int local_size; /* Ranks of this job on this host. */
    int app_number; /* Which program of `a : b` this is. */
    int universe_size;
    bool crowded; /* The job's ranks on this host outnumber the CPUs that they may use (affinity and quota). */
};

/* Waits for no other rank. It may be called again after wf_launcher_leave(). */
wf_status wf_launcher_join(struct wf_job *job);
void wf_launcher_leave(void);

bool wf_launcher_is_local(int rank);

/* Makes this rank's card available to the job. */
wf_status wf_launcher_publish(const void *card, size_t bytes);

/* Blocks until all ranks have called it. With `collect`, the published cards travel with it. */
wf_status wf_launcher_fence(bool collect);

/* Asks for the card that `rank` has published or will publish since its latest join, and does not block. `done` runs
 * once, in any thread, perhaps this one; `card` lasts for that call only, and is NULL if it cannot be had. */
typedef void wf_card_fetched(int rank, const void *card, size_t bytes);
void wf_launcher_fetch(int rank, wf_card_fetched *done);

/* Ends the whole job with `code`. */
_Noreturn void wf_launcher_abort(int code, const char *reason);
