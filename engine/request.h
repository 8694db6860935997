/* Requests: operations under way. Sends and receives are the engine's own; other kinds bring their `ops`. */
#pragma once

#include "engine/buffer.h"
#include "engine/comm.h"
#include "engine/fold.h"
#include "engine/match.h"

struct wf_request;

struct wf_request_ops {
    /* Makes the request persistent: begins one more run, which ends in wf_request_complete(). May be NULL. */
    wf_status (*start)(struct wf_request *request);
    void (*cancel)(struct wf_request *request);  /* NULL if it cannot be cancelled. */
    void (*destroy)(struct wf_request *request); /* Frees `state`. May be NULL. */
};

struct wf_outcome {
    wf_status status;
    bool cancelled;
    int source, tag; /* Of a receive. */
    size_t bytes;
};

struct wf_send_state {
    struct wf_peer *peer;
    struct wf_envelope envelope;
    struct wf_list queued;     /* In the peer's sends, until the envelope and the pushed data have gone. */
    struct wf_list streaming;  /* In the peer's streams. */
    struct wf_list unfinished; /* In the peer's list of all. */
    size_t push_at, push_end, stream_at, stream_end;
    uint64_t bulk_tag;
    unsigned bulk_count;
    bool offered, awaits_answer, in_bulk;
};

struct wf_receive_state {
    struct wf_posted posted;
    struct wf_fold fold;
};

struct wf_request {
    bool done;      /* Also while a persistent request is inactive. */
    bool active;    /* Its outcome has not been collected yet. */
    bool abandoned; /* Freed before it was done. */
    bool exported;  /* An interface has given out a handle for it. */
    unsigned flags; /* enum wf_message_flags */
    uint32_t index, generation;
    struct wf_outcome outcome;
    char *cause;
    struct wf_comm *comm; /* Held. May be NULL. */

    /* If set, runs once at completion, with the baton held, in whichever thread made progress. It may start and free
     * requests, this one too. It must not wait or call user code. */
    void (*on_done)(struct wf_request *request);
    void *listener; /* For on_done. */

    const struct wf_request_ops *ops;
    void *state; /* For ops. */

    struct wf_buffer buffer; /* Holds its layout. */
    union {
        struct wf_send_state send;
        struct wf_receive_state receive;
        struct wf_request *next_free;
    };
};

/* Requests live in pages that never move, so that an index from outside can be checked and followed. */
enum { WF_REQUEST_PAGE = 256, WF_MOST_REQUESTS = 1 << 22 };

extern struct wf_request_pool {
    struct wf_request *free;
    uint32_t count;
    unsigned completions,
        peer_failures; /* So far: one who waits for many need not look at them while these stand still. */
    struct wf_request *pages[WF_MOST_REQUESTS / WF_REQUEST_PAGE];
} wf_requests;

/* NULL if there is none. It may be free: its generation changes whenever it is freed. */
static inline struct wf_request *wf_request_at(uint32_t index)
{
    return WF_LIKELY(index < wf_requests.count) ? &wf_requests.pages[index / WF_REQUEST_PAGE][index % WF_REQUEST_PAGE]
                                                : NULL;
}

static inline bool wf_request_is_persistent(const struct wf_request *request)
{
    return request->ops && request->ops->start;
}

/* A request that is active and not done, or inactive if it is persistent. NULL, with the cause recorded, on failure. */
struct wf_request *wf_request_new(struct wf_comm *comm, const struct wf_request_ops *ops, void *state);

static inline void wf_request_set_buffer(struct wf_request *request, const struct wf_buffer *buffer, unsigned flags)
{
    request->buffer = *buffer;
    request->flags = flags;
    if (WF_UNLIKELY(buffer->layout)) wf_datatype_hold(buffer->layout);
}

/* Begins a run of an inactive persistent request. */
wf_status wf_request_start(struct wf_request *request);

/* With a failure, keeps wf_last_error() as the request's cause. */
void wf_request_complete(struct wf_request *request, wf_status status);

/* The status of a request that is done. With a failure, makes its cause this thread's wf_last_error(). */
wf_status wf_request_status(const struct wf_request *request);

void wf_request_cancel(struct wf_request *request);

/* A request that is not done lives on until it is, but its on_done is forgotten. */
void wf_request_free(struct wf_request *request);
