/* Requests: operations under way. Sends and receives are the engine's own; other kinds bring their `ops`. */
#pragma once

#include "engine/buffer.h"
#include "engine/comm.h"
#include "engine/fold.h"
#include "engine/match.h"

struct wf_request;
struct wf_needs;

struct wf_request_ops {
    /* Makes the request persistent: begins one more run, which ends in wf_request_complete(). May be NULL. */
    wf_status (*start)(struct wf_request *request);
    void (*cancel)(struct wf_request *request);  /* NULL if it cannot be cancelled. */
    void (*destroy)(struct wf_request *request); /* Frees `state`. May be NULL. */
    /* Tells `weft why` what it cannot complete without: see inspect/waits.h. May be NULL. */
    void (*describe)(const struct wf_request *request, struct wf_needs *needs);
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
    size_t bulk_piece_bytes; /* 0 if the stream goes as frames. */
    uint64_t bulk_tag;
    unsigned bulk_count;
    bool offered, awaits_answer;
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
    bool owns_more; /* A layout, a cause, or a state that is destroyed or started again. */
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

WF_COLD bool wf_requests_grow(void);

/* A request that is active and not done, or inactive if it is persistent. NULL, with the cause recorded, on failure. */
static WF_INLINE struct wf_request *wf_request_new(struct wf_comm *comm, const struct wf_request_ops *ops, void *state)
{
    if (WF_UNLIKELY(!wf_requests.free) && !wf_requests_grow()) return NULL;
    struct wf_request *request = wf_requests.free;
    wf_requests.free = request->next_free;
    request->done = ops && ops->start;
    request->active = !request->done;
    request->outcome = (struct wf_outcome){.source = WF_ANY_SOURCE, .tag = WF_ANY_TAG};
    request->comm = comm ? wf_comm_hold(comm) : NULL;
    request->on_done = NULL;
    request->ops = ops;
    request->state = state;
    request->owns_more = ops && (ops->destroy || ops->start);
    return request;
}

static inline void wf_request_set_buffer(struct wf_request *request, const struct wf_buffer *buffer, unsigned flags)
{
    wf_buffer_assign(&request->buffer, buffer);
    request->flags = flags;
    if (WF_LIKELY(!buffer->layout)) return;
    wf_datatype_hold(buffer->layout);
    request->owns_more = true;
}

/* Begins a run of an inactive persistent request. */
wf_status wf_request_start(struct wf_request *request);

/* With a failure, keeps wf_last_error() as the request's cause. */
void wf_request_complete(struct wf_request *request, wf_status status);

/* The status of a request that is done. With a failure, makes its cause this thread's wf_last_error(). */
wf_status wf_request_status(const struct wf_request *request);

void wf_request_cancel(struct wf_request *request);

static inline void wf_request_recycle(struct wf_request *request)
{
    request->exported = false;
    request->generation++;
    request->ops = NULL;
    request->next_free = wf_requests.free;
    wf_requests.free = request;
    if (request->comm) wf_comm_release(request->comm);
}

void wf_request_free_slowly(struct wf_request *request);

/* A request that is not done lives on until it is, but its on_done is forgotten. */
static inline void wf_request_free(struct wf_request *request)
{
    if (WF_LIKELY(request->done && !request->owns_more))
        wf_request_recycle(request);
    else
        wf_request_free_slowly(request);
}

/* Has `hook` run when the request is done, which may be at once. */
void wf_request_then(struct wf_request *request, void (*hook)(struct wf_request *request), void *listener);

/* Frees a request that is done, and returns its status. */
wf_status wf_request_collect(struct wf_request *request);
