#include "engine/transfer.h"

#include <stdlib.h>

#include "engine/bulk.h"
#include "engine/link.h"
#include "engine/progress.h"
#include "engine/receive.h"

/* A sender that is in the library answers well within this. */
#define SENDER_IS_AWAY (10 * WF_US)

enum {
    FETCHED_UNASKED = 64 * WF_KIB, /* Programs that work elsewhere rely on sends this short not waiting. */
    PULL_BYTES = 512 * WF_KIB,
};

struct wf_transfer {
    struct wf_peer *peer;
    struct wf_request *receive; /* Where the data goes, or until there is one, */
    struct wf_message *message; /* this. */
    struct wf_envelope envelope;
    struct wf_offer offer;
    unsigned flags;
    size_t push_at, stream_at, stream_end;
    size_t asked; /* All before this offset has been pushed or asked for. */
    unsigned bulk_count;
    bool sender_waits;
    struct wf_list of_peer, inflow, pullable;
};

struct wf_list wf_pullable = WF_LIST_EMPTY(wf_pullable);

static void destroy(struct wf_transfer *transfer)
{
    struct wf_peer *peer = transfer->peer;
    if (peer->pushing == transfer) peer->pushing = NULL;
    if (transfer->message) transfer->message->transfer = NULL;
    if (WF_UNLIKELY(peer->unwanted)) wf_link_needs_tending(peer);
    wf_list_remove(&transfer->of_peer);
    wf_list_remove(&transfer->inflow);
    wf_list_remove(&transfer->pullable);
    free(transfer);
}

static void answer(struct wf_transfer *transfer, unsigned flags, struct wf_answer range)
{
    struct wf_frame frame = {
        .value = transfer->offer.id, .bytes = sizeof range, .kind = WF_FRAME_ANSWER, .flags = (uint16_t)flags};
    transfer->sender_waits = flags & WF_ANSWER_MORE;
    wf_link_send_control(transfer->peer, frame, &range);
}

/* ---- Asking ---- */

static void ask_for_stream(struct wf_transfer *transfer, size_t end, unsigned flags)
{
    transfer->stream_at = transfer->asked;
    transfer->stream_end = transfer->asked = end;
    wf_list_append(&transfer->peer->inflows, &transfer->inflow);
    answer(transfer, flags, (struct wf_answer){.offset = transfer->stream_at, .bytes = end - transfer->stream_at});
}

static void bulk_received(void *owner);

static bool ask_for_bulk(struct wf_transfer *transfer, size_t end)
{
    struct wf_peer *peer = transfer->peer;
    if (!(transfer->flags & WF_OFFER_CONTIGUOUS) || !peer->fabric || !peer->fabric->bulk_bytes) return false;
    struct wf_answer range = {.offset = transfer->asked, .piece_bytes = peer->fabric->bulk_bytes};
    for (uint64_t tag; transfer->asked < end && transfer->bulk_count < peer->fabric->provider->bulk_pieces;) {
        size_t bytes = WF_MIN(end - transfer->asked, range.piece_bytes);
        if (!wf_bulk_receive(peer, transfer->receive->buffer.base + transfer->asked, bytes, bulk_received, transfer,
                             &tag))
            break;
        if (transfer->bulk_count++ == 0) range.tag = tag;
        transfer->asked += bytes;
    }
    if (!(range.bytes = transfer->asked - range.offset)) return false;
    answer(transfer, WF_ANSWER_BULK | (transfer->asked < end ? WF_ANSWER_MORE : 0), range);
    return true;
}

/* For as much of the rest as the receive has room for. */
static void ask(struct wf_transfer *transfer)
{
    const struct wf_request *receive = transfer->receive;
    size_t end = WF_MIN(transfer->offer.bytes, receive->buffer.bytes);
    bool plain = !receive->buffer.layout && !receive->receive.fold.combine;
    if (transfer->asked >= end) {
        answer(transfer, 0, (struct wf_answer){0});
    } else if (plain && transfer->offer.address && transfer->peer->fabric == &wf_endpoints.local &&
               !transfer->peer->unreadable) {
        wf_list_append(&wf_pullable, &transfer->pullable);
        ask_for_stream(transfer, end, WF_ANSWER_MORE);
    } else if (!plain || !ask_for_bulk(transfer, end)) {
        ask_for_stream(transfer, end, 0);
    }
}

/* Ends the transfer if all its data has come and nothing more is owed. */
static void settle(struct wf_transfer *transfer)
{
    struct wf_request *receive = transfer->receive;
    if (transfer->stream_at < transfer->stream_end) return;
    wf_list_remove(&transfer->inflow);
    wf_list_remove(&transfer->pullable);
    if (transfer->push_at < transfer->offer.pushed || transfer->bulk_count || (!receive && transfer->sender_waits))
        return;
    if (transfer->sender_waits) answer(transfer, 0, (struct wf_answer){0});
    struct wf_envelope envelope = transfer->envelope;
    size_t bytes = transfer->offer.bytes;
    unsigned failure = transfer->flags & WF_FAILED;
    destroy(transfer);
    if (receive) wf_receive_finish(receive, &envelope, failure, bytes);
}

static void bulk_received(void *owner)
{
    struct wf_transfer *transfer = owner;
    if (--transfer->bulk_count) return;
    if (transfer->sender_waits) ask(transfer);
    settle(transfer);
}

void wf_transfer_match(struct wf_transfer *transfer, struct wf_request *receive)
{
    /* A stream starts only after the last push, so what has come is a prefix. */
    size_t arrived =
        transfer->push_at < transfer->offer.pushed || !transfer->stream_end ? transfer->push_at : transfer->stream_at;
    if (transfer->message) wf_receive_store(receive, 0, transfer->message->data, arrived);
    transfer->message = NULL;
    transfer->receive = receive;
    if (transfer->sender_waits) ask(transfer);
    settle(transfer);
}

