/* Who wants a pause or its end, and what stands in its way. */
#include "engine/pause.h"

#include "engine/bulk.h"
#include "engine/engine.h"
#include "engine/link.h"
#include "engine/progress.h"
#include "engine/rest.h"
#include "engine/roll_call.h"
#include "providers-glue/hash.h"

#define LONGEST_RETRY (100 * WF_MS)

static struct {
    struct wf_list pausers, resumers;
    int leader;      /* Of the latest pause. */
    bool wanted;     /* This rank leads, and has not let go. */
    bool by_program; /* Nobody else has asked for it. */
    bool promised;   /* This rank has answered that it is ready, and awaits the verdict. */
    bool started, stopping;
    unsigned forbidden;
    struct wf_alarm retry;
} pauses = {.pausers = WF_LIST_EMPTY(pauses.pausers), .resumers = WF_LIST_EMPTY(pauses.resumers)};

enum wf_pause_state wf_pause_state(void)
{
    enum wf_pause_state state = wf_rest_state();
    return state == WF_RUNNING && pauses.promised ? WF_PAUSING : state;
}

bool wf_pause_is_led_here(void)
{
    return pauses.wanted || (wf_rest_state() != WF_RUNNING && pauses.leader == wf_this_process.rank);
}

static bool is_running(void *unused WF_UNUSED)
{
    return wf_pause_state() == WF_RUNNING;
}

/* ---- Waiters ---- */

static struct wf_pause_waiter *first_of(struct wf_list *waiters)
{
    return WF_CONTAINER(waiters->next, struct wf_pause_waiter, node);
}

static void tell(struct wf_pause_waiter *waiter, wf_status status)
{
    wf_list_remove(&waiter->node);
    wf_alarm_clear(&waiter->timeout);
    waiter->done(waiter, status);
}

static void tell_all(struct wf_list *waiters, wf_status status)
{
    while (!wf_list_is_empty(waiters)) tell(first_of(waiters), status);
}

static void call_roll(void)
{
    const struct wf_pause_waiter *first = first_of(&pauses.pausers);
    pauses.wanted = true;
    pauses.by_program = first->is_program;
    wf_roll_call(first->timeout.ring ? first->timeout.due : WF_NEVER);
}

void wf_pause_changed(void)
{
    enum wf_pause_state state = wf_pause_state();
    bool calling = wf_roll_call_is_open();
    wf_bulk_suspend(calling || state != WF_RUNNING);
    if (state == WF_PAUSED && (pauses.wanted || !wf_pause_is_led_here())) tell_all(&pauses.pausers, WF_OK);
    if (state == WF_PAUSED && !wf_list_is_empty(&pauses.resumers)) wf_pause_let_go();
    if (state == WF_RUNNING) tell_all(&pauses.resumers, WF_OK);
    if (state == WF_RUNNING && !calling && !pauses.retry.ring && !wf_list_is_empty(&pauses.pausers)) call_roll();
    wf_progress_notify();
}

void wf_pause_let_go(void)
{
    if (!pauses.wanted) return;
    pauses.wanted = false;
    wf_roll_call_withdraw();
    wf_rest_release();
}

void wf_pause_withdraw(struct wf_pause_waiter *waiter)
{
    wf_list_remove(&waiter->node);
    wf_alarm_clear(&waiter->timeout);
    if (!waiter->resumes && wf_list_is_empty(&pauses.pausers) && wf_pause_state() != WF_PAUSED) wf_pause_let_go();
}

static void pause_timed_out(struct wf_alarm *alarm)
{
    struct wf_pause_waiter *waiter = WF_CONTAINER(alarm, struct wf_pause_waiter, timeout);
    wf_pause_withdraw(waiter);
    waiter->done(waiter, wf_fail(WF_ERR_TIMEOUT, "the ranks did not all come to rest in time, so the job resumes"));
}

static void resume_timed_out(struct wf_alarm *alarm)
{
    tell(WF_CONTAINER(alarm, struct wf_pause_waiter, timeout),
         wf_fail(WF_ERR_TIMEOUT, "not all ranks have resumed: one may be stopped, or unable to open its endpoints"));
}

