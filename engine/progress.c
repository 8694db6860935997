/* The progress pass, and the one sleep on the endpoints' descriptors. */
#include <sys/eventfd.h>
#include <unistd.h>

#include "engine/baton.h"
#include "engine/link.h"
#include "engine/progress_thread.h"
#include "engine/settings.h"
#include "engine/transfer.h"
#include "providers-glue/process.h"

#define WORK_IS_DUE (500 * WF_US)
#define SHORTEST_NAP (20 * WF_US)
#define LONGEST_NAP (4 * WF_MS)
#define LONGEST_RETRY (100 * WF_MS)

/* A lost peer is buried once the endpoints are quiet, or after this many passes if other peers keep them busy. */
enum { PASSES_BEFORE_BURIAL = 1024 };

struct wf_progress wf_progress = {
    .passes = 1, .sleepers = WF_LIST_EMPTY(wf_progress.sleepers), .errands = WF_LIST_EMPTY(wf_progress.errands)};

static int rouse_fd = -1;
static bool roused;

/* ---- Sleepers ---- */

static WF_NOINLINE void wake_sleepers(void)
{
    bool errands = !wf_list_is_empty(&wf_progress.errands);
    wf_progress.stirred = false;
    WF_LIST_EACH (node, &wf_progress.sleepers) {
        struct wf_sleeper *sleeper = WF_CONTAINER(node, struct wf_sleeper, node);
        if (!errands && sleeper->holds && !sleeper->holds(sleeper->argument)) continue;
        wf_list_remove(node);
        sleeper->wake(sleeper);
    }
}

void wf_progress_notify(void)
{
    if (WF_LIKELY(wf_list_is_empty(&wf_progress.sleepers))) return;
    if (wf_progress.passing)
        wf_progress.stirred = true;
    else
        wake_sleepers();
}

void wf_errand_post(struct wf_errand *errand)
{
    wf_list_append(&wf_progress.errands, &errand->node);
    wf_progress_notify();
}

bool wf_progress_add_sleeper(struct wf_sleeper *sleeper)
{
    if (!wf_list_is_empty(&wf_progress.errands)) return false;
    wf_list_append(wf_progress.sleepers.next, &sleeper->node); /* Which puts it first. */
    wf_progress_leave_sleepers();
    return true;
}

/* ---- The pass ---- */

static bool links_pending(void)
{
    return !wf_list_is_empty(&wf_peers.pending);
}

static WF_NOINLINE bool see_to_rare_work(bool news)
{
    static unsigned busy_passes;
    if (!wf_list_is_empty(&wf_pullable)) news |= wf_transfers_pull(news);
    if (wf_list_is_empty(&wf_peers.doomed) || (news && ++busy_passes < PASSES_BEFORE_BURIAL)) return news;
    busy_passes = 0;
    wf_peers_bury();
    return true;
}

static void end_pass(void)
{
    wf_progress.passing = false;
    if (WF_UNLIKELY(wf_progress.stirred)) wake_sleepers();
}

bool wf_progress_pass(void)
{
    wf_progress.passing = true;
    wf_progress.passes++;
    bool news = wf_endpoints_poll();
    if (links_pending()) {
        wf_progress.held_for_threads = false;
        news |= wf_links_tend();
    }
    if (WF_UNLIKELY(!wf_list_is_empty(&wf_pullable) || !wf_list_is_empty(&wf_peers.doomed)))
        news = see_to_rare_work(news);
    end_pass();
    return news;
}

void wf_progress_catch_up(void)
{
    for (int i = 0; i < PASSES_BEFORE_BURIAL && wf_progress_pass(); i++) {
    }
    wf_progress_leave_pending();
}

static WF_NOINLINE void flush(void)
{
    wf_bursts_end(true);
    wf_progress.passing = true;
    wf_links_tend();
    end_pass();
    if (!wf_progress.borrowing || wf_progress.watcher) wf_progress_leave_pending();
}

/* A send on a stock provider leaves its link pending, though its packet has gone, so this also ends every burst. */
void wf_progress_flush(void)
{
    if (WF_UNLIKELY(links_pending())) flush();
}

