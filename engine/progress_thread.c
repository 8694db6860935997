/* The progress thread. While callers wait and test they do its work, and it dozes: it only looks now and then whether
 * they still do. When they stay away it makes the passes itself, and sleeps on the endpoints in between. */
#include "engine/progress_thread.h"

#include <sched.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "engine/baton.h"
#include "engine/packet.h"
#include "engine/service.h"
#include "providers-glue/launcher.h"
#include "providers-glue/process.h"
#include "providers-glue/topology.h"

#define DOZE (4 * WF_MS)
#define SPIN (20 * WF_US)   /* Short, because the core is probably the program's. */
#define LONGEST_DRIVE WF_MS /* Between looks at the services. */

enum { SERVICES, TIMER };

static pthread_t thread;
static bool running;
static atomic_bool stopping, parked, has_work;
static int services = -1, timer = -1;
static int64_t timer_expires;

/* ---- Being called for ---- */

/* A timer that is about to expire is put off, so that a program which keeps coming back is never interrupted. */
static void set_timer(int64_t within, bool may_put_off)
{
    int64_t now = wf_now(), left = timer_expires - now;
    if (timer < 0 || (left > (may_put_off ? within / 2 : 0) && left <= within)) return;
    timer_expires = now + within;
    timerfd_settime(timer, TFD_TIMER_ABSTIME, &(struct itimerspec){.it_value = wf_timespec(timer_expires)}, NULL);
}

void wf_progress_due(int64_t within)
{
    atomic_store_explicit(&has_work, true, memory_order_relaxed);
    set_timer(within, true);
}

void wf_progress_due_for_bursts(int64_t within)
{
    set_timer(within, !has_work && wf_progress.held_bursts == 1);
}

void wf_progress_thread_unpark(void)
{
    if (atomic_exchange(&parked, false)) wf_progress_due(DOZE);
}

/* ---- The thread ---- */

static bool timer_has_expired(const struct pollfd *descriptors)
{
    uint64_t count;
    return descriptors[TIMER].revents && read(timer, &count, sizeof count) > 0;
}

static bool caller_is_at_work(void)
{
    return atomic_load_explicit(&wf_progress.spinners, memory_order_relaxed) ||
           wf_progress.watcher == WF_CALLER_WATCHES;
}

/* Without the baton. Returns true when it is time to take over, and false if one look will do. */
static bool doze(struct pollfd *descriptors)
{
    while (!stopping) {
        /* A caller who watches does all there is to do, so there is no need to look until it wakes. */
        parked = true;
        if (wf_progress.watcher != WF_CALLER_WATCHES) parked = false;
        struct timespec span = wf_timespec(DOZE);
        if (ppoll(descriptors, WF_OTHER_DESCRIPTORS, parked ? NULL : &span, NULL) < 0) continue;
        if (descriptors[SERVICES].revents) return false;
        bool due = timer_has_expired(descriptors) && (atomic_exchange(&has_work, false) || wf_progress.held_bursts);
        bool active = atomic_exchange_explicit(&wf_progress.callers_active, false, memory_order_relaxed);
        if (!caller_is_at_work() && (due || !active)) return true;
        /* A watcher sleeps through what others leave, and one who yields may not have the core for a long time. */
        if (due && (wf_progress.watcher == WF_CALLER_WATCHES || wf_progress.yielders)) return false;
    }
    return false;
}

static bool callers_are_back(void)
{
    return wf_progress.borrowing &&
           (atomic_load_explicit(&wf_progress.callers_active, memory_order_relaxed) || caller_is_at_work());
}

/* Makes passes for a while, and sleeps if they bring nothing. */
static void drive(struct pollfd *descriptors, int64_t *last_news)
{
    for (int64_t start = wf_now(), now = start; now - start < LONGEST_DRIVE && !stopping; now = wf_now()) {
        if (!wf_list_is_empty(&wf_peers.pending)) wf_bursts_end(false);
        if (wf_progress_pass())
            *last_news = wf_now();
        else if (now - *last_news > SPIN && !callers_are_back()) {
            wf_progress_watch(WF_THREAD_WATCHES, *last_news, WF_NEVER, descriptors);
            if (descriptors[SERVICES].revents || descriptors[TIMER].revents) return;
        }
        if (callers_are_back()) break;
        wf_baton_give();
        if (!wf_progress.borrowing) sched_yield(); /* To the caller who waits for the result. */
        wf_baton_take();
    }
    poll(descriptors, WF_OTHER_DESCRIPTORS, 0);
}

static void serve(void)
{
    wf_progress.passing = true;
    wf_services_run();
    if (wf_progress.watcher || wf_progress.yielders) wf_bursts_end(false);
    wf_progress_pass();
    /* A watcher has not asked a new connection to wake it, and knows nothing of new work. */
    if (wf_progress.watcher)
        wf_progress_rouse_watcher();
    else if (wf_progress.borrowing)
        wf_progress_leave_pending();
}

static void *run(void *unused WF_UNUSED)
{
    int64_t last_news = 0;
    bool driving = !wf_progress.borrowing;
    wf_thread_prefer_prompt();
    wf_baton_take();
    while (!stopping) {
        struct pollfd descriptors[] = {[SERVICES] = {services, POLLIN, 0}, [TIMER] = {timer, POLLIN, 0}};
        if (driving) {
            drive(descriptors, &last_news);
            (void)timer_has_expired(descriptors);
            driving = !callers_are_back();
            /* A caller may have begun to watch before our last pass, and know nothing of what that left. */
            wf_progress_rouse_watcher();
            if (!driving && !caller_is_at_work()) wf_progress_leave_sleepers();
            if (descriptors[SERVICES].revents && !stopping) serve();
        } else {
            wf_baton_give();
            driving = doze(descriptors);
            wf_baton_take();
            last_news = wf_now();
            if (!driving && !stopping) serve();
        }
    }
    wf_baton_give();
    return NULL;
}

/* ---- Start and stop ---- */

wf_status wf_progress_thread_prepare(void)
{
    timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    return timer < 0 ? wf_fail(WF_ERR_SYSTEM, "cannot make a timer: %m") : wf_services_open(&services);
}

wf_status wf_progress_thread_start(void)
{
    stopping = false;
    wf_status status = wf_thread_start(&thread, "weft-progress", run);
    running = !status;
    if (running) wf_topology_set_aside(thread, wf_launcher.spare_cpus);
    return status;
}

void wf_progress_thread_stop(void)
{
    if (!running) return;
    running = false;
    stopping = true;
    wf_progress_due(0);
    wf_baton_give();
    pthread_join(thread, NULL);
    wf_baton_take();
}

void wf_progress_thread_clean_up(void)
{
    wf_services_close();
    if (timer >= 0) close(timer);
    timer = services = -1;
}
