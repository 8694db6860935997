/* Point-to-point messages. The callers have checked ranks, tags and buffers. */
#pragma once

#include "engine/request.h"

enum { WF_ANY_SOURCE = -1, WF_ANY_TAG = -1 };

enum wf_message_flags {
    WF_COLLECTIVE = 1,  /* Use the communicator's context for collectives. */
    WF_SYNCHRONOUS = 2, /* The send completes only when its receive has started. */
    WF_ATTENDED = 4,    /* The caller will wait for this before it returns to the application. */
    WF_FAILED_PEER = 8, /* Send no data, and make the receive end with WF_ERR_PEER. */
    WF_FAILED_SIZE = 16 /* The same, with WF_ERR_TRUNCATE. */
};

/* out[i] = left[i] op right[i]. `out` may be either operand, and none need be aligned. */
typedef void wf_combine(void *out, const void *left, const void *right, size_t count);

/* Makes a receive combine what arrives with `operand`, straight out of the provider's memory, and store the result
 * in its buffer. Both buffers are contiguous, and `element` is a power of two up to 64 bytes. */
struct wf_fold {
    wf_combine *combine;
    const char *operand; /* May be the receive's own buffer. */
    size_t element;
    bool arrival_is_left;
};

/* Sets *request to NULL if the send finished at once, as most short ones do. */
wf_status wf_send(struct wf_comm *comm, const struct wf_buffer *buffer, int dest, int tag, unsigned flags,
                  struct wf_request **request);

/* The request may be done on return. `fold` is NULL for a plain receive, and is copied. */
wf_status wf_receive(struct wf_comm *comm, const struct wf_buffer *buffer, int source, int tag, unsigned flags,
                     const struct wf_fold *fold, struct wf_request **request);
