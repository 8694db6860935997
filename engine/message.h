/* Point-to-point messages. The callers have checked ranks, tags and buffers. */
#pragma once

#include "engine/request.h"

enum wf_message_flags {
    WF_COLLECTIVE = 1,   /* Use the communicator's context for collectives. */
    WF_SYNCHRONOUS = 2,  /* The send completes only when its receive has started. */
    WF_ATTENDED = 4,     /* The caller will wait for this before it returns to the application. */
    WF_FAILED_PEER = 8,  /* Send no data, and make the receive end with WF_ERR_PEER. */
    WF_FAILED_SIZE = 16, /* The same, with WF_ERR_TRUNCATE. */
    WF_FAILED = WF_FAILED_PEER | WF_FAILED_SIZE,
    WF_OWN_BUSINESS = 32 /* Weft sends it for itself, so it counts as control traffic. */
};

/* Sets *request to NULL if the send finished at once, as most short ones do. */
wf_status wf_send(struct wf_comm *comm, const struct wf_buffer *buffer, int dest, int tag, unsigned flags,
                  struct wf_request **request);

/* The request may be done on return. `fold` is NULL for a plain receive, and is copied. */
wf_status wf_receive(struct wf_comm *comm, const struct wf_buffer *buffer, int source, int tag, unsigned flags,
                     const struct wf_fold *fold, struct wf_request **request);

/* Looks for a message that a receive would get, and sets *found. With `claimed`, also takes it out of matching, as a
 * request for wf_receive_claimed(). `deadline` is as for wf_wait_until(). */
wf_status wf_probe(struct wf_comm *comm, int source, int tag, int64_t deadline, bool *found, struct wf_outcome *outcome,
                   struct wf_request **claimed);

bool wf_request_is_claim(const struct wf_request *request);

/* Turns the claim into a receive. */
void wf_receive_claimed(struct wf_request *claim, const struct wf_buffer *buffer);