/* ---- Frames ---- */

static void keep(struct wf_transfer *transfer)
{
    const struct wf_offer *offer = &transfer->offer;
    bool fetch = transfer->sender_waits && offer->bytes <= FETCHED_UNASKED &&
                 !(transfer->flags & WF_OFFER_SYNCHRONOUS) && wf_budget_has_room(&wf_peers.budget, offer->bytes);
    transfer->message =
        wf_message_new(transfer->peer, &transfer->envelope, offer->bytes, fetch ? offer->bytes : offer->pushed);
    if (!transfer->message) {
        wf_peer_lose_because(transfer->peer, "sent a message for which there is no memory");
        destroy(transfer);
        return;
    }
    transfer->message->transfer = transfer;
    transfer->message->failure = transfer->flags & WF_FAILED;
    if (fetch) ask_for_stream(transfer, offer->bytes, 0);
    settle(transfer);
    wf_progress_notify();
}

bool wf_offer_arrived(struct wf_peer *peer, const struct wf_frame *frame, const struct wf_offer *offer)
{
    if (peer->pushing) return false;
    struct wf_transfer *transfer = malloc(sizeof *transfer);
    if (!transfer) {
        wf_peer_lose_because(peer, "sent a message for which there is no memory");
        return true;
    }
    *transfer = (struct wf_transfer){
        .peer = peer, .envelope = frame->envelope, .offer = *offer, .flags = frame->flags, .asked = offer->pushed};
    transfer->sender_waits = wf_offer_wants_answer(offer, frame->flags);
    wf_list_append(&peer->transfers, &transfer->of_peer);
    wf_list_init(&transfer->inflow);
    wf_list_init(&transfer->pullable);
    if (offer->pushed) peer->pushing = transfer;
    struct wf_request *receive = wf_receive_match(&frame->envelope);
    if (receive)
        wf_transfer_match(transfer, receive);
    else
        keep(transfer);
    return true;
}

static bool store(struct wf_transfer *transfer, size_t *at, size_t end, const void *data, size_t bytes)
{
    if (bytes > end - *at) return false;
    if (transfer->receive)
        wf_receive_store(transfer->receive, *at, data, bytes);
    else
        memcpy(transfer->message->data + *at, data, bytes);
    *at += bytes;
    return true;
}

bool wf_push_arrived(struct wf_peer *peer, const void *data, size_t bytes)
{
    struct wf_transfer *transfer = peer->pushing;
    if (!transfer) return true; /* Its offer has been cancelled. */
    if (!store(transfer, &transfer->push_at, transfer->offer.pushed, data, bytes)) return false;
    if (transfer->push_at < transfer->offer.pushed) return true;
    peer->pushing = NULL;
    settle(transfer);
    return true;
}

/* The sender serves answers in order, so data for any but the first is left over from a transfer that was pulled. */
bool wf_stream_arrived(struct wf_peer *peer, uint64_t id, const void *data, size_t bytes)
{
    if (wf_list_is_empty(&peer->inflows)) return true;
    struct wf_transfer *transfer = WF_CONTAINER(peer->inflows.next, struct wf_transfer, inflow);
    if (transfer->offer.id != id) return true;
    if (!store(transfer, &transfer->stream_at, transfer->asked, data, bytes)) return false;
    settle(transfer);
    return true;
}

void wf_cancel_arrived(struct wf_peer *peer, uint64_t id)
{
    WF_LIST_EACH (node, &peer->transfers) {
        struct wf_transfer *transfer = WF_CONTAINER(node, struct wf_transfer, of_peer);
        struct wf_message *message = transfer->message;
        if (transfer->offer.id != id) continue;
        if (!message || message->claimed || !transfer->sender_waits) return;
        answer(transfer, WF_ANSWER_CANCELLED, (struct wf_answer){0});
        destroy(transfer);
        wf_message_free(message);
        return;
    }
}

void wf_transfers_fail(struct wf_peer *peer)
{
    while (!wf_list_is_empty(&peer->transfers)) {
        struct wf_transfer *transfer = WF_CONTAINER(wf_list_take_first(&peer->transfers), struct wf_transfer, of_peer);
        struct wf_request *receive = transfer->receive;
        if (transfer->message) transfer->message->broken = true;
        destroy(transfer);
        if (receive) wf_request_complete(receive, wf_peer_failure(peer));
    }
}

/* ---- Pulling ---- */

/* From the far end, so that a sender who comes back meets us in the middle. It keeps its buffer until told. */
static void pull(struct wf_transfer *transfer)
{
    struct wf_peer *peer = transfer->peer;
    size_t bytes = WF_MIN(transfer->stream_end - transfer->stream_at, PULL_BYTES),
           offset = transfer->stream_end - bytes;
    if (!peer->writer || peer->unreadable) {
        wf_list_remove(&transfer->pullable);
    } else if (wf_endpoints.ring.read_remote(peer->writer, transfer->receive->buffer.base + offset,
                                             transfer->offer.address + offset, bytes)) {
        peer->unreadable = true;
    } else {
        transfer->stream_end = offset;
        settle(transfer);
    }
}

bool wf_transfers_pull(bool poll_had_news)
{
    static int64_t quiet_since;
    if (poll_had_news) {
        quiet_since = 0;
        return false;
    }
    int64_t now = wf_now();
    if (!quiet_since) quiet_since = now;
    if (now - quiet_since < SENDER_IS_AWAY) return false;
    pull(WF_CONTAINER(wf_pullable.next, struct wf_transfer, pullable));
    if (wf_list_is_empty(&wf_pullable)) quiet_since = 0;
    return true;
}
