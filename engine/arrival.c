/* The receiving half of a link: each frame is checked, and handed to the part of the protocol that it is for. */
#include "engine/inspect/meter.h"
#include "engine/link.h"
#include "engine/progress_thread.h"
#include "engine/receive.h"
#include "engine/roll_call.h"
#include "engine/send.h"
#include "engine/transfer.h"

struct wf_peer *wf_link_check_hello(const struct wf_frame *frame, const void *body)
{
    struct wf_card card;
    if (frame->kind != WF_FRAME_HELLO || frame->value != wf_own_card.secret || wf_card_read(body, frame->bytes, &card))
        return NULL;
    struct wf_peer *peer = wf_peer_meet(&card);
    if (!peer || peer == wf_peers.self || peer->buried) return NULL;
    wf_way_hear_hello(peer, frame->flags);
    return peer;
}

void wf_link_hear_hello(struct wf_peer *peer)
{
    peer->in = WF_OPEN;
    wf_meter_control(peer, sizeof(struct wf_frame) + sizeof(struct wf_card));
    if (wf_peer_route(peer) && wf_peer_is_foreign(peer)) wf_peer_watch(peer);
}

static WF_NOINLINE void top_up(struct wf_peer *peer)
{
    peer->credit_due += wf_allowance_top_up(&peer->allowance, &wf_peers.budget);
    if (peer->credit_due) wf_link_needs_tending(peer);
}

/* A sender without credit still sends offers, so a top-up that the budget put off is considered again. */
static void charge(struct wf_peer *peer, size_t cost)
{
    if (WF_UNLIKELY(wf_allowance_spend(&peer->allowance, (int64_t)cost))) top_up(peer);
}

static bool has_wildcard(const struct wf_envelope *envelope)
{
    return envelope->source == WF_ANY_SOURCE || envelope->tag == WF_ANY_TAG;
}

static bool take_offer(struct wf_peer *peer, const struct wf_frame *frame, const void *body)
{
    struct wf_offer offer;
    if (frame->bytes != sizeof offer || has_wildcard(&frame->envelope)) return false;
    memcpy(&offer, body, sizeof offer);
    if (offer.pushed > offer.bytes || offer.pushed > WF_MOST_PUSHED || offer.bytes > PTRDIFF_MAX) return false;
    if (!wf_offer_arrived(peer, frame, &offer)) return false;
    wf_meter_arrival(offer.bytes);
    charge(peer, offer.pushed ? offer.pushed + WF_FRAME_COST : 0);
    return true;
}

static bool take_answer(struct wf_peer *peer, const struct wf_frame *frame, const void *body)
{
    struct wf_answer answer;
    if (frame->bytes != sizeof answer) return false;
    memcpy(&answer, body, sizeof answer);
    return wf_answer_arrived(peer, frame->value, frame->flags, &answer);
}

/* False if the frame breaks the protocol. */
static bool take(struct wf_peer *peer, const struct wf_frame *frame, const void *body)
{
    if (frame->kind != WF_FRAME_PUSH && frame->kind != WF_FRAME_STREAM)
        wf_meter_control(peer, sizeof *frame + frame->bytes);
    switch (frame->kind) {
    case WF_FRAME_OFFER:
        return take_offer(peer, frame, body);
    case WF_FRAME_PUSH:
        return wf_push_arrived(peer, body, frame->bytes);
    case WF_FRAME_STREAM:
        return wf_stream_arrived(peer, frame->value, body, frame->bytes);
    case WF_FRAME_ANSWER:
        return take_answer(peer, frame, body);
    case WF_FRAME_CANCEL:
        wf_cancel_arrived(peer, frame->value);
        return true;
    case WF_FRAME_CREDIT:
        if (frame->value > INT32_MAX) return false;
        wf_link_add_credit(peer, (int64_t)frame->value);
        return true;
    case WF_FRAME_GOODBYE:
        peer->in = WF_PARTED;
        wf_link_close_if_parted(peer);
        return true;
    case WF_FRAME_ROLL_CALL:
        return wf_roll_call_arrived(peer, frame, body);
    default:
        return false;
    }
}

/* What follows a completion is often for a receive that the program is about to post. `ring` then keeps it until the
 * next pass, which saves copying it out. */
static bool may_wait_in_ring(const struct wf_peer *peer)
{
    return peer->served_in_pass == wf_progress.passes;
}

static WF_NOINLINE enum wf_ring_verdict deliver_other(struct wf_peer *peer, const struct wf_frame *frame,
                                                      const void *body, bool in_ring)
{
    unsigned completions = wf_requests.completions;
    if (in_ring && frame->kind == WF_FRAME_OFFER && may_wait_in_ring(peer) &&
        wf_list_is_empty(&wf_posted_receives.order))
        return WF_RING_LATER;
    if (!take(peer, frame, body)) {
        wf_peer_lose_because(peer, "sent a frame that breaks the protocol");
        return WF_RING_REFUSE;
    }
    if (completions != wf_requests.completions) peer->served_in_pass = wf_progress.passes;
    return WF_RING_NEXT;
}

static WF_NOINLINE enum wf_ring_verdict keep(struct wf_peer *peer, const struct wf_frame *frame, const void *body,
                                             bool in_ring)
{
    if (in_ring && may_wait_in_ring(peer)) return WF_RING_LATER;
    if (has_wildcard(&frame->envelope)) return deliver_other(peer, frame, body, false);
    wf_message_keep(peer, frame, body);
    wf_meter_arrival(frame->bytes);
    charge(peer, frame->bytes + WF_FRAME_COST);
    return WF_RING_NEXT;
}

static WF_INLINE enum wf_ring_verdict deliver(struct wf_peer *peer, const struct wf_frame *frame, const void *body,
                                              size_t bytes, bool in_ring)
{
    if (WF_UNLIKELY(frame->kind != WF_FRAME_MESSAGE)) return deliver_other(peer, frame, body, in_ring);
    struct wf_request *receive = wf_receive_match(&frame->envelope);
    if (WF_UNLIKELY(!receive)) return keep(peer, frame, body, in_ring);
    enum wf_ring_verdict verdict = receive->flags & WF_ATTENDED ? WF_RING_ENOUGH : WF_RING_NEXT;
    peer->served_in_pass = wf_progress.passes;
    charge(peer, bytes + WF_FRAME_COST);
    wf_meter_arrival(bytes);
    wf_receive_whole(receive, &frame->envelope, frame->flags, body, bytes);
    return verdict;
}

enum wf_ring_verdict wf_link_deliver(struct wf_peer *peer, const struct wf_frame *frame, const void *body)
{
    return deliver(peer, frame, body, frame->bytes, false);
}

static WF_NOINLINE enum wf_ring_verdict greet(void **sender, const struct wf_frame *frame, const void *body)
{
    struct wf_peer *peer = wf_link_check_hello(frame, body);
    if (!peer) return WF_RING_REFUSE;
    if (peer->in != WF_CLOSED) return WF_RING_LATER; /* The last link's goodbye is still in another ring. */
    wf_link_hear_hello(*sender = peer);
    return WF_RING_NEXT;
}

enum wf_ring_verdict wf_link_deliver_in_place(void **sender, const void *head, const void *body, size_t bytes)
{
    struct wf_peer *peer = *sender;
    const struct wf_frame *frame = head;
    if (WF_UNLIKELY(frame->bytes != bytes)) return WF_RING_REFUSE;
    if (WF_UNLIKELY(!peer)) return greet(sender, frame, body);
    if (WF_UNLIKELY(frame->kind == WF_FRAME_GOODBYE)) *sender = NULL;
    return deliver(peer, frame, body, bytes, true);
}
