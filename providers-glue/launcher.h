/* This process's place in its job, as PMIx tells it. With no launcher the job is this process alone. */
#pragma once

#include <stdatomic.h>

#include "providers-glue/status.h"

struct wf_job {
    uint64_t id; /* The same in all of the job's processes, different between jobs, and never 0. */
    int rank, size;
    int local_size; /* Ranks of this job on this host. */
    int app_number; /* Which program of `a : b` this is. */
    int universe_size;
    int ranks_per_cpu; /* Over 1 if the job is crowded: its ranks here outnumber their CPUs (affinity and quota). */
    int crowded_cpus;  /* How many those are, if our mpiexec has told all ranks so. Otherwise 0: each has guessed. */
};

/* Waits for no other rank. It may be called again after wf_launcher_leave(); a rank then finds the cards of those that
 * have published as often as it has. A program that a rank starts is a job by itself. */
wf_status wf_launcher_join(struct wf_job *job);
void wf_launcher_leave(void);

bool wf_launcher_is_local(int rank);

/* Lists with commas, which the caller frees, or NULL. They come from this process's copy of the job's data. */
char *wf_launcher_nodes(void);
char *wf_launcher_ranks_on(const char *node);

enum wf_launcher_kind { WF_NO_LAUNCHER, WF_OWN_MPIEXEC, WF_OTHER_LAUNCHER };
enum wf_launcher_kind wf_launcher_kind(void);

/* What other parts of the glue need to know. */
struct wf_launcher {
    bool may_be_spawned; /* Other launchers do not always say. */
    bool is_slurm, is_open_mpi_4;
    int free_slots; /* When the job began. Only rank 0 is told of any. */
    unsigned joins, leaves;
    atomic_uint fences_passed; /* Since the latest join. */
    atomic_bool fencing;
    const char *spare_cpus; /* For the progress thread, as a list, or NULL. */
};

extern struct wf_launcher wf_launcher;

const char *wf_pmix_version(void);

/* Makes this rank's card available to the job. */
wf_status wf_launcher_publish(const void *card, size_t bytes);

/* The same for a card that replaces it. All ranks do this alike, and then fetch each other's new cards. */
wf_status wf_launcher_publish_anew(const void *card, size_t bytes);

/* Blocks until all ranks have called it. With `collect`, the published cards travel with it. */
wf_status wf_launcher_fence(bool collect);

/* From another thread: makes the fence that is under way fail. */
void wf_launcher_break_fence(const char *cause);

/* Whether the ranks should start with a fence that collects, so that none needs the launcher for a card later. */
bool wf_launcher_wants_fence(void);

/* Asks for the card that `rank` has published or will publish since its latest join, and does not block. `done` runs
 * once, in any thread, perhaps this one; `card` lasts for that call only, and is NULL if it cannot be had. */
typedef void wf_card_fetched(int rank, const void *card, size_t bytes);
void wf_launcher_fetch(int rank, wf_card_fetched *done);

/* The same for where a rank takes questions. It is published with the card, so it is put before that. */
wf_status wf_launcher_put_control(const void *address, size_t bytes);
void wf_launcher_fetch_control(int rank, wf_card_fetched *done);

/* Ends the whole job with `code`, and sees that `reason` is printed. */
_Noreturn void wf_launcher_abort(int code, const char *reason);

/* An exit status has eight bits, and a failure must not become a success by losing the others. */
static inline int wf_exit_status(int code)
{
    return code != 0 && (code & 0xff) == 0 ? 1 : code & 0xff;
}
