/* libfabric's TCP provider settles two calls that cross by comparing the ends' addresses, which fails for an endpoint
 * that listens on every address. So where both ends do, only the lower rank calls, and the higher invites it to. In all
 * other cases such a process sends from the dialler, at the cost of a second connection. */
#include "engine/way.h"

#include "engine/engine.h"
#include "engine/link.h"
#include "engine/patrol.h"
#include "engine/progress.h"
#include "engine/settings.h"

#define INVITATION_PATIENCE (3 * WF_SECOND)

static struct wf_service calls = {.descriptor = -1}, beacon = {.descriptor = -1};

static bool is_found(const struct wf_way *way)
{
    return way->address.any.sa_family != AF_UNSPEC;
}

static void lose(struct wf_peer *peer, int error)
{
    wf_peer_lose_on_way(peer, error, wf_last_error());
}

/* ---- Watching ---- */

static void sentinel_fired(void *owner, const struct wf_call_result *result)
{
    struct wf_peer *peer = owner;
    peer->way.sentinel = NULL;
    lose(peer, result->error);
}

static void post_sentinel(struct wf_peer *peer)
{
    if (!peer->watched || peer->way.sentinel) return;
    if (!(peer->way.sentinel = wf_call_hold(&peer->way.address, sentinel_fired, peer)))
        wf_peer_lose_because(peer, "cannot be watched: out of memory");
}

/* ---- Finding ---- */

static void settle(struct wf_peer *peer, union wf_socket_address address)
{
    wf_address_set_port(&address, peer->card.contact.port);
    peer->way.address = wf_own_card.contact.is_v6 ? wf_address_mapped(&address) : address;
    post_sentinel(peer);
}

static bool is_junior_to(const struct wf_peer *peer)
{
    return wf_this_process.rank > peer->process.rank;
}

static void search_ended(void *owner, const struct wf_call_result *result)
{
    struct wf_peer *peer = owner;
    peer->way.search = NULL;
    if (result->error) {
        lose(peer, result->error);
        return;
    }
    if (peer->way.inviting) peer->way.invited_at = wf_now();
    /* Behind address translation it is not on our card, and the peer cannot share the connection. */
    if (!is_junior_to(peer)) peer->way.origin = (uint8_t)(wf_contact_find(&wf_own_card.contact, &result->caller) + 1);
    settle(peer, result->address);
}

/* A peer on an RDMA device is watched through that device if it can be, so that a cut there is noticed. */
static bool settle_on_device(struct wf_peer *peer, const struct wf_paths *paths)
{
    if (peer->fabric != &wf_endpoints.rdma) return false;
    union wf_socket_address device = wf_rdma_address_socket(&peer->card.rdma);
    for (int i = 0; i < paths->count; i++) {
        if (!wf_address_same_host(&paths->best[i], &device)) continue;
        settle(peer, device);
        return true;
    }
    return false;
}

static void search(struct wf_peer *peer, bool inviting)
{
    const struct wf_contact *theirs = &peer->card.contact;
    struct wf_beacon_query query = {peer->process.job, peer->process.rank,
                                    inviting ? wf_this_process.rank : WF_NO_INVITER};
    struct wf_paths paths;
    if (peer->way.search) return;
    peer->way.inviting = inviting;
    if (wf_paths_list(&wf_own_card.contact, theirs, &paths))
        lose(peer, ENETUNREACH);
    else if (!wf_contact_has_several(theirs))
        settle(peer, paths.best[0]);
    else if (!settle_on_device(peer, &paths) &&
             !(peer->way.search = wf_call_search(&paths, theirs->beacon_port, query, search_ended, peer)))
        wf_peer_lose_because(peer, "cannot be called: out of memory");
}

static bool find(struct wf_peer *peer)
{
    if (!is_found(&peer->way)) search(peer, false);
    return is_found(&peer->way);
}

void wf_way_watch(struct wf_peer *peer)
{
    if (calls.descriptor < 0) return;
    peer->watched = true;
    if (find(peer)) post_sentinel(peer);
}

