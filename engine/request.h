/* Requests: operations under way. Sends and receives are the engine's own; other kinds bring their `ops`. */
#pragma once

#include "engine/buffer.h"
#include "engine/comm.h"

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

struct wf_request {
    bool done;   /* Also while a persistent request is inactive. */
    bool active; /* Its outcome has not been collected yet. */
    struct wf_outcome outcome;
    struct wf_comm *comm; /* Held. May be NULL. */

    /* If set, runs once at completion, with the baton held, in whichever thread made progress. It may start and free
     * requests, this one too. It must not wait or call user code. */
    void (*on_done)(struct wf_request *request);
    void *listener; /* For on_done. */

    const struct wf_request_ops *ops;
    void *state; /* For ops. */
};

/* A request that is active and not done, or inactive if it is persistent. NULL, with the cause recorded, on failure. */
struct wf_request *wf_request_new(struct wf_comm *comm, const struct wf_request_ops *ops, void *state);

/* Begins a run of an inactive persistent request. */
wf_status wf_request_start(struct wf_request *request);

/* With a failure, keeps wf_last_error() as the request's cause. */
void wf_request_complete(struct wf_request *request, wf_status status);

/* The status of a request that is done. With a failure, makes its cause this thread's wf_last_error(). */
wf_status wf_request_status(const struct wf_request *request);

void wf_request_cancel(struct wf_request *request);

/* A request that is not done lives on until it is, but its on_done is forgotten. */
void wf_request_free(struct wf_request *request);