void wf_pause(struct wf_pause_waiter *waiter, int64_t deadline)
{
    waiter->resumes = false;
    waiter->timeout = (struct wf_alarm){0};
    wf_list_append(&pauses.pausers, &waiter->node);
    wf_alarm_set(&waiter->timeout, deadline, pause_timed_out);
    pauses.by_program &= waiter->is_program;
    wf_pause_changed();
}

void wf_resume(struct wf_pause_waiter *waiter, int64_t deadline)
{
    waiter->resumes = true;
    waiter->timeout = (struct wf_alarm){0};
    wf_list_append(&pauses.resumers, &waiter->node);
    wf_alarm_set(&waiter->timeout, deadline, resume_timed_out);
    wf_pause_changed();
}

/* ---- The roll call ---- */

void wf_pause_forbid(void)
{
    while (!is_running(NULL)) wf_wait_until(is_running, NULL, WF_NEVER);
    pauses.forbidden++;
}

void wf_pause_allow(void)
{
    pauses.forbidden--;
}

static void find_other_job(struct wf_peer *peer, void *found)
{
    if (wf_peer_is_foreign(peer) && !peer->loss && (peer->references || peer->out || peer->in)) *(bool *)found = true;
}

enum wf_obstacle wf_pause_obstacle(void)
{
    bool connected = false;
    if (wf_peers.foreign_count) wf_peers_each(find_other_job, &connected);
    if (pauses.stopping) return WF_HAS_ENDED;
    if (connected) return WF_IS_CONNECTED;
    if (pauses.forbidden) return WF_HAS_PORT;
    if (!pauses.started) return WF_IS_STARTING;
    if (wf_rest_state() != WF_RUNNING) return WF_IS_RESUMING;
    if (wf_bulk_is_receiving()) return WF_IS_RECEIVING;
    return wf_rest_prepare() ? WF_LACKS_THREAD : WF_NO_OBSTACLE;
}

void wf_pause_promise(void)
{
    pauses.promised = true;
    wf_links_set_gait(WF_LINKS_WARNED);
}

static void try_again(struct wf_alarm *alarm WF_UNUSED)
{
    wf_pause_changed();
}

/* Leaders who meet each other both step back, for different times. */
static void give_up(wf_status status, bool collided)
{
    pauses.wanted = false;
    if (collided)
        wf_alarm_set(&pauses.retry, wf_now() + (int64_t)(wf_random() % LONGEST_RETRY), try_again);
    else
        tell_all(&pauses.pausers, status);
}

void wf_pause_decided(int leader, wf_status status, bool collided)
{
    bool ours = leader == wf_this_process.rank && pauses.wanted;
    if (!status) {
        pauses.leader = leader;
        wf_rest_begin(ours);
    } else if (pauses.promised) {
        wf_links_set_gait(WF_LINKS_RUN);
    }
    pauses.promised = false;
    if (status && ours) give_up(status, collided);
    wf_pause_changed();
}

/* ---- Starting and stopping ---- */

void wf_pause_start(void)
{
    pauses.started = true;
    pauses.stopping = false;
}

static bool has_verdict(void *unused WF_UNUSED)
{
    return !pauses.promised;
}

static void await_end(void)
{
    if (pauses.by_program) wf_pause_let_go();
    while (!is_running(NULL)) wf_wait_until(is_running, NULL, WF_NEVER);
}

/* Launchers cannot tell one fence from another. So if a pause comes, this fence counts as its first, and is repeated.
 */
wf_status wf_pause_last_fence(void)
{
    wf_status status;
    do {
        await_end();
        status = wf_rest_fence_ahead();
        if (pauses.promised) wf_wait_until(has_verdict, NULL, WF_NEVER);
        wf_rest_fence_passed();
    } while (!status && wf_rest_state() != WF_RUNNING);
    pauses.stopping = true;
    return status;
}

void wf_pause_stop(void)
{
    await_end();
    pauses.started = false;
    wf_alarm_clear(&pauses.retry);
    pauses.stopping = true;
    tell_all(&pauses.pausers, wf_fail(WF_ERR_STATE, "the job is ending"));
    wf_roll_call_consider();
    wf_rest_stop();
}
