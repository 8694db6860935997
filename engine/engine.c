#include "engine/engine.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/alarm.h"
#include "engine/baton.h"
#include "engine/inspect/inspect.h"
#include "engine/inspect/pausing.h"
#include "engine/inspect/waits.h"
#include "engine/link.h"
#include "engine/pause.h"
#include "engine/progress_thread.h"
#include "engine/receive.h"
#include "engine/settings.h"
#include "providers-glue/fence.h"
#include "providers-glue/hash.h"
#include "providers-glue/process.h"

struct wf_engine wf_engine;

/* Held across the launcher's blocking calls, which the baton must not be. */
static pthread_mutex_t lifecycle = PTHREAD_MUTEX_INITIALIZER;
static int users;
static bool running, exiting;
static struct wf_closer *closers;

wf_status wf_engine_fence(bool collect)
{
    wf_progress_flush();
    if (!wf_list_is_empty(&wf_peers.pending)) wf_progress_due(0);
    wf_baton_give();
    wf_status status = wf_launcher_fence(collect);
    wf_baton_take();
    return status;
}

/* ---- Stopping ---- */

void wf_engine_at_stop(struct wf_closer *closer)
{
    if (closer->added) return;
    closer->added = true;
    closer->next = closers;
    closers = closer;
}

static void run_closers(void)
{
    while (closers) {
        struct wf_closer *closer = closers;
        closers = closer->next;
        closer->added = false;
        closer->run();
    }
}

static void abandon(struct wf_peer *peer, void *unused WF_UNUSED)
{
    wf_link_abandon(peer);
}

static void dismantle(void)
{
    wf_progress_thread_stop();
    wf_inspect_stop();
    wf_peers_each(abandon, NULL);
    wf_receives_stop();
    wf_endpoints_close();
    wf_group_release(wf_engine.world);
    wf_group_release(wf_engine.self);
    wf_engine.world = wf_engine.self = NULL;
    wf_peers_stop();
    wf_alarms_stop();
    wf_progress_stop();
}

/* Passes on an earlier failure with its cause, or tells of a rank that could not be reached for its goodbye. */
static wf_status stop(wf_status status)
{
    char cause[WF_ERROR_TEXT_SIZE];
    snprintf(cause, sizeof cause, "%s", wf_last_error());
    wf_baton_take();
    wf_pause_stop();
    run_closers();
    const struct wf_peer *lost_before = wf_peers_last_cut_off();
    wf_links_close();
    if (!status && wf_peers_last_cut_off() != lost_before) {
        status = WF_ERR_PEER;
        snprintf(cause, sizeof cause, "%s", wf_peers_last_cut_off()->loss);
    }
    dismantle();
    wf_baton_give();
    wf_launcher_leave();
    running = false;
    return status ? wf_fail(status, "%s", cause) : WF_OK;
}

struct delivery {
    bool foreign_only, complete;
};

static void check_delivery(struct wf_peer *peer, void *argument)
{
    struct delivery *delivery = argument;
    if (delivery->foreign_only && !wf_peer_is_foreign(peer)) return;
    if (!wf_list_is_empty(&peer->unfinished)) delivery->complete = false;
}

static bool all_delivered(void *foreign_only)
{
    struct delivery delivery = {*(bool *)foreign_only, true};
    wf_peers_each(check_delivery, &delivery);
    return delivery.complete;
}

/* Sends whose requests were freed may still be under way. Once all ranks have passed a fence, they have received all
 * that they ever will, and waiting for the rest would be a hang. */
static void deliver_all(bool job_has_finished)
{
    wf_baton_take();
    wf_wait_until(all_delivered, &job_has_finished, WF_NEVER);
    wf_baton_give();
}

static wf_status await_all_ranks(void)
{
    wf_baton_take();
    wf_meeting_enter(true);
    wf_status status = wf_pause_last_fence();
    wf_meeting_leave();
    wf_baton_give();
    return status;
}

static void stop_at_exit(void)
{
    if (getpid() != wf_own_card.pid) return; /* A forked child has none of the engine's threads. */
    if (pthread_mutex_trylock(&lifecycle)) return;
    exiting = true;
    if (running && !users) (void)stop(WF_OK);
    pthread_mutex_unlock(&lifecycle);
}

wf_status wf_engine_close(enum wf_user user)
{
    wf_status status = WF_OK;
    pthread_mutex_lock(&lifecycle);
    if (--users == 0) {
        if (user == WF_WHOLE_JOB) status = await_all_ranks();
        if (!status) deliver_all(user == WF_WHOLE_JOB);
        if (user == WF_WHOLE_JOB || exiting) status = stop(status);
    }
    pthread_mutex_unlock(&lifecycle);
    return status;
}

/* ---- Starting ---- */

static wf_status assemble(void)
{
    const struct wf_job *job = &wf_engine.job;
    wf_this_process = (struct wf_process){job->id, job->rank};
    wf_own_card = (struct wf_card){
        .wire_version = WF_WIRE_VERSION, .rank = job->rank, .job = job->id, .secret = wf_random(), .pid = getpid()};
    wf_receives_start();
    wf_pause_serve();
    wf_status status = wf_progress_start();
    if (!status) status = wf_alarms_start();
    if (!status) status = wf_peers_start();
    if (!status) status = wf_endpoints_open(wf_job_spans_hosts());
    if (!status) status = wf_inspect_start();
    if (status) return status;
    wf_engine.world = wf_group_of_range(job->id, 0, job->size);
    wf_engine.self = wf_group_of_range(job->id, job->rank, 1);
    return wf_engine.world && wf_engine.self ? wf_progress_thread_start() : wf_no_memory();
}

static wf_status start(void)
{
    static bool started_before;
    (void)wf_fences_available(); /* Before the launcher starts its threads. */
    wf_raise_descriptor_limit();
    wf_status status = wf_launcher_join(&wf_engine.job);
    if (!status) status = wf_settings_load(wf_engine.job.rank == 0 && !started_before);
    if (status) return status;

    wf_baton_take();
    status = assemble();
    struct wf_card card = wf_own_card;
    wf_baton_give();
    if (!status) status = wf_launcher_publish(&card, sizeof card);
    if (status) {
        wf_baton_take();
        dismantle();
        wf_baton_give();
        return status;
    }
    /* After libfabric has loaded, so that this runs before its own clean-up. */
    if (!started_before) atexit(stop_at_exit);
    running = started_before = true;
    return WF_OK;
}

static wf_status finish_starting(enum wf_user user)
{
    wf_baton_take();
    wf_status status = WF_OK;
    if (user == WF_WHOLE_JOB && wf_launcher_wants_fence()) {
        wf_meeting_enter(false);
        status = wf_engine_fence(true);
        wf_meeting_leave();
    }
    wf_pause_start();
    wf_baton_give();
    return status;
}

wf_status wf_engine_open(enum wf_user user)
{
    pthread_mutex_lock(&lifecycle);
    bool starting = !running;
    wf_status status = starting ? start() : WF_OK;
    if (!status && starting) status = finish_starting(user);
    if (!status) users++;
    pthread_mutex_unlock(&lifecycle);
    return status;
}
