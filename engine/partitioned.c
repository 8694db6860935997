/* The sender's offer, sent once on a shadow of the communicator, names a fresh context and says how it cuts the
 * message. From then on each of its partitions is an ordinary message there, tagged with its number. The receiver
 * posts a receive for each, as soon as it is started and has the offer. */
#include "engine/partitioned.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/context.h"
#include "engine/message.h"
#include "engine/progress.h"

struct offer {
    uint64_t context;
    uint64_t pieces, piece_bytes; /* The sender's partitions. */
};

struct piece {
    struct transfer *transfer;
    bool settled; /* In this run: declared ready, or arrived. */
};

struct transfer {
    struct wf_request *request; /* NULL once it is freed. The transfer lasts until the offer has travelled, too. */
    struct wf_partitioning message;
    struct offer offer;
    bool offer_travels;
    struct wf_comm *line; /* For the pieces. A receiver has none until the offer is accepted. */
    struct piece *pieces;
    char *staging;     /* Where pieces land if they end inside elements of a receiver's scattered buffer. */
    size_t unfinished; /* Pieces of this run. */
    wf_status failure; /* The first. It fails all later runs too, as the two sides are then out of step. */
    char cause[WF_ERROR_TEXT_SIZE];
};

static void note(struct transfer *transfer, wf_status status)
{
    if (!status || transfer->failure) return;
    transfer->failure = status;
    snprintf(transfer->cause, sizeof transfer->cause, "%s", wf_last_error());
}

static wf_status failure_of(const struct transfer *transfer)
{
    return transfer->failure ? wf_fail(transfer->failure, "%s", transfer->cause) : WF_OK;
}

static void free_if_unused(struct transfer *transfer)
{
    if (transfer->request || transfer->offer_travels) return;
    if (transfer->line) wf_comm_release(transfer->line);
    if (transfer->message.whole.layout) wf_datatype_release(transfer->message.whole.layout);
    free(transfer->pieces);
    free(transfer->staging);
    free(transfer);
}

static void destroy(struct wf_request *request)
{
    struct transfer *transfer = request->state;
    transfer->request = NULL;
    free_if_unused(transfer);
}

static size_t offered_bytes(const struct transfer *transfer)
{
    return transfer->offer.pieces * transfer->offer.piece_bytes;
}

/* The transfer may be gone afterwards. */
static void finish_one(struct transfer *transfer)
{
    if (--transfer->unfinished > 0) return;
    const struct wf_partitioning *message = &transfer->message;
    size_t bytes = transfer->failure ? 0 : offered_bytes(transfer);
    transfer->request->outcome = (struct wf_outcome){.source = message->peer, .tag = message->tag, .bytes = bytes};
    wf_request_complete(transfer->request, failure_of(transfer));
}

static wf_status open_line(struct transfer *transfer, const struct wf_comm *comm)
{
    transfer->pieces = calloc(transfer->offer.pieces, sizeof *transfer->pieces);
    if (!transfer->pieces) return wf_no_memory();
    return wf_comm_make_like(comm, transfer->offer.context, &transfer->line);
}

static void reset_pieces(struct transfer *transfer)
{
    for (size_t i = 0; i < transfer->offer.pieces; i++) transfer->pieces[i] = (struct piece){.transfer = transfer};
}

static struct wf_buffer buffer_of_piece(const struct transfer *transfer, size_t index)
{
    struct wf_buffer piece = transfer->message.whole;
    size_t offset = index * transfer->offer.piece_bytes;
    if (transfer->staging) return wf_bytes(transfer->staging + offset, transfer->offer.piece_bytes);
    if (piece.layout && offset > 0) offset = offset / piece.layout->size * (size_t)piece.layout->extent;
    piece.base = (char *)((uintptr_t)piece.base + offset);
    piece.bytes = transfer->offer.piece_bytes;
    return piece;
}

/* Sending */

static wf_status start_send(struct wf_request *request)
{
    struct transfer *transfer = request->state;
    reset_pieces(transfer);
    transfer->unfinished = transfer->offer.pieces;
    return WF_OK;
}

static const struct wf_request_ops send_ops = {.start = start_send, .destroy = destroy};

static void on_piece_sent(struct wf_request *send)
{
    struct transfer *transfer = send->listener;
    note(transfer, wf_request_collect(send));
    finish_one(transfer);
}

