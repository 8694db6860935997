/* How a caller waits: it makes passes, spinning at first, then yielding, and in the end asleep. */
#include <sched.h>

#include "engine/baton.h"
#include "engine/endpoint.h"
#include "engine/engine.h"
#include "engine/inspect/waits.h"
#include "engine/progress_thread.h"
#include "engine/settings.h"
#include "providers-glue/process.h"

#define SPIN_BEFORE_YIELDING (20 * WF_US)
#define SHORT_SPIN (500 * WF_US) /* When spinning takes time from others, or the wait has proved long. */
#define YIELD_RAN_ANOTHER (2 * WF_US)
#define YIELD_FED_A_HOG WF_MS
#define SPREAD_EVERY (2 * WF_MS)
#define SHORTEST_HOG_MEMORY (2 * WF_MS)
#define LONGEST_HOG_MEMORY (100 * WF_MS)

enum { TURNS_BETWEEN_CLOCKS = 64, EMPTY_POLLS_BEFORE_YIELDING = 256 };

struct waiter {
    struct wf_sleeper sleeper;
    atomic_int woken;
    bool watching, has_slept;
    int64_t deadline, idle_since;
    unsigned idle_turns;
    struct wf_slow_wait slow;
};

/* What the last yield showed. Another waiter on our core will hand it back soon, so yielding at once pays. A program
 * that computes there keeps it for a whole time slice, and only waking from sleep takes it back. */
static bool core_is_shared;
static int64_t hog_until, hog_memory;

static void count_spinners(int change)
{
    int count = atomic_load_explicit(&wf_progress.spinners, memory_order_relaxed);
    atomic_store_explicit(&wf_progress.spinners, count + change, memory_order_relaxed);
}

static void mark_callers(bool active)
{
    atomic_store_explicit(&wf_progress.callers_active, active, memory_order_relaxed);
}

static WF_NOINLINE void run_errands(void)
{
    while (!wf_list_is_empty(&wf_progress.errands)) {
        struct wf_errand *errand = WF_CONTAINER(wf_list_take_first(&wf_progress.errands), struct wf_errand, node);
        wf_baton_give();
        errand->run(errand);
        wf_baton_take();
    }
}

static bool has_errands(void)
{
    return !wf_list_is_empty(&wf_progress.errands);
}

/* One long yield may be chance. If another follows as soon as yielding is tried again, the next try is put off more. */
static void yield(int64_t before)
{
    /* The kernel is slow to even out threads that keep yielding, and the fullest core sets the pace of all. */
    static int64_t spread_at;
    bool spread = wf_engine.job.crowded && before >= spread_at;
    if (spread) spread_at = before + SPREAD_EVERY;
    wf_baton_give();
    if (spread) wf_thread_move_to(wf_engine.job.rank % wf_engine.job.local_size, wf_engine.job.local_size);
    sched_yield();
    wf_baton_take();
    int64_t now = wf_now(), took = now - before;
    core_is_shared = took > YIELD_RAN_ANOTHER;
    if (took < YIELD_FED_A_HOG || before < hog_until) return;
    hog_memory = before - hog_until < hog_memory ? WF_MIN(2 * hog_memory, LONGEST_HOG_MEMORY) : SHORTEST_HOG_MEMORY;
    hog_until = now + hog_memory;
}

static bool must_share_core(void)
{
    return wf_engine.job.crowded || !wf_progress.borrowing;
}

/* Whoever goes back to the program must not leave sleepers, or work, with nobody to look after them. */
static void leave(void)
{
    mark_callers(true);
    wf_progress_leave_pending();
    if (WF_UNLIKELY(!wf_list_is_empty(&wf_progress.sleepers))) wf_progress_leave_sleepers();
}

/* ---- Sleeping ---- */

static void wake(struct wf_sleeper *sleeper)
{
    struct waiter *waiter = WF_CONTAINER(sleeper, struct waiter, sleeper);
    atomic_store_explicit(&waiter->woken, 1, memory_order_relaxed);
    if (waiter->watching)
        wf_progress_rouse_watcher();
    else
        wf_futex_wake(&waiter->woken);
}

/* It watches the descriptors only if it is alone: otherwise each message for the others would wake it. */
static void fall_asleep(struct waiter *waiter)
{
    count_spinners(-1);
    bool unwatched = wf_progress.borrowing && !wf_progress.watcher &&
                     !atomic_load_explicit(&wf_progress.spinners, memory_order_relaxed);
    waiter->watching = unwatched && !atomic_load_explicit(&wf_progress.callers_active, memory_order_relaxed);
    waiter->has_slept = true;
    waiter->sleeper.wake = wake;
    atomic_store_explicit(&waiter->woken, 0, memory_order_relaxed);
    wf_list_append(&wf_progress.sleepers, &waiter->sleeper.node);
    if (waiter->watching) {
        wf_progress_watch(WF_CALLER_WATCHES, waiter->idle_since, waiter->deadline, NULL);
        wf_progress_thread_unpark();
    } else {
        /* A watcher knows nothing of a link that has filled up since it fell asleep. */
        if (unwatched)
            wf_progress_leave_work();
        else
            wf_progress_leave_pending();
        wf_baton_give();
        wf_futex_wait(&waiter->woken, waiter->deadline);
        wf_baton_take();
    }
    wf_list_remove(&waiter->sleeper.node);
    count_spinners(1);
}

