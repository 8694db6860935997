#include "engine/request.h"

#include <stdlib.h>

#include "engine/progress.h"

struct wf_request_pool wf_requests;

bool wf_requests_grow(void)
{
    if (wf_requests.count == WF_MOST_REQUESTS) {
        wf_set_last_error("%d requests exist, which is the limit", WF_MOST_REQUESTS);
        return false;
    }
    struct wf_request *page = calloc(WF_REQUEST_PAGE, sizeof *page);
    if (!page) {
        (void)wf_no_memory();
        return false;
    }
    wf_requests.pages[wf_requests.count / WF_REQUEST_PAGE] = page;
    for (uint32_t i = 0; i < WF_REQUEST_PAGE; i++) {
        page[i].index = wf_requests.count++;
        page[i].next_free = i + 1 < WF_REQUEST_PAGE ? &page[i + 1] : NULL;
    }
    wf_requests.free = page;
    return true;
}

static WF_NOINLINE void destroy(struct wf_request *request)
{
    if (request->ops && request->ops->destroy) request->ops->destroy(request);
    if (request->buffer.layout) wf_datatype_release(request->buffer.layout);
    free(request->cause);
    request->buffer.layout = NULL;
    request->cause = NULL;
    request->abandoned = request->owns_more = false;
    wf_request_recycle(request);
}

wf_status wf_request_start(struct wf_request *request)
{
    request->done = false;
    request->active = true;
    request->outcome = (struct wf_outcome){.source = WF_ANY_SOURCE, .tag = WF_ANY_TAG};
    wf_status status = request->ops->start(request);
    if (WF_UNLIKELY(status)) request->done = true, request->active = false;
    return status;
}

static WF_COLD void keep_cause(struct wf_request *request, wf_status status)
{
    wf_requests.peer_failures += status == WF_ERR_PEER;
    free(request->cause);
    request->cause = strdup(wf_last_error());
    request->owns_more = true;
}

inline void wf_request_complete(struct wf_request *request, wf_status status)
{
    if (WF_UNLIKELY(status)) keep_cause(request, status);
    wf_requests.completions++;
    request->outcome.status = status;
    request->done = true;
    if (WF_UNLIKELY(request->abandoned))
        destroy(request);
    else if (request->on_done)
        request->on_done(request);
    wf_progress_notify();
}

wf_status wf_request_status(const struct wf_request *request)
{
    wf_status status = request->outcome.status;
    return WF_LIKELY(!status) ? WF_OK : wf_fail(status, "%s", request->cause ? request->cause : "out of memory");
}

void wf_request_cancel(struct wf_request *request)
{
    if (!request->done && request->ops && request->ops->cancel) request->ops->cancel(request);
}

void wf_request_free_slowly(struct wf_request *request)
{
    if (WF_LIKELY(request->done)) {
        destroy(request);
        return;
    }
    request->abandoned = true;
    request->exported = false;
    request->on_done = NULL;
}

void wf_request_then(struct wf_request *request, void (*hook)(struct wf_request *request), void *listener)
{
    request->listener = listener;
    if (request->done)
        hook(request);
    else
        request->on_done = hook;
}

wf_status wf_request_collect(struct wf_request *request)
{
    wf_status status = wf_request_status(request);
    wf_request_free(request);
    return status;
}
