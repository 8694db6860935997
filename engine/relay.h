/* Relays: requests that stand for a send, a receive, or one of each, and complete when those have. */
#pragma once

#include "engine/request.h"

/* The first member of such a request's state. */
struct wf_relay {
    struct wf_request *send, *receive; /* While they are under way. */
    wf_status status;
};

/* Takes over the parts, of which either may be NULL or done. The outcome is the receive's. */
void wf_relay_follow(struct wf_request *request, struct wf_request *send, struct wf_request *receive);

/* For the request's ops. */
void wf_relay_cancel(struct wf_request *request);
void wf_relay_describe(const struct wf_request *request, struct wf_needs *needs);