/* ---- Spinning ---- */

/* False when the deadline has passed. */
static WF_NOINLINE bool rest(struct waiter *waiter)
{
    int64_t now = wf_now();
    if (now >= waiter->deadline) return false;
    if (!waiter->slow.since)
        wf_slow_wait_begin(&waiter->slow, waiter->sleeper.holds, waiter->sleeper.argument, waiter->deadline, now);
    if (!waiter->idle_since) {
        waiter->idle_since = now;
        mark_callers(false);
    }
    int64_t idle = now - waiter->idle_since, spin = wf_settings.spin_us * WF_US;
    bool hogged = now < hog_until, sharing = must_share_core() || (core_is_shared && !hogged);
    if (sharing || waiter->has_slept) spin = WF_MIN(spin, SHORT_SPIN);
    if (hogged) spin = sharing ? 0 : WF_MIN(spin, SPIN_BEFORE_YIELDING);
    if (idle >= spin)
        fall_asleep(waiter);
    else if (sharing || idle >= SPIN_BEFORE_YIELDING)
        yield(now);
    else
        waiter->idle_turns = 0;
    return true;
}

static WF_INLINE bool keep_waiting(wf_condition *holds, void *argument, int64_t deadline)
{
    struct waiter waiter;
    waiter.sleeper.holds = holds;
    waiter.sleeper.argument = argument;
    waiter.deadline = deadline;
    waiter.has_slept = false;
    waiter.slow.since = waiter.idle_since = waiter.idle_turns = 0;
    bool held = false;
    count_spinners(1);
    for (;;) {
        bool news = wf_progress.borrowing && wf_progress_pass();
        if (WF_UNLIKELY(has_errands())) {
            if (waiter.slow.since) wf_slow_wait_end(&waiter.slow); /* A thread that runs user code is not stuck. */
            run_errands();
            news = true;
        }
        if ((held = holds(argument))) break;
        if (news) waiter.idle_turns = 0, waiter.idle_since = 0;
        if (!news && (++waiter.idle_turns >= TURNS_BETWEEN_CLOCKS || must_share_core() || core_is_shared)) {
            if (!rest(&waiter)) break;
            continue;
        }
        if (news && deadline != WF_NEVER && wf_now() >= deadline) break;
        if (!news && wf_endpoints.local.ep) wf_endpoints.ring.warm(wf_endpoints.local.ep);
        wf_baton_give();
        if (!news) wf_cpu_relax();
        wf_baton_take();
    }
    if (WF_UNLIKELY(waiter.slow.since)) wf_slow_wait_end(&waiter.slow);
    count_spinners(-1);
    leave();
    return held;
}

bool wf_wait_until(wf_condition *holds, void *argument, int64_t deadline)
{
    wf_progress_flush();
    if (holds(argument) && !has_errands()) return true;
    if (deadline) return keep_waiting(holds, argument, deadline);
    wf_progress_poll();
    return holds(argument);
}

void wf_progress_poll(void)
{
    static unsigned empty_polls;
    wf_progress_flush();
    bool news = wf_progress.borrowing && wf_progress_pass();
    if (WF_UNLIKELY(has_errands())) run_errands();
    leave();
    /* A loop of tests is a wait too, and must not keep the core from whoever it waits for. */
    empty_polls = news ? 0 : empty_polls + 1;
    if (news || (!must_share_core() && empty_polls % EMPTY_POLLS_BEFORE_YIELDING != 0)) return;
    int64_t now = wf_now();
    if (now >= hog_until) yield(now);
    wf_note_empty_polls(empty_polls, now);
}

static bool is_done(void *request)
{
    return ((struct wf_request *)request)->done;
}

static void describe_request(void *request, struct wf_needs *needs)
{
    wf_needs_request(needs, request);
}

WF_DESCRIBE_CONDITION(is_done, describe_request)

wf_status wf_wait(struct wf_request *request)
{
    wf_progress_flush();
    if (!request->done || WF_UNLIKELY(has_errands())) keep_waiting(is_done, request, WF_NEVER);
    return wf_request_status(request);
}

wf_status wf_finish(struct wf_request *request, struct wf_outcome *outcome)
{
    if (!request) return WF_OK;
    wf_status status = wf_wait(request);
    if (outcome) *outcome = request->outcome;
    wf_request_free(request);
    return status;
}