/* ---- Leaving work behind ---- */

void wf_progress_leave_work(void)
{
    if (wf_progress.passing) return; /* Whoever is making the pass sees to what it leaves. */
    if (wf_progress.watcher)
        wf_progress_rouse_watcher();
    else
        wf_progress_due(wf_progress.borrowing ? WORK_IS_DUE : 0);
}

void wf_progress_leave_sleepers(void)
{
    if (wf_list_is_empty(&wf_progress.sleepers) || wf_progress.watcher || !wf_progress.borrowing) return;
    /* An event loop has nobody to poll for it, while threads that sleep in a wait are served by those that are busy. */
    bool event_loop = !WF_CONTAINER(wf_progress.sleepers.next, struct wf_sleeper, node)->holds;
    wf_progress_due(event_loop ? 0 : WORK_IS_DUE);
}

void wf_progress_leave_pending(void)
{
    if (WF_UNLIKELY(links_pending() || !wf_list_is_empty(&wf_peers.doomed) || wf_endpoints.awaited_count ||
                    (wf_endpoints.undrained && wf_progress.watcher)))
        wf_progress_leave_work();
}

/* ---- Watching ---- */

void wf_progress_rouse_watcher(void)
{
    if (!wf_progress.watcher || roused) return;
    roused = true;
    eventfd_write(rouse_fd, 1);
}

/* What no descriptor announces is looked for again after a time that grows with the time spent idle. */
static int64_t time_to_sleep(int64_t idle_since, int64_t deadline)
{
    int64_t now = wf_now(), nap = WF_MAX((now - idle_since) / 8, SHORTEST_NAP);
    if (wf_endpoints_need_naps())
        nap = WF_MIN(nap, LONGEST_NAP);
    else if (links_pending())
        nap = WF_MIN(nap, LONGEST_RETRY);
    else if (deadline == WF_NEVER)
        return WF_NEVER;
    else
        nap = WF_NEVER;
    return WF_MAX(WF_MIN(nap, deadline - now), 0);
}

void wf_progress_watch(enum wf_watcher who, int64_t idle_since, int64_t deadline, struct pollfd *others)
{
    struct pollfd descriptors[WF_OTHER_DESCRIPTORS + 1 + WF_ENDPOINT_COUNT];
    for (int i = 0; i < WF_OTHER_DESCRIPTORS; i++) descriptors[i] = others ? others[i] : (struct pollfd){.fd = -1};
    descriptors[WF_OTHER_DESCRIPTORS] = (struct pollfd){.fd = rouse_fd, .events = POLLIN};
    if (!wf_list_is_empty(&wf_pullable) || !wf_list_is_empty(&wf_peers.doomed)) return;
    if (wf_endpoints_prepare_sleep(descriptors + WF_OTHER_DESCRIPTORS + 1)) {
        int64_t span = time_to_sleep(idle_since, deadline);
        struct timespec timeout = wf_timespec(span);
        wf_progress.watcher = who;
        wf_baton_give();
        int ready = ppoll(descriptors, WF_LENGTH(descriptors), span == WF_NEVER ? NULL : &timeout, NULL);
        wf_baton_take();
        wf_progress.watcher = WF_NO_WATCHER;
        if (roused) eventfd_read(rouse_fd, &(eventfd_t){0});
        roused = false;
        for (int i = 0; others && ready > 0 && i < WF_OTHER_DESCRIPTORS; i++)
            others[i].revents = descriptors[i].revents;
    }
    wf_endpoints_awake();
}

wf_status wf_progress_start(void)
{
    wf_progress.borrowing = wf_settings.progress == WF_PROGRESS_BORROW;
    rouse_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return rouse_fd < 0 ? wf_fail(WF_ERR_SYSTEM, "cannot make an event descriptor: %m") : wf_progress_thread_prepare();
}

void wf_progress_stop(void)
{
    wf_progress_thread_clean_up();
    if (rouse_fd >= 0) close(rouse_fd);
    rouse_fd = -1;
}
