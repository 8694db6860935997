/* Noticing that a peer has gone, and failing what involved it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/endpoint.h"
#include "engine/link.h"
#include "engine/progress.h"
#include "engine/rdma.h"
#include "engine/receive.h"
#include "engine/send.h"
#include "engine/transfer.h"
#include "providers-glue/sentinel.h"

/* After this long without movement, find out whether a peer on this host is still there. */
#define SUSPICION (200 * WF_MS)
#define EAGER_TRIES (2 * WF_MS)

/* ---- Watching ---- */

static void sentinel_fired(struct wf_service *sentinel)
{
    wf_peer_lose(WF_CONTAINER(sentinel, struct wf_peer, sentinel), ESRCH);
}

static void watch_on_this_host(struct wf_peer *peer)
{
    int sentinel = wf_sentinel_open(peer->fabric->provider, wf_peer_fabric_address(peer), peer->card.pid);
    if (sentinel == -EAGAIN) return;
    peer->watched = true;
    peer->sentinel.ready = sentinel_fired;
    if (sentinel < 0)
        wf_peer_lose(peer, -sentinel);
    else if (wf_service_adopt(&peer->sentinel, sentinel))
        wf_peer_lose_because(peer, wf_last_error());
}

void wf_peer_greet(struct wf_peer *peer)
{
    if (peer->out == WF_CLOSED) wf_link_send_control(peer, (struct wf_frame){.kind = WF_FRAME_CREDIT}, NULL);
}

void wf_peer_watch(struct wf_peer *peer)
{
    if (peer->watched || peer->loss || !peer->has_card || !wf_peer_route(peer)) return;
    (peer->fabric->provider->one_host ? watch_on_this_host : wf_way_watch)(peer);
    /* Only a goodbye that was due and never came tells a death from a departure. So another job's process is greeted,
     * and it greets back when it starts to watch us. */
    if (peer->watched && wf_peer_is_foreign(peer)) wf_peer_greet(peer);
}

void wf_peer_check(struct wf_peer *peer)
{
    struct pollfd sentinel = {.fd = peer->sentinel.descriptor, .events = POLLIN};
    if (sentinel.fd >= 0 && poll(&sentinel, 1, 0) > 0) sentinel_fired(&peer->sentinel);
    if (peer->way.sentinel) wf_ways_attend();
}

/* libfabric says "try again" of a busy peer and of a dead one alike, and on a network each try may be a new call. */
void wf_peer_stuck(struct wf_peer *peer)
{
    int64_t now = wf_now();
    if (!peer->stuck_since) peer->stuck_since = now;
    int64_t stuck = now - peer->stuck_since;
    if (!peer->fabric || now < peer->next_try) return;
    if (peer->fabric->provider->one_host && stuck > SUSPICION) wf_peer_watch(peer);
    bool calling = !peer->fabric->provider->one_host && peer->packet && !peer->packets_in_flight && stuck > EAGER_TRIES;
    if (calling && peer->fabric == &wf_endpoints.rdma) wf_rdma_stuck(peer, now);
    peer->next_try = calling ? now + WF_MIN(stuck / 8, WF_SECOND) : 0;
}

/* These may be a short outage. If they last, the sentinel will tell. */
void wf_peer_send_failed(struct wf_peer *peer, int error)
{
    if (error == ENETUNREACH || error == EHOSTUNREACH || error == ENETDOWN || error == EADDRNOTAVAIL)
        wf_peer_watch(peer);
    else
        wf_peer_lose(peer, error);
}

/* ---- Losing ---- */

void wf_peer_lose_because(struct wf_peer *peer, const char *reason)
{
    char where[sizeof peer->card.host + 32] = "";
    if (peer->loss) return;
    if (peer->has_card) snprintf(where, sizeof where, " (process %d on %s)", peer->card.pid, peer->card.host);
    if (asprintf(&peer->loss, "rank %d%s%s %s", peer->process.rank, wf_peer_is_foreign(peer) ? " of another job" : "",
                 where, reason) < 0) {
        peer->loss = NULL; /* Whatever noticed the loss will notice it again. */
        return;
    }
    peer->credit = 0;
    wf_service_close(&peer->sentinel);
    wf_way_end_calls(&peer->way);
    wf_list_append(&wf_peers.doomed, &peer->lost);
    wf_progress_leave_pending();
}

