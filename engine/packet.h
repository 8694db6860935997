/* Packets: how frames travel on libfabric's own providers, several to a send, into buffers posted beforehand. */
#pragma once

#include "engine/bulk.h"
#include "engine/frame.h"
#include "engine/peer.h"

enum { WF_PACKET_COPY_LIMIT = 24 * WF_KIB }; /* From here a copy costs more than sharing a send can save. */

wf_status wf_packets_start(const struct wf_fabric *fabric);
void wf_packets_stop(void);

/* Notes that this many receives have completed, and posts others in their place. */
void wf_packets_used(const struct wf_fabric *fabric, size_t count);
void wf_packets_repost(const struct wf_fabric *fabric);

/* The longest body of one frame. */
size_t wf_packet_body_limit(const struct wf_fabric *fabric);

/* As for links. A committed frame leaves when its link is next tended, if not before. */
struct wf_ring_space wf_packet_reserve(struct wf_peer *peer, size_t bytes);
struct wf_ring_space wf_packet_reserve_up_to(struct wf_peer *peer, size_t *bytes);
void wf_packet_commit(struct wf_peer *peer, size_t bytes);

/* In place of a commit: sends the packet now, with the frame's body straight from where it lies. `done` tells when that
 * is free again. False, and the frame is not sent, if the provider cannot take it now. */
bool wf_packet_send_with(struct wf_peer *peer, const struct wf_frame *frame, const void *body, wf_bulk_done *done,
                         void *owner);

/* Hands the peer's packet to the provider. False if that cannot take it now. */
bool wf_packet_flush(struct wf_peer *peer);
void wf_packet_drop(struct wf_peer *peer);

/* Gives the peer up, with the last error as the cause. */
WF_COLD void wf_packet_cannot_send(struct wf_peer *peer);

/* Checks a packet that has arrived, and delivers its frames. */
void wf_packet_unpack(const char *data, size_t bytes);

/* ---- burst.c: when a packet that is not full should leave ---- */

/* After a control frame: at once. */
void wf_packet_hurry(struct wf_peer *peer);

/* After a program's send: at once, unless it is part of a burst. */
void wf_packet_send_or_hold(struct wf_peer *peer, int tag);

/* All that is held is about to leave: because the program waits or tests, or because it has stayed away. */
void wf_bursts_end(bool program_returned);
