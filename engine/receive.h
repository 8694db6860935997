/* The receiver's side of matching, as the rest of the engine sees it. */
#pragma once

#include "engine/frame.h"
#include "engine/message.h"
#include "engine/peer.h"

/* A message that has no receive yet. */
struct wf_message {
    struct wf_unmatched match;
    struct wf_peer *peer;
    size_t bytes, room;           /* Its length, and that of `data`. */
    struct wf_transfer *transfer; /* While its sender has more to do. */
    struct wf_request *own_send;  /* Of this process, whose buffer still has the data. */
    unsigned failure;             /* WF_FAILED_PEER, WF_FAILED_SIZE or 0. */
    bool claimed;                 /* By a matched probe. */
    bool broken;                  /* Its sender was lost before all of it had come. */
    _Alignas(16) char data[];
};

extern struct wf_match_queue wf_posted_receives;

void wf_receives_start(void);
void wf_receives_stop(void);

static inline struct wf_request *wf_receive_match(const struct wf_envelope *envelope)
{
    struct wf_posted *posted = wf_posted_take(&wf_posted_receives, envelope);
    return posted ? WF_CONTAINER(posted, struct wf_request, receive.posted) : NULL;
}

/* Stores part of the matched message. What lies beyond the buffer is dropped. */
void wf_receive_store(const struct wf_request *receive, size_t offset, const void *data, size_t bytes);

/* Completes a receive whose message, of this length, has been stored. */
void wf_receive_finish(struct wf_request *receive, const struct wf_envelope *envelope, unsigned failure, size_t bytes);

/* Both at once. */
static WF_INLINE void wf_receive_whole(struct wf_request *receive, const struct wf_envelope *envelope, unsigned failure,
                                       const void *data, size_t bytes)
{
    if (WF_LIKELY(bytes <= receive->buffer.bytes && !receive->receive.fold.combine))
        wf_buffer_write(&receive->buffer, 0, data, bytes);
    else
        wf_receive_store(receive, 0, data, bytes);
    wf_receive_finish(receive, envelope, failure, bytes);
}

/* Queues a message with `room` for its data, which the caller fills before calling wf_progress_notify(). NULL when
 * memory runs out. */
struct wf_message *wf_message_new(struct wf_peer *peer, const struct wf_envelope *envelope, size_t bytes, size_t room);

/* Oldest first, by `match.entry.order`. */
struct wf_list *wf_unmatched_messages(void);

/* Queues a copy of a message frame. */
void wf_message_keep(struct wf_peer *peer, const struct wf_frame *frame, const void *body);
void wf_message_free(struct wf_message *message);

/* Frees all that came from this peer, whose link is gone. */
void wf_messages_discard(const struct wf_peer *peer);

/* Fails the posted receives that lost peers leave without hope. */
void wf_receives_fail_hopeless(void);

/* self.c: gives a receive the data of a message whose `own_send` is set. */
void wf_receive_from_self(struct wf_request *receive, struct wf_message *message);
