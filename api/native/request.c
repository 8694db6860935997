/* Requests: waiting, cancelling, callbacks, and the descriptor for event loops. */
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "api/native/native.h"
#include "engine/progress.h"

/* A handle is this mark, a generation and an index. The mark alone is an operation that finished at once. */
#define MARK (UINT64_C(0x72) << 56)
enum { INDEX_BITS = 24 };

static const weft_message no_message = {WEFT_ANY, WEFT_ANY, 0};

/* ---- Handles ---- */

static weft_request *handle_of(const struct wf_request *request)
{
    return (
        weft_request *)(uintptr_t)(MARK |
                                   (request ? (uint64_t)request->generation << INDEX_BITS | (request->index + 1) : 0));
}

weft_request *wf_native_export_request(struct wf_request *request)
{
    if (request) request->exported = true;
    return handle_of(request);
}

/* Leaves *request NULL for one that has no object because it is over. */
static inline wf_status find(const weft_request *handle, struct wf_request **request)
{
    *request = NULL;
    if (!handle || handle == handle_of(NULL)) return WF_OK;
    *request = wf_request_at((uint32_t)((uintptr_t)handle % (1U << INDEX_BITS)) - 1);
    if (WF_LIKELY(*request && (*request)->exported && handle_of(*request) == handle)) return WF_OK;
    *request = NULL;
    return wf_fail(WF_ERR_ARG, "request is not a request, or has ended");
}

wf_status wf_native_collect(struct wf_request *request, weft_message *message)
{
    if (message)
        *message = request ? (weft_message){request->outcome.source, request->outcome.tag, request->outcome.bytes}
                           : no_message;
    if (!request) return WF_OK;
    wf_status status = request->outcome.cancelled ? wf_fail(WF_NATIVE_CANCELLED, "the request was cancelled")
                                                  : wf_request_status(request);
    wf_request_free(request);
    return status;
}

/* ---- Waiting ---- */

struct set {
    weft_request **handles;
    size_t count, found;
};

/* A bad handle ends the wait too. If all are NULL, `found` is the count. */
static bool any_has_ended(void *argument)
{
    struct set *set = argument;
    bool any_running = false;
    for (set->found = 0; set->found < set->count; set->found++) {
        struct wf_request *request;
        if (!set->handles[set->found]) continue;
        if (find(set->handles[set->found], &request) || !request || request->done) return true;
        any_running = true;
    }
    return !any_running;
}

static void describe_any(void *argument, struct wf_needs *needs)
{
    const struct set *set = argument;
    struct wf_request *request;
    wf_needs_any_one(needs);
    for (size_t i = 0; i < set->count; i++)
        if (set->handles[i] && !find(set->handles[i], &request)) wf_needs_request(needs, request);
}

WF_DESCRIBE_CONDITION(any_has_ended, describe_any)

static inline wf_status wait_for_any(weft_request **handles, size_t count, int64_t deadline, size_t *index,
                                     weft_message *message)
{
    struct set set = {handles, count, 0};
    struct wf_request *request = NULL;
    if (!wf_wait_until(any_has_ended, &set, deadline)) return WF_ERR_TIMEOUT;
    *index = set.found;
    wf_status status = set.found < count ? find(handles[set.found], &request) : WF_OK;
    if (status) return status;
    if (set.found < count) handles[set.found] = NULL;
    return wf_native_collect(request, message);
}

static wf_status explain_timeout(wf_status status, const weft_request *still_running)
{
    return status == WF_ERR_TIMEOUT && still_running ? wf_fail(status, "the request has not finished yet") : status;
}

weft_status weft_wait(weft_request **request, double timeout, weft_message *message)
{
    wf_status status = wf_native_enter_with(request, "request");
    if (status) return wf_native_leave(status);
    status = wait_for_any(request, 1, wf_deadline(timeout), &(size_t){0}, message);
    return wf_native_leave(explain_timeout(status, *request));
}

weft_status weft_test(weft_request **request, bool *finished, weft_message *message)
{
    wf_status status = wf_native_enter_with(request, "request");
    if (!status) status = wf_native_check_pointer(finished, "finished");
    if (status) return wf_native_leave(status);
    status = wait_for_any(request, 1, 0, &(size_t){0}, message);
    *finished = !*request;
    return wf_native_leave(status == WF_ERR_TIMEOUT && *request ? WF_OK : status);
}

weft_status weft_wait_any(weft_request **requests, size_t count, double timeout, size_t *index, weft_message *message)
{
    wf_status status = wf_native_enter_with(index, "index");
    if (!status) status = wf_native_check_buffer(requests, count, "requests");
    if (status) return wf_native_leave(status);
    *index = count;
    status = wait_for_any(requests, count, wf_deadline(timeout), index, message);
    if (status == WF_ERR_TIMEOUT && *index == count) wf_set_last_error("no request has finished yet");
    return wf_native_leave(status);
}