void wf_way_unwatch(struct wf_peer *peer)
{
    wf_call_cancel(peer->way.sentinel);
    peer->way.sentinel = NULL;
    peer->watched = false;
}

void wf_way_end_calls(struct wf_way *way)
{
    wf_call_cancel(way->search);
    wf_call_cancel(way->sentinel);
    way->search = way->sentinel = NULL;
}

/* ---- Who calls whom ---- */

static bool expects_call(const struct wf_peer *peer)
{
    const struct wf_way *way = &peer->way;
    return is_junior_to(peer) && !way->origin && peer->in == WF_CLOSED &&
           (!way->invited_at || wf_now() - way->invited_at < INVITATION_PATIENCE);
}

/* Within a job, connections close only at the end, and one connection serves both directions more quickly. Where
 * processes come and go, the provider's calls must not collide. The choice is for good, or frames could overtake. */
bool wf_way_choose_sender(struct wf_peer *peer)
{
    struct wf_fabric *fabric = peer->fabric;
    if (peer->sender) return true;
    fabric->churning |= wf_peer_is_foreign(peer);
    bool has_contact = fabric->provider->has_contact;
    bool listens_everywhere = has_contact && wf_contact_has_several(&wf_own_card.contact);
    if (listens_everywhere && !fabric->churning && wf_contact_has_several(&peer->card.contact) && expects_call(peer)) {
        if (!peer->way.invited_at) search(peer, true);
        return false;
    }
    if (has_contact && !find(peer)) return false;
    if (fabric->churning || !listens_everywhere) peer->way.origin = 0;
    if (!fabric->churning && (!listens_everywhere || peer->way.origin))
        peer->sender = fabric->ep;
    else if (wf_fabric_dialler(fabric, &peer->sender))
        wf_peer_lose_because(peer, wf_last_error());
    return peer->sender != NULL;
}

void wf_way_hear_hello(struct wf_peer *peer, unsigned origin)
{
    const struct wf_contact *theirs = &peer->card.contact;
    if (!wf_provider_has_contact(peer->card.stock) || !origin || origin > theirs->count) return;
    if (peer->sender || peer->loss || wf_peer_is_foreign(peer) || !is_junior_to(peer)) return;
    wf_call_cancel(peer->way.search);
    peer->way.search = NULL;
    peer->way.origin = (uint8_t)origin;
    settle(peer, wf_contact_address(theirs, (int)origin - 1));
}

static void answer_beacon(struct wf_service *service)
{
    int inviter = wf_beacon_answer(service->descriptor, wf_this_process.job, wf_this_process.rank);
    if (inviter <= wf_this_process.rank || inviter >= wf_engine.job.size) return;
    struct wf_peer *peer = wf_peer_of(wf_engine.world, inviter);
    if (peer) wf_peer_greet(peer);
}

/* ---- Start and stop ---- */

void wf_ways_attend(void)
{
    if (calls.descriptor >= 0) wf_calls_attend();
}

static void attend_calls(struct wf_service *service WF_UNUSED)
{
    wf_calls_attend();
}

wf_status wf_ways_start(void)
{
    struct wf_contact *ours = &wf_own_card.contact;
    int descriptor;
    if (!wf_endpoints.stock.provider->has_contact) return WF_OK;
    *ours = wf_endpoints.stock.contact;
    calls.ready = attend_calls;
    beacon.ready = answer_beacon;
    wf_status status = wf_paths_start();
    if (!status) status = wf_calls_start(ours, wf_settings.timeout_s * WF_SECOND, &descriptor);
    if (!status) status = wf_service_start(&calls, descriptor);
    if (!status && ours->beacon_port) status = wf_service_start(&beacon, wf_endpoints.stock.beacon);
    return status ? status : wf_patrol_start();
}

static void end_calls(struct wf_peer *peer, void *unused WF_UNUSED)
{
    wf_way_end_calls(&peer->way);
}

void wf_ways_stop(void)
{
    wf_patrol_stop();
    wf_peers_each(end_calls, NULL);
    wf_service_stop(&beacon);
    wf_service_stop(&calls);
    wf_calls_stop();
    wf_paths_stop();
}
