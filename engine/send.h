/* The sender's side of the protocol, as links see it. */
#pragma once

#include "engine/frame.h"
#include "engine/message.h"
#include "engine/peer.h"

/* Writes what it can of the peer's queued sends to its open link. Returns whether it wrote any. */
bool wf_sends_advance(struct wf_peer *peer);

/* False if the answer breaks the protocol. */
bool wf_answer_arrived(struct wf_peer *peer, uint64_t id, unsigned flags, const struct wf_answer *answer);

void wf_sends_fail(struct wf_peer *peer);

/* self.c: a send that needs no provider. */
wf_status wf_send_to_self(struct wf_comm *comm, const struct wf_envelope *envelope, const struct wf_buffer *buffer,
                          unsigned flags, struct wf_request **request);
