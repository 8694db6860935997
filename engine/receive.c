#include "engine/receive.h"

#include <stdlib.h>

#include "engine/inspect/waits.h"
#include "engine/link.h"
#include "engine/progress.h"
#include "engine/transfer.h"

/* A receive this long probably has a sender who will need an answer from us. */
enum { LONG_RECEIVE = 64 * WF_KIB };

struct wf_match_queue wf_posted_receives;
static struct wf_match_queue unmatched;

static void cancel(struct wf_request *receive);
static const struct wf_request_ops receive_ops = {.cancel = cancel, .describe = wf_receive_describe};
static const struct wf_request_ops claim_ops;

/* ---- Completing receives ---- */

static WF_NOINLINE void fold_in(const struct wf_request *receive, size_t offset, const void *data, size_t bytes)
{
    const struct wf_fold *fold = &receive->receive.fold;
    const char *ours = fold->operand + offset;
    fold->combine(receive->buffer.base + offset, fold->arrival_is_left ? data : ours,
                  fold->arrival_is_left ? ours : data, bytes >> __builtin_ctzl(fold->element));
}

void wf_receive_store(const struct wf_request *receive, size_t offset, const void *data, size_t bytes)
{
    if (WF_UNLIKELY(offset >= receive->buffer.bytes)) return;
    bytes = WF_MIN(bytes, receive->buffer.bytes - offset);
    if (receive->receive.fold.combine)
        fold_in(receive, offset, data, bytes);
    else
        wf_buffer_write(&receive->buffer, offset, data, bytes);
}

static WF_COLD wf_status explain(struct wf_request *receive, unsigned failure, size_t bytes)
{
    struct wf_outcome *outcome = &receive->outcome;
    outcome->bytes = WF_MIN(bytes, receive->buffer.bytes);
    if (failure & WF_FAILED_PEER)
        return wf_fail(WF_ERR_PEER, "rank %d could not take part, because a process has ended or cannot be reached",
                       outcome->source);
    if (failure & WF_FAILED_SIZE)
        return wf_fail(WF_ERR_TRUNCATE, "rank %d found that the ranks disagree about the size of the data",
                       outcome->source);
    if (bytes <= receive->buffer.bytes) return WF_OK;
    return wf_fail(WF_ERR_TRUNCATE, "the message from rank %d with tag %d has %zu bytes, but the buffer holds %zu",
                   outcome->source, outcome->tag, bytes, receive->buffer.bytes);
}

void wf_receive_finish(struct wf_request *receive, const struct wf_envelope *envelope, unsigned failure, size_t bytes)
{
    receive->outcome.source = envelope->source;
    receive->outcome.tag = envelope->tag;
    receive->outcome.bytes = bytes;
    wf_request_complete(
        receive, WF_UNLIKELY(failure || bytes > receive->buffer.bytes) ? explain(receive, failure, bytes) : WF_OK);
}

static void withdraw(struct wf_request *receive, wf_status status)
{
    wf_posted_remove(&wf_posted_receives, &receive->receive.posted);
    wf_request_complete(receive, status);
}

static void cancel(struct wf_request *receive)
{
    if (wf_list_is_empty(&receive->receive.posted.entry.order)) return; /* It has been matched. */
    receive->outcome.cancelled = true;
    withdraw(receive, WF_OK);
}

static struct wf_request *posted_receive(struct wf_list *node)
{
    return WF_CONTAINER(node, struct wf_request, receive.posted.entry.order);
}

/* In two steps, because a completion may post or cancel other receives. */
void wf_receives_fail_hopeless(void)
{
    struct wf_list hopeless = WF_LIST_EMPTY(hopeless);
    WF_LIST_EACH (node, &wf_posted_receives.order) {
        struct wf_request *receive = posted_receive(node);
        if (!wf_peers_check_source(receive->comm->remote, receive->receive.posted.entry.envelope.source)) continue;
        wf_posted_remove(&wf_posted_receives, &receive->receive.posted);
        receive->receive.posted.entry.indexed = 0;
        wf_list_append(&hopeless, node);
    }
    while (!wf_list_is_empty(&hopeless)) {
        struct wf_request *receive = posted_receive(hopeless.next);
        withdraw(receive, wf_peers_check_source(receive->comm->remote, receive->receive.posted.entry.envelope.source));
    }
}

/* ---- Unmatched messages ---- */

struct wf_message *wf_message_new(struct wf_peer *peer, const struct wf_envelope *envelope, size_t bytes, size_t room)
{
    struct wf_message *message = malloc(sizeof *message + room);
    if (!message) return NULL;
    wf_envelope_assign(&message->match.entry.envelope, envelope);
    message->peer = peer;
    message->bytes = bytes;
    message->room = room;
    message->transfer = NULL;
    message->own_send = NULL;
    message->failure = 0;
    message->claimed = message->broken = false;
    wf_match_append(&unmatched, &message->match.entry);
    wf_peers.budget.held += (int64_t)(sizeof *message + room);
    peer->messages++;
    return message;
}

struct wf_list *wf_unmatched_messages(void)
{
    return &unmatched.order;
}

void wf_message_keep(struct wf_peer *peer, const struct wf_frame *frame, const void *body)
{
    struct wf_message *message = wf_message_new(peer, &frame->envelope, frame->bytes, frame->bytes);
    if (!message) {
        wf_peer_lose_because(peer, "sent a message for which there is no memory");
        return;
    }
    message->failure = frame->flags;
    wf_copy(message->data, body, frame->bytes);
    wf_progress_notify();
}

void wf_message_free(struct wf_message *message)
{
    struct wf_peer *peer = message->peer;
    if (!message->claimed) wf_unmatched_remove(&unmatched, &message->match);
    wf_peers.budget.held -= (int64_t)(sizeof *message + message->room);
    if (--peer->messages == 0 && WF_UNLIKELY(wf_peers.foreign_count) && !peer->references) wf_link_needs_tending(peer);
    free(message);
}

