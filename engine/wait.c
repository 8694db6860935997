/* How a caller waits: it makes passes, spinning at first, then yielding, and in the end asleep. */
#include "engine/baton.h"
#include "engine/endpoint.h"
#include "engine/engine.h"
#include "engine/inspect/waits.h"
#include "engine/progress_thread.h"
#include "engine/settings.h"
#include "engine/yield.h"
#include "providers-glue/process.h"

#define SPIN_BEFORE_YIELDING (20 * WF_US)
#define LONGEST_KEEP (10 * WF_US)
#define ROUND_TRIP WF_US
#define THREADS_TURN (5 * WF_US)
#define SHORT_SPIN (500 * WF_US) /* When spinning takes time from others, or the wait has proved long. */

enum { TURNS_BETWEEN_CLOCKS = 64, EMPTY_POLLS_BEFORE_YIELDING = 256 };

struct waiter {
    struct wf_sleeper sleeper;
    atomic_int woken;
    bool watching, has_slept, has_yielded;
    bool keeps_cpu; /* For a moment, though it is shared. */
    int64_t deadline, idle_since, keeps_core_for;
    unsigned idle_turns;
    struct wf_slow_wait slow;
};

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

static bool must_share_core(void)
{
    return wf_engine.job.ranks_per_cpu > 1 || !wf_progress.borrowing;
}

/* A yield costs no more than a poll of a stock provider, and may let other threads add to a packet. */
static bool is_worth_a_yield(const struct waiter *waiter)
{
    return wf_core.is_shared ||
           (wf_endpoints.stock.ep && wf_waits.threaded && (wf_progress.yielders || !waiter->has_yielded));
}

/* For how long it spins even on a core that others want. Two threads that talk need no more switches once both have
 * their cores, so now and then one stays while all of the peer's have a turn. */
static int64_t time_to_keep_core(const struct waiter *waiter)
{
    static unsigned waits;
    int others = wf_progress.yielders;
    if (waiter->keeps_cpu) return LONGEST_KEEP;
    if (!others || must_share_core() || wf_endpoints.stock.ep) return 0;
    return ++waits % (2 * (unsigned)others) ? ROUND_TRIP : THREADS_TURN * others;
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
    wf_progress_count(&wf_progress.spinners, -1);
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
    wf_core.turn_began = wf_now();
    wf_list_remove(&waiter->sleeper.node);
    wf_progress_count(&wf_progress.spinners, 1);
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
        waiter->keeps_core_for = time_to_keep_core(waiter);
        mark_callers(false);
    }
    int64_t idle = now - waiter->idle_since, spin = wf_settings.spin_us * WF_US;
    if (idle < waiter->keeps_core_for) return true;
    bool hogged = now < wf_core.hog_until, sharing = must_share_core() || (is_worth_a_yield(waiter) && !hogged);
    if (sharing || waiter->has_slept) spin = WF_MIN(spin, SHORT_SPIN);
    if (hogged) spin = sharing ? 0 : WF_MIN(spin, SPIN_BEFORE_YIELDING);
    if (idle >= spin) {
        fall_asleep(waiter);
    } else if (sharing || idle >= SPIN_BEFORE_YIELDING) {
        waiter->has_yielded = true;
        if (wf_yield(now)) waiter->idle_since = 0;
    } else {
        waiter->idle_turns = 0;
    }
    return true;
}

static WF_INLINE bool keep_waiting(wf_condition *holds, void *argument, int64_t deadline, bool keeps_cpu)
{
    struct waiter waiter;
    waiter.sleeper.holds = holds;
    waiter.sleeper.argument = argument;
    waiter.deadline = deadline;
    waiter.has_slept = waiter.has_yielded = false;
    waiter.keeps_cpu = keeps_cpu;
    waiter.slow.since = waiter.idle_since = waiter.idle_turns = 0;
    bool held = false;
    wf_progress_count(&wf_progress.spinners, 1);
    for (;;) {
        bool news = wf_progress.borrowing && wf_progress_pass();
        if (WF_UNLIKELY(has_errands())) {
            if (waiter.slow.since) wf_slow_wait_end(&waiter.slow); /* A thread that runs user code is not stuck. */
            run_errands();
            news = true;
        }
        if ((held = holds(argument))) break;
        if (news) waiter.idle_turns = 0, waiter.idle_since = 0;
        if (!news && (++waiter.idle_turns >= TURNS_BETWEEN_CLOCKS || must_share_core() || is_worth_a_yield(&waiter))) {
            if (!rest(&waiter) || (held = holds(argument) && !has_errands())) break;
            continue;
        }
        if (news && deadline != WF_NEVER && wf_now() >= deadline) break;
        if (!news && wf_endpoints.local.ep) wf_endpoints.ring.warm(wf_endpoints.local.ep);
        wf_baton_give();
        if (!news && !wf_endpoints.stock.ep) wf_cpu_relax();
        wf_baton_take();
    }
    if (WF_UNLIKELY(waiter.slow.since)) wf_slow_wait_end(&waiter.slow);
    wf_progress_count(&wf_progress.spinners, -1);
    leave();
    return held;
}

/* Threads that take turns on a core each add to what is held, and it leaves when the turn comes back. */
static WF_INLINE void send_what_is_held(wf_condition *holds, void *argument)
{
    if (WF_UNLIKELY(wf_progress.held_for_threads)) {
        if (holds(argument)) return;
        wf_progress_count(&wf_progress.spinners, 1);
        wf_yield(wf_now());
        wf_progress_count(&wf_progress.spinners, -1);
    }
    wf_progress_flush();
}

bool wf_wait_until(wf_condition *holds, void *argument, int64_t deadline)
{
    send_what_is_held(holds, argument);
    if (holds(argument) && !has_errands()) return true;
    if (deadline) return keep_waiting(holds, argument, deadline, false);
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
    if (now >= wf_core.hog_until) wf_yield(now);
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

void wf_await(struct wf_request *request, bool keep_cpu)
{
    send_what_is_held(is_done, request);
    if (!request->done || WF_UNLIKELY(has_errands())) keep_waiting(is_done, request, WF_NEVER, keep_cpu);
}

wf_status wf_wait(struct wf_request *request)
{
    wf_await(request, false);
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
