/* The sending half of a link: opening, queued frames, and closing. arrival.c has the receiving half. */
#include "engine/link.h"

#include <rdma/fi_errno.h>
#include <stdlib.h>

#include "engine/progress.h"
#include "engine/send.h"
#include "engine/transfer.h"

_Static_assert(sizeof(struct wf_frame) == WF_RING_HEAD_BYTES, "a frame's head shares the line that is polled");

struct control {
    struct wf_list node;
    struct wf_frame frame;
    struct wf_answer body; /* The longest there is. */
};

static bool all_closing;
static enum wf_gait gait;

static bool write_frame(struct wf_peer *peer, struct wf_frame frame, const void *body)
{
    struct wf_ring_space space = wf_link_reserve(peer, frame.bytes);
    if (!space.head) return false;
    if (frame.bytes) memcpy(space.body, body, frame.bytes);
    wf_link_commit(peer, space, frame.kind, frame.flags, &frame.envelope, frame.bytes);
    return true;
}

/* ---- Opening ---- */

static bool connect_peer(struct wf_peer *peer)
{
    struct wf_fabric *fabric = peer->fabric;
    if (fabric != &wf_endpoints.local && !wf_way_choose_sender(peer)) return false;
    int error =
        peer->address == FI_ADDR_NOTAVAIL ? wf_fabric_insert(fabric, wf_peer_fabric_address(peer), &peer->address) : 0;
    if (!error && fabric == &wf_endpoints.local) {
        error = wf_endpoints.ring.writer(fabric->ep, peer->address, peer, &peer->writer);
        peer->whole_bytes = WF_RING_BODY_BYTES;
    } else if (!error) {
        peer->whole_bytes = WF_MIN(wf_packet_body_limit(fabric), WF_PACKET_COPY_LIMIT);
    }
    if (error && error != -FI_EAGAIN) wf_peer_lose(peer, -error);
    return !error;
}

static WF_INLINE bool open_link(struct wf_peer *peer)
{
    if (WF_UNLIKELY(peer->loss)) return false;
    if (WF_LIKELY(peer->out != WF_CLOSED)) return peer->out == WF_OPEN;
    if (!wf_peer_ask_card(peer) || !wf_peer_route(peer) || !connect_peer(peer)) return false;
    struct wf_frame hello = {
        .value = peer->card.secret, .bytes = sizeof wf_own_card, .kind = WF_FRAME_HELLO, .flags = peer->way.origin};
    if (!write_frame(peer, hello, &wf_own_card)) return false;
    peer->out = WF_OPEN;
    peer->credit = peer->card.first_credit + peer->kept_credit;
    if (wf_peer_is_foreign(peer)) wf_peer_watch(peer);
    return true;
}

static bool is_held(void)
{
    return gait >= WF_LINKS_PART;
}

bool wf_link_open(struct wf_peer *peer)
{
    return WF_LIKELY(!is_held()) && open_link(peer);
}

void wf_link_add_credit(struct wf_peer *peer, int64_t credit)
{
    if (peer->loss) return;
    if (peer->out == WF_OPEN)
        peer->credit += credit;
    else if (!wf_peer_is_foreign(peer))
        peer->kept_credit += credit;
}

/* ---- Control frames ---- */

void wf_link_send_control(struct wf_peer *peer, struct wf_frame frame, const void *body)
{
    if (peer->loss) return;
    if (wf_list_is_empty(&peer->controls) && wf_link_open(peer) && write_frame(peer, frame, body)) {
        if (!peer->writer) wf_packet_hurry(peer);
        return;
    }
    struct control *control = malloc(sizeof *control);
    if (!control) {
        wf_peer_lose_because(peer, "cannot be answered: out of memory");
        return;
    }
    control->frame = frame;
    if (frame.bytes) memcpy(&control->body, body, frame.bytes);
    wf_list_append(&peer->controls, &control->node);
    wf_link_needs_tending(peer);
    wf_progress_leave_pending();
}

static bool send_controls(struct wf_peer *peer)
{
    bool moved = false;
    if (peer->credit_due &&
        write_frame(peer, (struct wf_frame){.value = peer->credit_due, .kind = WF_FRAME_CREDIT}, NULL)) {
        peer->credit_due = 0;
        moved = true;
    }
    WF_LIST_EACH (node, &peer->controls) {
        struct control *control = WF_CONTAINER(node, struct control, node);
        if (!write_frame(peer, control->frame, &control->body)) break;
        wf_list_remove(node);
        free(control);
        moved = true;
    }
    return moved;
}

/* ---- Closing ---- */

static bool has_frames(const struct wf_peer *peer)
{
    return peer->credit_due || !wf_list_is_empty(&peer->controls) || !wf_list_is_empty(&peer->sends) ||
           !wf_list_is_empty(&peer->streams);
}

/* A goodbye is answered at once, and whatever is still queued opens the link again. */
static bool owes_goodbye(const struct wf_peer *peer)
{
    if (peer->out == WF_PARTED || (peer->out == WF_CLOSED && peer->in == WF_CLOSED)) return false;
    if (is_held()) return gait == WF_LINKS_PART;
    if (peer->in == WF_PARTED) return true;
    if (has_frames(peer)) return false;
    return all_closing || (peer->unwanted && wf_list_is_empty(&peer->unfinished) && wf_list_is_empty(&peer->transfers));
}

