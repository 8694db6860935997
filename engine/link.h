/* Links: ordered streams of frames to and from a peer, on whichever endpoint reaches it. */
#pragma once

#include "engine/endpoint.h"
#include "engine/frame.h"
#include "engine/packet.h"
#include "engine/peer.h"

/* Whether frames can be written, opening the link if it is closed and that is possible now. */
bool wf_link_open(struct wf_peer *peer);

/* Room for one frame on an open link, or a NULL head. Write the body, then call wf_link_commit(). */
static inline struct wf_ring_space wf_link_reserve(struct wf_peer *peer, size_t bytes)
{
    return WF_LIKELY(peer->writer) ? wf_endpoints.ring.reserve(peer->writer, bytes) : wf_packet_reserve(peer, bytes);
}

/* The same for data that may be split: *bytes may be lowered, to a multiple of a cache line. */
static inline struct wf_ring_space wf_link_reserve_up_to(struct wf_peer *peer, size_t *bytes)
{
    return peer->writer ? wf_endpoints.ring.reserve_up_to(peer->writer, bytes) : wf_packet_reserve_up_to(peer, bytes);
}

/* Field by field, for the reason given at wf_buffer_assign(). A frame with a `value` has it as the context. */
static WF_INLINE void wf_link_commit(struct wf_peer *peer, struct wf_ring_space space, enum wf_frame_kind kind,
                                     unsigned flags, const struct wf_envelope *envelope, size_t bytes)
{
    struct wf_frame *frame = space.head;
    wf_envelope_assign(&frame->envelope, envelope);
    frame->bytes = (uint32_t)bytes;
    frame->kind = (uint16_t)kind;
    frame->flags = (uint16_t)flags;
    if (WF_LIKELY(peer->writer))
        wf_endpoints.ring.commit(peer->writer);
    else
        wf_packet_commit(peer, bytes);
}

/* Sends a frame of the protocol's own, now or as soon as there is room. These keep their order among themselves. */
void wf_link_send_control(struct wf_peer *peer, struct wf_frame frame, const void *body);

static inline void wf_link_needs_tending(struct wf_peer *peer)
{
    if (wf_list_is_empty(&peer->pending)) wf_list_append(&wf_peers.pending, &peer->pending);
}

/* Moves all pending links on. Returns whether any moved. */
bool wf_links_tend(void);

/* Takes a frame from a peer whose hello has been heard. */
enum wf_ring_verdict wf_link_deliver(struct wf_peer *peer, const struct wf_frame *frame, const void *body);
wf_ring_deliver wf_link_deliver_in_place;

/* The peer that this frame introduces, or NULL if it is no rightful hello. */
struct wf_peer *wf_link_check_hello(const struct wf_frame *frame, const void *body);
void wf_link_hear_hello(struct wf_peer *peer);

/* After a goodbye has been said or heard. */
void wf_link_close_if_parted(struct wf_peer *peer);

/* Drops the link without a word, and fails the transfers on it. */
void wf_link_abandon(struct wf_peer *peer);

void wf_link_add_credit(struct wf_peer *peer, int64_t credit);

/* How all links behave in the course of a pause. In any gait but the first, they keep their credit when they close. */
enum wf_gait {
    WF_LINKS_RUN,
    WF_LINKS_WARNED, /* They run, but a peer may begin to part. */
    WF_LINKS_PART,   /* They trade goodbyes at once, and open only for that. Queued frames wait. */
    WF_LINKS_SHUT,   /* None opens. */
};

void wf_links_set_gait(enum wf_gait next);

/* A wf_condition: no link has anything more to do, and no provider works for one. */
bool wf_links_are_quiet(void *unused);

/* Shuts links that have parted, and has them forget their endpoints and stop watching their peers. */
void wf_links_detach(void);

/* Trades goodbyes on all links, and waits until they have closed. */
void wf_links_close(void);
