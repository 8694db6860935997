#include "engine/relay.h"

#include "engine/inspect/waits.h"

static void absorb(struct wf_request *request, struct wf_request **part)
{
    struct wf_relay *relay = request->state;
    bool cancelled = request->outcome.cancelled || (*part)->outcome.cancelled;
    if (part == &relay->receive) request->outcome = (*part)->outcome;
    request->outcome.cancelled = cancelled;
    if (!relay->status && (relay->status = (*part)->outcome.status)) {
        char *cause = request->cause;
        request->cause = (*part)->cause;
        (*part)->cause = cause;
    }
    wf_request_free(*part);
    *part = NULL;
}

static void settle(struct wf_request *request)
{
    struct wf_relay *relay = request->state;
    if (relay->send && relay->send->done) absorb(request, &relay->send);
    if (relay->receive && relay->receive->done) absorb(request, &relay->receive);
    if (relay->send || relay->receive) return;
    request->outcome.status = relay->status;
    wf_request_complete(request, wf_request_status(request));
}

static void part_done(struct wf_request *part)
{
    settle(part->listener);
}

void wf_relay_follow(struct wf_request *request, struct wf_request *send, struct wf_request *receive)
{
    *(struct wf_relay *)request->state = (struct wf_relay){send, receive, WF_OK};
    if (send) send->on_done = part_done, send->listener = request;
    if (receive) receive->on_done = part_done, receive->listener = request;
    settle(request);
}

/* Of a pair, only the receive is withdrawn. */
void wf_relay_cancel(struct wf_request *request)
{
    struct wf_relay *relay = request->state;
    wf_request_cancel(relay->receive ? relay->receive : relay->send);
}

void wf_relay_describe(const struct wf_request *request, struct wf_needs *needs)
{
    const struct wf_relay *relay = request->state;
    wf_needs_request(needs, relay->receive);
    wf_needs_request(needs, relay->send);
}