static void send_piece(struct transfer *transfer, int index)
{
    struct wf_buffer buffer = buffer_of_piece(transfer, index);
    struct wf_request *send = NULL;
    transfer->pieces[index].settled = true;
    if (transfer->message.peer >= 0)
        note(transfer, wf_send(transfer->line, &buffer, transfer->message.peer, index, 0, &send));
    if (send)
        wf_request_then(send, on_piece_sent, transfer);
    else
        finish_one(transfer);
}

static wf_status check_partition(const struct transfer *transfer, int partition)
{
    int count = transfer->message.partitions;
    if (partition >= 0 && partition < count) return WF_OK;
    return wf_fail(WF_ERR_ARG, "there is no partition %d: they go from 0 to %d", partition, count - 1);
}

wf_status wf_partitions_ready(struct wf_request *request, int first, int last)
{
    if (request->ops != &send_ops) return wf_fail(WF_ERR_REQUEST, "the request is not a partitioned send");
    if (!request->active) return wf_fail(WF_ERR_REQUEST, "the request has not been started");
    struct transfer *transfer = request->state;
    wf_status status = check_partition(transfer, first);
    if (!status) status = check_partition(transfer, last);
    if (status) return status;
    if (first > last) return wf_fail(WF_ERR_ARG, "the range of partitions runs backwards, from %d to %d", first, last);
    for (int i = first; i <= last; i++)
        if (transfer->pieces[i].settled) return wf_fail(WF_ERR_ARG, "partition %d is ready already", i);
    for (int i = first; i <= last; i++) send_piece(transfer, i);
    return WF_OK;
}

static void on_offer_sent(struct wf_request *send)
{
    struct transfer *transfer = send->listener;
    note(transfer, wf_request_collect(send));
    transfer->offer_travels = false;
    free_if_unused(transfer);
}

static wf_status send_offer(struct transfer *transfer, struct wf_comm *shadow)
{
    const struct wf_partitioning *message = &transfer->message;
    transfer->offer =
        (struct offer){wf_context_draw(), message->partitions, message->whole.bytes / message->partitions};
    struct wf_buffer buffer = wf_bytes(&transfer->offer, sizeof transfer->offer);
    struct wf_request *send = NULL;
    wf_status status = open_line(transfer, shadow);
    if (!status && message->peer >= 0)
        status = wf_send(shadow, &buffer, message->peer, message->tag, WF_OWN_BUSINESS, &send);
    transfer->offer_travels = send != NULL;
    if (send) wf_request_then(send, on_offer_sent, transfer);
    return status;
}

/* Receiving */

static void on_piece_received(struct wf_request *receive)
{
    struct piece *piece = receive->listener;
    struct transfer *transfer = piece->transfer;
    note(transfer, wf_request_collect(receive));
    if (transfer->staging && !transfer->failure) {
        size_t bytes = transfer->offer.piece_bytes, offset = (piece - transfer->pieces) * bytes;
        wf_buffer_write(&transfer->message.whole, offset, transfer->staging + offset, bytes);
    }
    piece->settled = true;
    finish_one(transfer);
}

/* After a failure the pieces are received into nothing, so that the sender can finish. */
static void receive_piece(struct transfer *transfer, int index)
{
    struct wf_buffer buffer = transfer->failure ? wf_bytes(NULL, 0) : buffer_of_piece(transfer, index);
    struct wf_request *receive;
    wf_status status = wf_receive(transfer->line, &buffer, transfer->message.peer, index, 0, NULL, &receive);
    note(transfer, status);
    if (status) return;
    transfer->unfinished++;
    wf_request_then(receive, on_piece_received, &transfer->pieces[index]);
}

static void receive_pieces(struct transfer *transfer)
{
    transfer->unfinished = 1; /* So that the run cannot end before all are posted. */
    if (transfer->line) {
        reset_pieces(transfer);
        for (int i = 0; i < (int)transfer->offer.pieces; i++) receive_piece(transfer, i);
    }
    finish_one(transfer);
}

static wf_status start_receive(struct wf_request *request)
{
    struct transfer *transfer = request->state;
    if (!transfer->offer_travels) receive_pieces(transfer);
    return WF_OK;
}

static const struct wf_request_ops receive_ops = {.start = start_receive, .destroy = destroy};