static bool say_goodbye(struct wf_peer *peer)
{
    if (!open_link(peer) || !write_frame(peer, (struct wf_frame){.kind = WF_FRAME_GOODBYE}, NULL)) return false;
    peer->out = WF_PARTED;
    peer->kept_credit = peer->credit - peer->card.first_credit;
    peer->credit = 0;
    wf_link_close_if_parted(peer);
    return true;
}

static void reset(struct wf_peer *peer)
{
    peer->out = peer->in = WF_CLOSED;
    /* Fresh credit at each pause would let a sender fill its receiver without bound. */
    if (gait != WF_LINKS_RUN && !peer->loss && !wf_peer_is_foreign(peer)) return;
    if (peer->sender) peer->fabric->churning = true;
    peer->credit = peer->kept_credit = peer->credit_due = 0;
    wf_allowance_close(&peer->allowance, &wf_peers.budget);
}

void wf_link_close_if_parted(struct wf_peer *peer)
{
    if (peer->out == WF_PARTED && peer->in == WF_PARTED) reset(peer);
    wf_link_needs_tending(peer);
}

static void drop_address(struct wf_peer *peer)
{
    if (peer->address != FI_ADDR_NOTAVAIL) fi_av_remove(peer->fabric->av, &peer->address, 1, 0);
    peer->address = FI_ADDR_NOTAVAIL;
    peer->writer = NULL;
}

void wf_link_abandon(struct wf_peer *peer)
{
    WF_LIST_EACH (node, &peer->controls) free(WF_CONTAINER(node, struct control, node));
    wf_list_init(&peer->controls);
    wf_packet_drop(peer);
    wf_bulk_abandon(peer);
    wf_operations_disown(peer);
    if (wf_endpoints.local.ep) wf_endpoints.ring.forget(wf_endpoints.local.ep, peer);
    drop_address(peer);
    reset(peer);
    wf_sends_fail(peer);
    wf_transfers_fail(peer);
}

/* ---- Tending ---- */

static bool move(struct wf_peer *peer)
{
    bool moved = false;
    if (peer->in != WF_PARTED && has_frames(peer) && wf_link_open(peer)) {
        moved = send_controls(peer);
        moved |= wf_sends_advance(peer);
    }
    if (owes_goodbye(peer)) moved |= say_goodbye(peer);
    if (peer->packet) moved |= wf_packet_flush(peer);
    return moved;
}

static bool is_idle(struct wf_peer *peer)
{
    if ((has_frames(peer) && !is_held()) || peer->packet || peer->out == WF_PARTED || owes_goodbye(peer)) return false;
    if (peer->out != WF_CLOSED || peer->in != WF_CLOSED) return true;
    /* Closing with a send still in the provider's hands would lose it. */
    if (peer->writer ? !wf_endpoints.ring.settled(peer->writer) : peer->packets_in_flight > 0) return false;
    if (gait == WF_LINKS_RUN) drop_address(peer);
    return true;
}

static bool tend(struct wf_peer *peer)
{
    bool moved = !peer->loss && (WF_LIKELY(!peer->next_try) || wf_now() >= peer->next_try) && move(peer);
    if (moved) peer->stuck_since = peer->next_try = 0;
    if (peer->loss || is_idle(peer)) {
        peer->stuck_since = peer->next_try = 0;
        bool awaited = all_closing || peer->unwanted || is_held();
        wf_list_remove(&peer->pending);
        wf_peer_reap(peer);
        if (awaited) wf_progress_notify();
    } else if (!moved && !peer->writer) {
        wf_peer_stuck(peer);
    }
    return moved;
}

bool wf_links_tend(void)
{
    bool moved = false;
    WF_LIST_EACH (node, &wf_peers.pending) moved |= tend(WF_CONTAINER(node, struct wf_peer, pending));
    return moved;
}

static void look_at(struct wf_peer *peer, void *unused WF_UNUSED)
{
    wf_link_needs_tending(peer);
}

static bool all_closed(void *unused WF_UNUSED)
{
    return wf_list_is_empty(&wf_peers.pending) && wf_list_is_empty(&wf_peers.doomed);
}

void wf_links_close(void)
{
    all_closing = true;
    wf_peers_each(look_at, NULL);
    wf_wait_until(all_closed, NULL, WF_NEVER);
    all_closing = false;
}

/* ---- Pausing ---- */

void wf_links_set_gait(enum wf_gait next)
{
    bool was_held = is_held();
    gait = next;
    if (was_held != is_held()) wf_peers_each(look_at, NULL);
}

bool wf_links_are_quiet(void *unused)
{
    return all_closed(unused) && !wf_endpoints.awaited_count;
}

/* A writer on `ring` would report the closing of its peer's endpoint. Other addresses go with the address vector. */
static void detach(struct wf_peer *peer, void *unused WF_UNUSED)
{
    if (peer->out != WF_CLOSED || peer->in != WF_CLOSED) wf_peer_lose_because(peer, "called while the job paused");
    if (peer->writer) drop_address(peer);
    peer->address = FI_ADDR_NOTAVAIL;
    wf_peer_forget_route(peer);
}

void wf_links_detach(void)
{
    wf_links_set_gait(WF_LINKS_SHUT);
    wf_ways_stop();
    wf_peers_each(detach, NULL);
}
