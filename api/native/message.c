/* Sends, receives and probes. */
#include "engine/message.h"

#include "api/native/native.h"
#include "engine/progress.h"

_Static_assert(WEFT_ANY == WF_ANY_SOURCE && WEFT_ANY == WF_ANY_TAG, "wildcards are passed down as they are");

static inline wf_status start_send(weft_group *group, int dest, int tag, const void *data, size_t length,
                                   unsigned flags, struct wf_request **request)
{
    struct wf_comm *comm;
    struct wf_buffer buffer = wf_bytes(data, length);
    wf_status status = wf_native_enter_group(group, &comm);
    if (!status) status = wf_native_check_rank(comm, dest, "dest");
    if (!status) status = wf_native_check_tag(tag);
    if (!status) status = wf_native_check_buffer(data, length, "data");
    return status ? status : wf_send(comm, &buffer, dest, tag, flags, request);
}
#define start_send(...) WF_NATIVE_NAMED(start_send(__VA_ARGS__))

static inline wf_status enter_to_match(weft_group *group, int source, int tag, struct wf_comm **comm)
{
    wf_status status = wf_native_enter_group(group, comm);
    if (!status && source != WEFT_ANY) status = wf_native_check_rank(*comm, source, "source");
    return status || tag == WEFT_ANY ? status : wf_native_check_tag(tag);
}
#define enter_to_match(...) WF_NATIVE_NAMED(enter_to_match(__VA_ARGS__))

static inline wf_status start_receive(weft_group *group, int source, int tag, void *memory, size_t capacity,
                                      unsigned flags, struct wf_request **request)
{
    struct wf_comm *comm;
    struct wf_buffer buffer = wf_bytes(memory, capacity);
    wf_status status = enter_to_match(group, source, tag, &comm);
    if (!status) status = wf_native_check_buffer(memory, capacity, "buffer");
    return status ? status : wf_receive(comm, &buffer, source, tag, flags, NULL, request);
}

weft_status weft_send(weft_group *group, int dest, int tag, const void *data, size_t length)
{
    struct wf_request *send;
    wf_status status = start_send(group, dest, tag, data, length, WF_ATTENDED, &send);
    return wf_native_leave(status ? status : wf_finish(send, NULL));
}

weft_status weft_receive(weft_group *group, int source, int tag, void *buffer, size_t capacity, weft_message *message)
{
    struct wf_request *receive;
    wf_status status = start_receive(group, source, tag, buffer, capacity, WF_ATTENDED, &receive);
    if (status) return wf_native_leave(status);
    (void)wf_wait(receive);
    return wf_native_leave(wf_native_collect(receive, message));
}

weft_status weft_start_send(weft_group *group, int dest, int tag, const void *data, size_t length,
                            weft_request **request)
{
    struct wf_request *send;
    if (WF_UNLIKELY(!request)) return wf_native_failure(wf_native_check_pointer(request, "request"), __func__);
    wf_status status = start_send(group, dest, tag, data, length, 0, &send);
    if (!status) *request = wf_native_export_request(send);
    return wf_native_leave(status);
}

weft_status weft_start_receive(weft_group *group, int source, int tag, void *buffer, size_t capacity,
                               weft_request **request)
{
    struct wf_request *receive;
    if (WF_UNLIKELY(!request)) return wf_native_failure(wf_native_check_pointer(request, "request"), __func__);
    wf_status status = start_receive(group, source, tag, buffer, capacity, 0, &receive);
    if (!status) *request = wf_native_export_request(receive);
    return wf_native_leave(status);
}

weft_status weft_probe(weft_group *group, int source, int tag, double timeout, weft_message *message)
{
    struct wf_comm *comm;
    struct wf_outcome outcome;
    bool found;
    wf_status status = enter_to_match(group, source, tag, &comm);
    if (!status) status = wf_probe(comm, source, tag, wf_deadline(timeout), &found, &outcome, NULL);
    if (!status && !found) status = wf_fail(WF_ERR_TIMEOUT, "no such message has arrived");
    if (!status && message) *message = (weft_message){outcome.source, outcome.tag, outcome.bytes};
    return wf_native_leave(status);
}