void wf_peer_lose_on_way(struct wf_peer *peer, int error, const char *paths_and_causes)
{
    char reason[WF_ERROR_TEXT_SIZE];
    if (peer->loss) return;
    peer->way.error = error;
    peer->died = wf_way_is_cut(&peer->way) || (!wf_peer_is_foreign(peer) && wf_patrol_job_is_whole());
    snprintf(reason, sizeof reason, "%s (%s from rank %d on %s %s)",
             error == ECONNRESET ? "has ended, or its connection was reset" : "cannot be reached",
             wf_provider_names[peer->fabric->provider->id], wf_this_process.rank, wf_own_card.host, paths_and_causes);
    wf_peer_lose_because(peer, reason);
}

void wf_peer_lose(struct wf_peer *peer, int error)
{
    char text[WF_ERROR_TEXT_SIZE], path[WF_PATH_TEXT_SIZE];
    const struct wf_provider *provider = peer->fabric ? peer->fabric->provider : NULL;
    if (provider && !provider->one_host) {
        /* That is how the provider reports what it held when a connection broke. */
        if (error == ECANCELED) error = ECONNRESET;
        snprintf(text, sizeof text, "%s: %s", wf_peer_path_text(peer, path), wf_fabric_error_text(error));
        wf_peer_lose_on_way(peer, error, text);
    } else if (provider && error != ECONNRESET && error != ECONNREFUSED && error != ESRCH) {
        snprintf(text, sizeof text, "cannot be reached (%s: %s)", wf_provider_names[provider->id],
                 wf_fabric_error_text(error));
        wf_peer_lose_because(peer, text);
    } else {
        wf_peer_lose_because(peer, "has ended");
    }
}

wf_status wf_peer_failure(const struct wf_peer *peer)
{
    return wf_fail(WF_ERR_PEER, "%s", peer->loss ? peer->loss : "the engine has stopped");
}

void wf_peers_bury(void)
{
    while (!wf_list_is_empty(&wf_peers.doomed)) {
        struct wf_peer *peer = WF_CONTAINER(wf_list_take_first(&wf_peers.doomed), struct wf_peer, lost);
        wf_list_append(&wf_peers.buried, &peer->lost);
        peer->buried = true;
        peer->died |= peer->in == WF_OPEN;
        if (wf_way_is_cut(&peer->way)) wf_patrol_condemn_host(peer);
        wf_link_abandon(peer);
        wf_link_needs_tending(peer);
    }
    wf_receives_fail_hopeless();
    wf_progress_notify();
}

const struct wf_peer *wf_peers_last_cut_off(void)
{
    for (const struct wf_list *node = wf_peers.buried.previous; node != &wf_peers.buried; node = node->previous) {
        const struct wf_peer *peer = WF_CONTAINER(node, struct wf_peer, lost);
        if (!wf_peer_is_foreign(peer) && wf_way_is_cut(&peer->way)) return peer;
    }
    return NULL;
}

static wf_status check_any_source(struct wf_group *group)
{
    const struct wf_peer *last = NULL;
    int others = group->size - (group->rank != WF_NOT_MEMBER);
    WF_LIST_EACH (node, &wf_peers.buried) {
        const struct wf_peer *peer = WF_CONTAINER(node, struct wf_peer, lost);
        if (wf_group_find(group, peer->process) == WF_NOT_MEMBER) continue;
        if (peer->died) return wf_peer_failure(peer);
        last = peer;
        others--;
    }
    if (last && others == 0) return wf_peer_failure(last);
    if (group->watched || wf_group_is_within_job(group, wf_this_process.job)) return WF_OK;
    for (int rank = 0; rank < group->size; rank++) {
        struct wf_process member = wf_group_member(group, rank);
        if (member.job != wf_this_process.job) wf_peer_watch(wf_peer_find(member));
    }
    group->watched = true;
    return WF_OK;
}

/* The launcher and the patrol watch over this job's own ranks. */
wf_status wf_peers_check_source(struct wf_group *group, int source)
{
    if (source == WF_ANY_SOURCE) return check_any_source(group);
    struct wf_peer *peer = wf_peer_of(group, source);
    if (!peer) return WF_ERR_NO_MEMORY;
    if (peer->buried) return wf_peer_failure(peer);
    if (wf_peer_is_foreign(peer)) wf_peer_watch(peer);
    return WF_OK;
}