void wf_messages_discard(const struct wf_peer *peer)
{
    WF_LIST_EACH (node, &unmatched.order) {
        struct wf_message *message = WF_CONTAINER(node, struct wf_message, match.entry.order);
        if (!peer || message->peer == peer) wf_message_free(message);
    }
}

static void claim(struct wf_message *message)
{
    wf_unmatched_remove(&unmatched, &message->match);
    message->claimed = true;
}

static void hand_over(struct wf_request *receive, struct wf_message *message)
{
    wf_list_init(&receive->receive.posted.entry.order);
    if (message->transfer) {
        wf_transfer_match(message->transfer, receive);
    } else if (message->own_send) {
        wf_receive_from_self(receive, message);
    } else if (WF_UNLIKELY(message->broken)) {
        wf_request_complete(receive, wf_peer_failure(message->peer));
    } else {
        wf_receive_whole(receive, &message->match.entry.envelope, message->failure, message->data, message->bytes);
    }
    wf_message_free(message);
}

static struct wf_message *find_message(const struct wf_envelope *envelope)
{
    return wf_list_is_empty(&unmatched.order) ? NULL : (struct wf_message *)wf_unmatched_find(&unmatched, envelope);
}

/* ---- Starting receives ---- */

static WF_NOINLINE void take_message(struct wf_request *receive, struct wf_message *message)
{
    claim(message);
    hand_over(receive, message);
}

static WF_NOINLINE void check_source(struct wf_request *receive, int source)
{
    wf_status status = wf_peers_check_source(receive->comm->remote, source);
    if (status) withdraw(receive, status);
}

wf_status wf_receive(struct wf_comm *comm, const struct wf_buffer *buffer, int source, int tag, unsigned flags,
                     const struct wf_fold *fold, struct wf_request **request)
{
    struct wf_request *receive = *request = wf_request_new(comm, &receive_ops, NULL);
    if (WF_UNLIKELY(!receive)) return WF_ERR_NO_MEMORY;
    wf_request_set_buffer(receive, buffer, flags);
    receive->receive.fold.combine = fold ? fold->combine : NULL;
    if (fold) {
        receive->receive.fold.operand = fold->operand;
        receive->receive.fold.element = fold->element;
        receive->receive.fold.arrival_is_left = fold->arrival_is_left;
    }
    struct wf_match_entry *entry = &receive->receive.posted.entry;
    entry->envelope = (struct wf_envelope){comm->context | (flags & WF_COLLECTIVE), source, tag};

    struct wf_message *message = find_message(&entry->envelope);
    if (WF_UNLIKELY(message)) {
        take_message(receive, message);
    } else {
        wf_match_append(&wf_posted_receives, entry);
        if (WF_UNLIKELY(wf_peers_may_fail())) check_source(receive, source);
    }
    if (WF_UNLIKELY(buffer->bytes > LONG_RECEIVE) && !receive->done && !(flags & WF_ATTENDED)) wf_progress_leave_work();
    return WF_OK;
}

/* ---- Probes ---- */

struct probe {
    struct wf_comm *comm;
    struct wf_envelope envelope;
};

static bool probe_is_decided(void *argument)
{
    struct probe *probe = argument;
    if (find_message(&probe->envelope)) return true;
    wf_patrol_note_probe(probe->comm->remote, probe->envelope.source);
    return wf_peers_may_fail() && wf_peers_check_source(probe->comm->remote, probe->envelope.source);
}

static void describe_probe(void *argument, struct wf_needs *needs)
{
    const struct probe *probe = argument;
    wf_needs_message(needs, probe->comm, probe->envelope.source, probe->envelope.tag);
}

WF_DESCRIBE_CONDITION(probe_is_decided, describe_probe)

wf_status wf_probe(struct wf_comm *comm, int source, int tag, int64_t deadline, bool *found, struct wf_outcome *outcome,
                   struct wf_request **claimed)
{
    struct probe probe = {comm, {comm->context, source, tag}};
    wf_wait_until(probe_is_decided, &probe, deadline);
    struct wf_message *message = find_message(&probe.envelope);
    *found = message;
    if (!message) return wf_peers_may_fail() ? wf_peers_check_source(comm->remote, source) : WF_OK;

    const struct wf_envelope *envelope = &message->match.entry.envelope;
    *outcome = (struct wf_outcome){.source = envelope->source, .tag = envelope->tag, .bytes = message->bytes};
    if (!claimed) return WF_OK;
    if (!(*claimed = wf_request_new(comm, &claim_ops, message))) return WF_ERR_NO_MEMORY;
    claim(message);
    return WF_OK;
}

bool wf_request_is_claim(const struct wf_request *request)
{
    return request->ops == &claim_ops;
}

void wf_receive_claimed(struct wf_request *claim, const struct wf_buffer *buffer)
{
    claim->ops = &receive_ops;
    claim->receive.fold.combine = NULL;
    wf_request_set_buffer(claim, buffer, 0);
    hand_over(claim, claim->state);
    if (!claim->done) wf_progress_leave_work();
}

/* ---- Start and stop ---- */

void wf_receives_start(void)
{
    wf_match_queue_init(&wf_posted_receives);
    wf_match_queue_init(&unmatched);
}

void wf_receives_stop(void)
{
    while (!wf_list_is_empty(&wf_posted_receives.order))
        withdraw(posted_receive(wf_posted_receives.order.next), wf_fail(WF_ERR_STATE, "the engine has stopped"));
    wf_messages_discard(NULL);
    wf_match_queue_destroy(&wf_posted_receives);
    wf_match_queue_destroy(&unmatched);
}