weft_status weft_wait_all(weft_request **requests, size_t count, double timeout, weft_message *messages)
{
    int64_t deadline = wf_deadline(timeout);
    wf_status status = wf_native_enter();
    if (!status) status = wf_native_check_buffer(requests, count, "requests");
    for (size_t i = 0; i < count && !status; i++) {
        status = wait_for_any(&requests[i], 1, deadline, &(size_t){0}, messages ? &messages[i] : NULL);
        status = explain_timeout(status, requests[i]);
    }
    return wf_native_leave(status);
}

static wf_status enter_request(const weft_request *handle, struct wf_request **request)
{
    wf_status status = wf_native_enter_with(handle, "request");
    return status ? status : find(handle, request);
}

weft_status weft_cancel(weft_request *request)
{
    struct wf_request *object;
    wf_status status = enter_request(request, &object);
    if (!status && object) wf_request_cancel(object);
    return wf_native_leave(status);
}

weft_status weft_detach(weft_request *request)
{
    struct wf_request *object;
    wf_status status = enter_request(request, &object);
    if (!status && object) wf_request_free(object);
    return wf_native_leave(status);
}

/* ---- Callbacks ---- */

struct callback {
    struct wf_errand errand;
    struct wf_list node;
    struct wf_request *request;
    weft_callback *function;
    void *context;
};

static struct wf_list callbacks = WF_LIST_EMPTY(callbacks);
static uint64_t callbacks_run;

static void call_back(struct wf_errand *errand)
{
    struct callback *callback = WF_CONTAINER(errand, struct callback, errand);
    weft_message message;
    wf_baton_take();
    wf_list_remove(&callback->node);
    weft_status status = wf_native_leave_call(wf_native_collect(callback->request, &message), "weft_when_finished");
    callback->function(callback->context, status, &message);
    free(callback);
    wf_baton_take();
    callbacks_run++;
    wf_progress_notify();
    wf_baton_give();
}

static void callback_is_due(struct wf_request *request)
{
    wf_errand_post(request->listener);
}

weft_status weft_when_finished(weft_request *request, weft_callback *callback, void *context)
{
    struct wf_request *object;
    wf_status status = enter_request(request, &object);
    if (!status && !callback) status = wf_fail(WF_ERR_ARG, "callback is NULL");
    if (status) return wf_native_leave(status);
    struct callback *entry = malloc(sizeof *entry);
    if (!entry) return wf_native_leave(wf_no_memory());
    *entry = (struct callback){.errand.run = call_back, .request = object, .function = callback, .context = context};
    wf_list_init(&entry->errand.node);
    wf_list_append(&callbacks, &entry->node);
    if (object) {
        object->exported = false;
        object->on_done = callback_is_due;
        object->listener = &entry->errand;
    }
    if (!object || object->done) wf_errand_post(&entry->errand);
    return wf_native_leave(WF_OK);
}

static bool a_callback_has_run(void *count_before)
{
    return callbacks_run != *(uint64_t *)count_before;
}

weft_status weft_progress(double timeout)
{
    wf_status status = wf_native_enter();
    uint64_t before = callbacks_run;
    if (!status && !wf_wait_until(a_callback_has_run, &before, wf_deadline(timeout)) && timeout != 0)
        status = wf_fail(WF_ERR_TIMEOUT, "no callback was due");
    return wf_native_leave(status);
}

/* ---- The descriptor ---- */

static int event_fd = -1;

static void signal_event(struct wf_sleeper *sleeper WF_UNUSED)
{
    eventfd_write(event_fd, 1);
}

static struct wf_sleeper event_loop = {.node = WF_LIST_EMPTY(event_loop.node), .wake = signal_event};

static wf_status enter_with_descriptor(void)
{
    wf_status status = wf_native_enter();
    if (status || event_fd >= 0) return status;
    event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return event_fd < 0 ? wf_fail(WF_ERR_SYSTEM, "cannot make a descriptor: %m") : WF_OK;
}

weft_status weft_descriptor(int *descriptor)
{
    wf_status status = enter_with_descriptor();
    if (!status) status = wf_native_check_pointer(descriptor, "descriptor");
    if (!status) *descriptor = event_fd;
    return wf_native_leave(status);
}

weft_status weft_arm(void)
{
    wf_status status = enter_with_descriptor();
    if (status) return wf_native_leave(status);
    eventfd_read(event_fd, &(eventfd_t){0});
    wf_list_remove(&event_loop.node);
    if (!wf_progress_add_sleeper(&event_loop)) signal_event(&event_loop);
    return wf_native_leave(WF_OK);
}

/* Callbacks that have not run by now never do. */
void wf_native_events_close(void)
{
    WF_LIST_EACH (node, &callbacks) {
        struct callback *callback = WF_CONTAINER(node, struct callback, node);
        wf_list_remove(&callback->errand.node);
        if (callback->request) wf_request_free(callback->request);
        free(callback);
    }
    wf_list_init(&callbacks);
    wf_list_remove(&event_loop.node);
    if (event_fd >= 0) close(event_fd);
    event_fd = -1;
}
