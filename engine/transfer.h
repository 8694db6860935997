/* Transfers: the receiver's side of offered messages. Calls that take a frame return false if it breaks the protocol.
 */
#pragma once

#include "engine/frame.h"
#include "engine/peer.h"
#include "engine/request.h"

bool wf_offer_arrived(struct wf_peer *peer, const struct wf_frame *frame, const struct wf_offer *offer);
bool wf_push_arrived(struct wf_peer *peer, const void *data, size_t bytes);
bool wf_stream_arrived(struct wf_peer *peer, uint64_t id, const void *data, size_t bytes);
void wf_cancel_arrived(struct wf_peer *peer, uint64_t id);

/* Gives the transfer its receive. The caller then frees its message. */
void wf_transfer_match(struct wf_transfer *transfer, struct wf_request *receive);

void wf_transfers_fail(struct wf_peer *peer);

/* The transfers whose data could be read from the sender's memory. Nobody sleeps while there are any. */
extern struct wf_list wf_pullable;

/* After a poll, while there are such: reads a piece if the senders seem to be away. Returns whether it did. */
bool wf_transfers_pull(bool poll_had_news);
