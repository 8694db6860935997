/* Buffered sends, which return at once and travel from a copy. */
#pragma once

#include "engine/message.h"

/* Only counts the bytes: each copy has memory of its own, so the space cannot fragment. */
struct wf_send_pool {
    size_t capacity, used;
    size_t overhead; /* Charged for each message. */
    struct wf_list entries;
};

void wf_send_pool_init(struct wf_send_pool *pool, size_t capacity, size_t overhead);

/* Fails with WF_ERR_BUFFER if the pool has no room. */
wf_status wf_send_buffered(struct wf_send_pool *pool, struct wf_comm *comm, const struct wf_buffer *buffer, int dest,
                           int tag);

/* A request that completes when all that is in the pool now has left it. */
wf_status wf_send_pool_flush(struct wf_send_pool *pool, struct wf_request **request);

/* Lets the messages that are still in the pool go on without it. */
void wf_send_pool_abandon(struct wf_send_pool *pool);