static wf_status accept_offer(struct transfer *transfer)
{
    const struct offer *offer = &transfer->offer;
    const struct wf_buffer *whole = &transfer->message.whole;
    size_t bytes;
    if (offer->pieces < 1 || offer->pieces > INT_MAX ||
        __builtin_mul_overflow(offer->pieces, offer->piece_bytes, &bytes))
        return wf_fail(WF_ERR_PEER, "the sender described its partitions wrongly");
    wf_status status = open_line(transfer, transfer->request->comm);
    if (status) return status;
    if (bytes > whole->bytes)
        return wf_fail(WF_ERR_TRUNCATE, "the partitioned send has %zu bytes in all, but its receive has %zu", bytes,
                       whole->bytes);
    if (!whole->layout || bytes == 0 || offer->piece_bytes % whole->layout->size == 0) return WF_OK;
    transfer->staging = malloc(bytes);
    return transfer->staging ? WF_OK : wf_no_memory();
}

/* A request that was freed still takes its offer, which would otherwise pair with a later receive. */
static void on_offer_received(struct wf_request *receive)
{
    struct transfer *transfer = receive->listener;
    note(transfer, wf_request_collect(receive));
    transfer->offer_travels = false;
    if (!transfer->request) {
        free_if_unused(transfer);
        return;
    }
    if (!transfer->failure) note(transfer, accept_offer(transfer));
    if (!transfer->request->done) receive_pieces(transfer);
}

static wf_status await_offer(struct transfer *transfer, struct wf_comm *shadow)
{
    if (transfer->message.peer < 0) return WF_OK;
    struct wf_buffer buffer = wf_bytes(&transfer->offer, sizeof transfer->offer);
    struct wf_request *receive;
    wf_status status = wf_receive(shadow, &buffer, transfer->message.peer, transfer->message.tag, 0, NULL, &receive);
    if (status) return status;
    transfer->offer_travels = true;
    wf_request_then(receive, on_offer_received, transfer);
    return WF_OK;
}

static bool has_arrived(const struct transfer *transfer, int partition)
{
    if (transfer->request->done) return true;
    if (!transfer->line || transfer->failure) return false;
    size_t bytes = transfer->message.whole.bytes / transfer->message.partitions, each = transfer->offer.piece_bytes;
    size_t end = WF_MIN((partition + 1) * bytes, offered_bytes(transfer));
    if (bytes == 0) { /* Empty partitions still have to be declared ready. Give each side's the same total size. */
        bytes = transfer->offer.pieces;
        each = transfer->message.partitions;
        end = (partition + 1) * bytes;
    }
    for (size_t at = partition * bytes; at < end; at += each - at % each)
        if (!transfer->pieces[at / each].settled) return false;
    return true;
}

wf_status wf_partition_arrived(struct wf_request *request, int partition, bool *arrived)
{
    if (request->ops != &receive_ops) return wf_fail(WF_ERR_REQUEST, "the request is not a partitioned receive");
    struct transfer *transfer = request->state;
    wf_status status = check_partition(transfer, partition);
    if (status) return status;
    if (!has_arrived(transfer, partition)) wf_progress_poll();
    *arrived = has_arrived(transfer, partition);
    return request->active ? failure_of(transfer) : WF_OK;
}

/* Both */

static wf_status make(struct wf_comm *comm, const struct wf_partitioning *message, const struct wf_request_ops *ops,
                      wf_status (*pair_up)(struct transfer *, struct wf_comm *), struct wf_request **made)
{
    struct transfer *transfer = calloc(1, sizeof *transfer);
    struct wf_request *request = transfer ? wf_request_new(comm, ops, transfer) : NULL;
    if (!request) {
        free(transfer);
        return wf_no_memory();
    }
    transfer->request = request;
    transfer->message = *message;
    if (message->whole.layout) wf_datatype_hold(message->whole.layout);

    struct wf_comm *shadow;
    wf_status status = wf_comm_make_shadow(comm, "partitions", &shadow);
    if (!status) {
        status = pair_up(transfer, shadow);
        wf_comm_release(shadow);
    }
    if (status)
        wf_request_free(request);
    else
        *made = request;
    return status;
}

wf_status wf_partitioned_send(struct wf_comm *comm, const struct wf_partitioning *message, struct wf_request **request)
{
    return make(comm, message, &send_ops, send_offer, request);
}

wf_status wf_partitioned_receive(struct wf_comm *comm, const struct wf_partitioning *message,
                                 struct wf_request **request)
{
    return make(comm, message, &receive_ops, await_offer, request);
}
