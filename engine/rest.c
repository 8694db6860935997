#include "engine/rest.h"

#include "engine/baton.h"
#include "engine/engine.h"
#include "engine/link.h"
#include "engine/progress_thread.h"
#include "engine/roll_call.h"
#include "providers-glue/fence.h"
#include "providers-glue/process.h"

#define REOPEN_EVERY WF_SECOND

static struct {
    enum wf_pause_state state;
    pthread_t thread;
    atomic_int woken;
    bool has_thread, stopping, held;
    bool fencing_ahead, first_fence_made;
} rest;

enum wf_pause_state wf_rest_state(void)
{
    return rest.state;
}

/* ---- Waiting. Not as callers do, who run the program's callbacks meanwhile ---- */

static void wake(struct wf_sleeper *sleeper WF_UNUSED)
{
    rest.woken = 1;
    wf_futex_wake(&rest.woken);
}

static void sleep_until(int64_t deadline)
{
    rest.woken = 0;
    wf_baton_give();
    wf_futex_wait(&rest.woken, deadline);
    wf_baton_take();
}

static void call_for_progress(void)
{
    if (wf_progress.watcher)
        wf_progress_rouse_watcher();
    else
        wf_progress_due(0);
}

static void await_quiet_links(void)
{
    struct wf_sleeper sleeper = {.holds = wf_links_are_quiet, .wake = wake};
    for (wf_progress_catch_up(); !wf_links_are_quiet(NULL); wf_list_remove(&sleeper.node)) {
        wf_list_append(&wf_progress.sleepers, &sleeper.node);
        call_for_progress();
        sleep_until(WF_NEVER);
    }
}

static void enter(enum wf_pause_state state)
{
    rest.state = state;
    wf_pause_changed();
}

/* ---- Closing ---- */

/* After it, all ranks have had the verdict, so none needs its links any more. */
static wf_status first_fence(void)
{
    if (!rest.first_fence_made) return wf_engine_fence(false);
    while (rest.fencing_ahead) sleep_until(WF_NEVER);
    return WF_OK;
}

/* Until every rank has closed its own links, one may still open a link to us, and needs our goodbye. */
static wf_status close_links(void)
{
    wf_links_set_gait(WF_LINKS_PART);
    await_quiet_links();
    wf_status status = wf_engine_fence(false);
    if (!status) await_quiet_links();
    return status;
}

static void forget_card(struct wf_peer *peer, void *unused WF_UNUSED)
{
    if (peer == wf_peers.self || wf_peer_is_foreign(peer)) return;
    peer->card_asked |= peer->has_card; /* So that nobody asks before the new one is there. */
    peer->has_card = false;
}

/* No rank closes its endpoints while another would take that for its death. */
static void close_endpoints(void)
{
    wf_links_detach();
    wf_own_card.pauses++;
    wf_peers_each(forget_card, NULL);
    (void)wf_engine_fence(false);
    wf_endpoints_close();
    wf_progress_rouse_watcher();
}

/* ---- Opening ---- */

static wf_status try_opening(void)
{
    wf_status status = wf_endpoints_open(wf_job_spans_hosts());
    if (status) wf_endpoints_close();
    wf_progress_rouse_watcher();
    return status;
}

/* There is no call that could report a failure, and whatever is missing may come back. */
static void open_endpoints(void)
{
    for (bool warned = false; try_opening(); warned = true) {
        if (!warned) wf_warn("rank %d cannot resume yet, and keeps trying: %s", wf_this_process.rank, wf_last_error());
        sleep_until(wf_now() + REOPEN_EVERY);
    }
}

static void publish_card(void)
{
    struct wf_card card = wf_own_card;
    wf_baton_give();
    if (wf_launcher_publish_anew(&card, sizeof card)) wf_warn("rank %d cannot resume: %s", card.rank, wf_last_error());
    wf_baton_take();
}

static void ask_card_again(struct wf_peer *peer, void *unused WF_UNUSED)
{
    if (!peer->card_asked) return;
    peer->card_asked = false;
    wf_peer_ask_card(peer);
}

/* ---- The thread ---- */

/* A fence fails only when the launcher is ending the job. */
static void pause_and_resume(void)
{
    close_endpoints();
    (void)wf_engine_fence(false);
    enter(WF_PAUSED);
    while (rest.held) sleep_until(WF_NEVER);
    (void)wf_engine_fence(false);
    wf_fences_renew();
    enter(WF_RESUMING);
    open_endpoints();
    publish_card();
    (void)wf_engine_fence(wf_job_spans_hosts());
    wf_peers_each(ask_card_again, NULL);
}

static void *run(void *unused WF_UNUSED)
{
    wf_thread_prefer_prompt();
    wf_baton_take();
    while (!rest.stopping) {
        if (rest.state == WF_RUNNING) {
            sleep_until(WF_NEVER);
            continue;
        }
        if (!first_fence() && !close_links()) pause_and_resume();
        wf_links_set_gait(WF_LINKS_RUN);
        enter(WF_RUNNING);
        wf_roll_call_consider();
        call_for_progress();
    }
    wf_baton_give();
    return NULL;
}

wf_status wf_rest_prepare(void)
{
    wf_status status = rest.has_thread ? WF_OK : wf_thread_start(&rest.thread, "weft-pause", run);
    rest.has_thread = !status;
    return status;
}

void wf_rest_begin(bool holds)
{
    rest.state = WF_PAUSING;
    rest.held = holds;
    rest.first_fence_made = rest.fencing_ahead;
    wake(NULL);
}

void wf_rest_release(void)
{
    rest.held = false;
    wake(NULL);
}

void wf_rest_stop(void)
{
    if (!rest.has_thread) return;
    rest.stopping = true;
    wake(NULL);
    wf_baton_give();
    pthread_join(rest.thread, NULL);
    wf_baton_take();
    rest.has_thread = rest.stopping = false;
}

/* ---- A caller's fence ---- */

wf_status wf_rest_fence_ahead(void)
{
    rest.fencing_ahead = true;
    return wf_engine_fence(false);
}

void wf_rest_fence_passed(void)
{
    rest.fencing_ahead = false;
    if (rest.has_thread) wake(NULL);
}

bool wf_rest_is_fencing_ahead(void)
{
    return rest.fencing_ahead;
}
