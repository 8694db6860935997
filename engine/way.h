/* Ways over the network: at which of its addresses a peer is found, from which endpoint it is called, and whether it
 * is still there. */
#pragma once

#include <errno.h>

#include "providers-glue/call.h"

struct wf_peer;

struct wf_way {
    union wf_socket_address address; /* Of the peer's listener. It has no family until it has been found. */
    struct wf_call *search, *sentinel;
    int64_t invited_at;             /* When this process asked to be called, or 0. */
    int error;                      /* If the peer was lost on this way. */
    int64_t asked_at, seen_running; /* Its beacon, while the RDMA device could not connect. */
    bool inviting;
    /* For a connection that serves both directions: one more than the index, on the caller's card, of the address that
     * it comes from. Otherwise 0. A hello carries it as its flags. */
    uint8_t origin;
};

/* Whether it has failed with no word from the peer's host. */
static inline bool wf_way_is_cut(const struct wf_way *way)
{
    return way->error && way->error != ECONNRESET && way->error != ECONNREFUSED;
}

/* After the endpoint for other hosts has opened. Completes this process's card. May pass the baton on. */
wf_status wf_ways_start(void);

/* Ends all calls, and answers no more. It may be repeated. */
void wf_ways_stop(void);

/* Sets the peer's `sender`. False, and it is to be asked again, while the way is not known yet. */
bool wf_way_choose_sender(struct wf_peer *peer);

/* Takes the flags of the peer's hello. */
void wf_way_hear_hello(struct wf_peer *peer, unsigned origin);

/* Starts or ends the sentinel, for a peer on a network provider. */
void wf_way_watch(struct wf_peer *peer);
void wf_way_unwatch(struct wf_peer *peer);

/* Takes in what calls have found out, though the progress thread has not had its turn. */
void wf_ways_attend(void);

void wf_way_end_calls(struct wf_way *way);
