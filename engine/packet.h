/* Packets: how frames travel on libfabric's own providers, several to a send, into buffers posted beforehand. */
#pragma once

#include "engine/peer.h"

enum { WF_POSTED_PACKETS = 16 };

wf_status wf_packets_start(void);
void wf_packets_stop(void);

/* Posts receives in place of this many that have completed. */
void wf_packets_repost(size_t completed);

/* The longest body of one frame. */
size_t wf_packet_body_limit(void);

/* As for links. A committed frame leaves when its link is next tended, if not before. */
struct wf_ring_space wf_packet_reserve(struct wf_peer *peer, size_t bytes);
struct wf_ring_space wf_packet_reserve_up_to(struct wf_peer *peer, size_t *bytes);
void wf_packet_commit(struct wf_peer *peer, size_t bytes);

/* Hands the peer's packet to the provider. False if that cannot take it now. */
bool wf_packet_flush(struct wf_peer *peer);
void wf_packet_drop(struct wf_peer *peer);

/* Checks a packet that has arrived, and delivers its frames. */
void wf_packet_unpack(const char *data, size_t bytes);

/* ---- burst.c: when a packet that is not full should leave ---- */

/* After a control frame: at once. */
void wf_packet_hurry(struct wf_peer *peer);

/* After a program's send: at once, unless it is part of a burst. */
void wf_packet_send_or_hold(struct wf_peer *peer);

/* All that is held is about to leave: because the program waits or tests, or because it has stayed away. */
void wf_bursts_end(bool program_returned);
