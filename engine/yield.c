#include "engine/yield.h"

#include <sched.h>

#include "engine/baton.h"
#include "engine/engine.h"
#include "engine/progress_thread.h"
#include "providers-glue/process.h"

#define RAN_ANOTHER (2 * WF_US)
#define FED_A_HOG WF_MS
#define SPREAD_EVERY (2 * WF_MS)
#define SHORTEST_HOG_MEMORY (2 * WF_MS)
#define LONGEST_HOG_MEMORY (100 * WF_MS)

/* Of each other rank on the CPU. */
#define IDLE_TURN (20 * WF_US)
#define LONGEST_TURN (8 * WF_MS)
enum { TURNS_VARY_BY = 8 };

struct wf_core wf_core;

/* The ranks of a crowded job do about as much as each other, so our own turns explain long ones of theirs. */
static bool is_explained(int64_t own_turn, int64_t took)
{
    static int64_t due_to_others;
    int others = wf_engine.job.ranks_per_cpu - 1;
    int64_t due =
        WF_MIN(due_to_others + TURNS_VARY_BY * others * WF_MIN(own_turn, LONGEST_TURN), others * LONGEST_TURN);
    due_to_others = WF_MAX(due - took, 0);
    return due_to_others > 0;
}

/* One long yield may be chance. If another follows as soon as yielding is tried again, the next try is put off more. */
static void note_hog(int64_t before, int64_t after)
{
    static int64_t memory;
    memory = before - wf_core.hog_until < memory ? WF_MIN(2 * memory, LONGEST_HOG_MEMORY) : SHORTEST_HOG_MEMORY;
    wf_core.hog_until = after + memory;
}

bool wf_yield(int64_t now)
{
    /* The kernel is slow to even out threads that keep yielding, and the fullest core sets the pace of all. */
    static int64_t spread_at;
    const struct wf_job *job = &wf_engine.job;
    bool spread = job->ranks_per_cpu > 1 && now >= spread_at;
    int64_t own_turn = WF_MAX(now - wf_core.turn_began, 0);
    if (spread) spread_at = now + SPREAD_EVERY;
    wf_progress_count(&wf_progress.yielders, 1);
    wf_baton_give();
    if (spread) wf_thread_move_to(job->rank % job->local_size, job->local_size);
    sched_yield();
    wf_baton_take();
    wf_progress_count(&wf_progress.yielders, -1);

    int64_t after = wf_core.turn_began = wf_now(), took = after - now;
    wf_core.is_shared = took > RAN_ANOTHER;
    if (is_explained(own_turn, took)) return took > IDLE_TURN * (job->ranks_per_cpu - 1);
    if (took >= FED_A_HOG && now >= wf_core.hog_until) note_hog(now, after);
    return false;
}
