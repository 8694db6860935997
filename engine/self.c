/* Messages from a process to itself. */
#include "engine/inspect/waits.h"
#include "engine/progress.h"
#include "engine/receive.h"
#include "engine/send.h"

/* A longer one is copied only once, by its receive, unless its sender would otherwise wait for itself. */
enum { ALWAYS_COPIED = 64 * WF_KIB };

static void copy_to(struct wf_request *receive, const struct wf_envelope *envelope, unsigned flags,
                    const struct wf_buffer *from)
{
    _Alignas(WF_CACHE_LINE) char piece[8 * WF_KIB];
    size_t bytes = WF_MIN(from->bytes, receive->buffer.bytes);
    if (!from->layout) wf_receive_store(receive, 0, from->base, bytes);
    for (size_t offset = 0; from->layout && offset < bytes; offset += sizeof piece) {
        size_t length = WF_MIN(sizeof piece, bytes - offset);
        wf_buffer_read(from, offset, piece, length);
        wf_receive_store(receive, offset, piece, length);
    }
    wf_receive_finish(receive, envelope, flags & WF_FAILED, from->bytes);
}

void wf_receive_from_self(struct wf_request *receive, struct wf_message *message)
{
    struct wf_request *send = message->own_send;
    copy_to(receive, &message->match.entry.envelope, send->flags, &send->buffer);
    wf_request_complete(send, WF_OK);
}

static void cancel(struct wf_request *send)
{
    struct wf_message *message = send->state;
    if (message->claimed) return;
    wf_message_free(message);
    send->outcome.cancelled = true;
    wf_request_complete(send, WF_OK);
}

static void describe(const struct wf_request *send, struct wf_needs *needs)
{
    wf_needs_own_receive(needs, &((const struct wf_message *)send->state)->match.entry.envelope);
}

wf_status wf_send_to_self(struct wf_comm *comm, const struct wf_envelope *envelope, const struct wf_buffer *buffer,
                          unsigned flags, struct wf_request **request)
{
    static const struct wf_request_ops ops = {.cancel = cancel, .describe = describe};
    struct wf_request *receive = wf_receive_match(envelope);
    if (receive) {
        copy_to(receive, envelope, flags, buffer);
        return WF_OK;
    }
    bool copied = !(flags & WF_SYNCHRONOUS) && (buffer->bytes <= ALWAYS_COPIED || flags & WF_ATTENDED) &&
                  wf_budget_has_room(&wf_peers.budget, buffer->bytes);
    struct wf_message *message = wf_message_new(wf_peers.self, envelope, buffer->bytes, copied ? buffer->bytes : 0);
    if (!message) return wf_no_memory();
    if (copied) {
        message->failure = flags & WF_FAILED;
        wf_buffer_read(buffer, 0, message->data, buffer->bytes);
    } else if ((*request = message->own_send = wf_request_new(comm, &ops, message))) {
        wf_request_set_buffer(*request, buffer, flags);
    } else {
        wf_message_free(message);
        return WF_ERR_NO_MEMORY;
    }
    wf_progress_notify();
    return WF_OK;
}
