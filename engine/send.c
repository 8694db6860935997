/* A short message with credit is one frame. Any other is offered: as much as credit and the provider allow is pushed
 * behind the offer, and the rest goes when and how the receiver's answer asks. */
#include "engine/send.h"

#include "engine/bulk.h"
#include "engine/inspect/meter.h"
#include "engine/inspect/waits.h"
#include "engine/link.h"
#include "engine/progress.h"

static void cancel(struct wf_request *request);
static const struct wf_request_ops send_ops = {.cancel = cancel, .describe = wf_send_describe};

static uint64_t id_of(const struct wf_request *request)
{
    return (uint64_t)request->generation << 32 | request->index;
}

static struct wf_request *first_in(struct wf_list *list, size_t offset)
{
    return wf_list_is_empty(list) ? NULL : (struct wf_request *)(void *)((char *)list->next - offset);
}

/* ---- Finishing ---- */

static void finish(struct wf_request *request, wf_status status)
{
    struct wf_send_state *send = &request->send;
    wf_list_remove(&send->queued);
    wf_list_remove(&send->streaming);
    wf_list_remove(&send->unfinished);
    if (WF_UNLIKELY(send->peer->unwanted)) wf_link_needs_tending(send->peer);
    wf_request_complete(request, status);
}

static bool is_finished(const struct wf_send_state *send)
{
    return !send->awaits_answer && !send->bulk_count && wf_list_is_empty(&send->queued) &&
           wf_list_is_empty(&send->streaming);
}

static void settle(struct wf_request *request)
{
    if (is_finished(&request->send)) finish(request, WF_OK);
}

void wf_sends_fail(struct wf_peer *peer)
{
    struct wf_request *request;
    while ((request = first_in(&peer->unfinished, offsetof(struct wf_request, send.unfinished))))
        finish(request, wf_peer_failure(peer));
}

/* One that waits for no answer will complete by itself, so it is too late for that. */
static void cancel(struct wf_request *request)
{
    struct wf_send_state *send = &request->send;
    if (!send->offered) {
        request->outcome.cancelled = true;
        finish(request, WF_OK);
    } else if (send->awaits_answer) {
        wf_link_send_control(send->peer, (struct wf_frame){.value = id_of(request), .kind = WF_FRAME_CANCEL}, NULL);
    }
}

/* ---- Frames ---- */

/* Small stores into lines that another core holds each wait for their line. One large copy does not. */
static WF_NOINLINE void pack_then_copy(const struct wf_buffer *buffer, size_t offset, void *body, size_t bytes)
{
    static _Alignas(WF_CACHE_LINE) char packed[WF_RING_BODY_BYTES];
    wf_buffer_read(buffer, offset, packed, bytes);
    memcpy(body, packed, bytes);
}

static WF_INLINE void fill_body(const struct wf_peer *peer, const struct wf_buffer *buffer, size_t offset, void *body,
                                size_t bytes)
{
    if (WF_UNLIKELY(buffer->layout) && peer->writer && bytes > 4 * WF_KIB)
        pack_then_copy(buffer, offset, body, bytes);
    else
        wf_buffer_read(buffer, offset, body, bytes);
}

static inline bool goes_whole(const struct wf_peer *peer, size_t bytes, unsigned flags)
{
    return bytes <= peer->whole_bytes && (int64_t)bytes + WF_FRAME_COST <= peer->credit && !(flags & WF_SYNCHRONOUS);
}

static WF_INLINE bool write_whole(struct wf_peer *peer, const struct wf_envelope *envelope,
                                  const struct wf_buffer *buffer, unsigned flags)
{
    size_t bytes = buffer->bytes;
    struct wf_ring_space space = wf_link_reserve(peer, bytes);
    if (WF_UNLIKELY(!space.head)) return false;
    fill_body(peer, buffer, 0, space.body, bytes);
    wf_link_commit(peer, space, WF_FRAME_MESSAGE, flags & WF_FAILED, envelope, bytes);
    peer->credit -= (int64_t)bytes + WF_FRAME_COST;
    return true;
}

static bool follows_another(const struct wf_send_state *send)
{
    return send->peer->unfinished.next != &send->unfinished;
}

static size_t bytes_to_push(const struct wf_request *request)
{
    const struct wf_provider *provider = request->send.peer->fabric->provider;
    size_t bytes = request->buffer.bytes;
    if (bytes <= WF_MAX(provider->push_bytes, provider->lead_bytes)) return bytes;
    /* A lead hides the wait for the answer, at the price of a copy. An earlier send hides it for nothing. */
    return follows_another(&request->send) && provider->bulk_bytes && !request->buffer.layout ? 0
                                                                                              : provider->lead_bytes;
}

static bool write_offer(struct wf_request *request)
{
    struct wf_send_state *send = &request->send;
    struct wf_peer *peer = send->peer;
    const struct wf_buffer *buffer = &request->buffer;
    struct wf_offer offer = {.id = id_of(request), .bytes = buffer->bytes, .pushed = bytes_to_push(request)};
    struct wf_ring_space space = wf_link_reserve(peer, sizeof offer);
    if (!space.head) return false;

    if ((int64_t)offer.pushed + WF_FRAME_COST > peer->credit) offer.pushed = 0;
    if (offer.pushed) peer->credit -= (int64_t)offer.pushed + WF_FRAME_COST;
    if (!buffer->layout && !(request->flags & WF_ATTENDED) && peer->writer) offer.address = (uintptr_t)buffer->base;

    unsigned flags = (request->flags & WF_FAILED) | (request->flags & WF_SYNCHRONOUS ? WF_OFFER_SYNCHRONOUS : 0) |
                     (buffer->layout ? 0 : WF_OFFER_CONTIGUOUS);
    *(struct wf_offer *)space.body = offer;
    wf_link_commit(peer, space, WF_FRAME_OFFER, flags, &send->envelope, sizeof offer);
    send->offered = true;
    send->push_end = offer.pushed;
    send->awaits_answer = wf_offer_wants_answer(&offer, flags);
    return true;
}

static void bulk_sent(void *owner)
{
    struct wf_request *request = owner;
    request->send.bulk_count--;
    settle(request);
}

static bool write_piece(struct wf_request *request, enum wf_frame_kind kind, size_t at, size_t *bytes)
{
    struct wf_peer *peer = request->send.peer;
    struct wf_ring_space space = wf_link_reserve_up_to(peer, bytes);
    if (!space.head) return false;
    if (peer->writer || request->buffer.layout || *bytes < WF_PACKET_COPY_LIMIT) {
        fill_body(peer, &request->buffer, at, space.body, *bytes);
        wf_link_commit(peer, space, kind, 0, &(struct wf_envelope){.context = id_of(request)}, *bytes);
        return true;
    }
    struct wf_frame frame = {.value = id_of(request), .bytes = (uint32_t)*bytes, .kind = (uint16_t)kind};
    bool taken = wf_packet_send_with(peer, &frame, request->buffer.base + at, bulk_sent, request);
    request->send.bulk_count += taken;
    return taken;
}

static bool write_data(struct wf_request *request, enum wf_frame_kind kind, size_t *at, size_t end)
{
    const struct wf_provider *provider = request->send.peer->fabric->provider;
    size_t start = *at;
    while (*at < end) {
        size_t bytes = end - *at <= provider->send_bytes ? end - *at : provider->piece_bytes;
        if (!write_piece(request, kind, *at, &bytes)) break;
        *at += bytes;
    }
    return *at != start;
}

/* Writes the envelope and what is pushed, and takes the send off the queue when that is done. */
static bool announce(struct wf_request *request)
{
    struct wf_send_state *send = &request->send;
    bool moved = !send->offered;
    if (!send->offered) {
        /* A queued send must not wait for the pool of `ring`, which other peers may hold. Pushed data can do without.
         */
        bool whole = goes_whole(send->peer, request->buffer.bytes, request->flags) &&
                     (!send->peer->writer || request->buffer.bytes <= WF_RING_INLINE_BYTES);
        if (whole ? !write_whole(send->peer, &send->envelope, &request->buffer, request->flags) : !write_offer(request))
            return false;
        send->offered = true;
    }
    moved |= write_data(request, WF_FRAME_PUSH, &send->push_at, send->push_end);
    if (send->push_at == send->push_end) wf_list_remove(&send->queued);
    return moved;
}

static bool send_bulk(struct wf_request *request)
{
    struct wf_send_state *send = &request->send;
    size_t start = send->stream_at;
    while (send->stream_at < send->stream_end) {
        size_t bytes = WF_MIN(send->stream_end - send->stream_at, send->bulk_piece_bytes);
        if (!wf_bulk_send(send->peer, request->buffer.base + send->stream_at, bytes, send->bulk_tag, bulk_sent,
                          request))
            break;
        send->bulk_count++;
        send->bulk_tag++;
        send->stream_at += bytes;
    }
    return send->stream_at != start;
}

/* Sends the range that the receiver asked for, and takes the send off the streams when that is done. */
static bool stream(struct wf_request *request)
{
    struct wf_send_state *send = &request->send;
    bool moved = send->bulk_piece_bytes ? send_bulk(request)
                                        : write_data(request, WF_FRAME_STREAM, &send->stream_at, send->stream_end);
    if (send->stream_at == send->stream_end) wf_list_remove(&send->streaming);
    return moved;
}

/* Envelopes go before streams: they are short, and a stream must not overtake its own pushed data. */
bool wf_sends_advance(struct wf_peer *peer)
{
    for (bool moved = false;; moved = true) {
        struct wf_request *queued = first_in(&peer->sends, offsetof(struct wf_request, send.queued));
        struct wf_request *request =
            queued ? queued : first_in(&peer->streams, offsetof(struct wf_request, send.streaming));
        if (!request || peer->loss || !(queued ? announce(request) : stream(request))) return moved;
        if (!wf_list_is_empty(queued ? &request->send.queued : &request->send.streaming)) return true;
        settle(request);
    }
}

bool wf_answer_arrived(struct wf_peer *peer, uint64_t id, unsigned flags, const struct wf_answer *answer)
{
    struct wf_request *request = wf_request_at((uint32_t)id);
    if (!request || id_of(request) != id || request->ops != &send_ops || request->done) return false;
    struct wf_send_state *send = &request->send;
    size_t total = request->buffer.bytes;
    if (send->peer != peer || !send->awaits_answer || answer->offset > total || answer->bytes > total - answer->offset)
        return false;
    if (flags & WF_ANSWER_BULK && (request->buffer.layout || !peer->fabric->bulk_bytes || !answer->piece_bytes))
        return false;
    if (flags & WF_ANSWER_CANCELLED) {
        request->outcome.cancelled = true;
        wf_list_remove(&send->queued);
    }
    send->awaits_answer = flags & WF_ANSWER_MORE;
    send->bulk_piece_bytes = flags & WF_ANSWER_BULK ? answer->piece_bytes : 0;
    send->bulk_tag = answer->tag;
    send->stream_at = answer->offset;
    send->stream_end = answer->offset + answer->bytes;
    wf_list_remove(&send->streaming);
    if (answer->bytes) {
        wf_list_append(&peer->streams, &send->streaming);
        wf_link_needs_tending(peer);
    }
    settle(request);
    return true;
}

/* ---- Starting ---- */

static inline struct wf_envelope envelope_of(const struct wf_comm *comm, int tag, unsigned flags)
{
    return (struct wf_envelope){comm->context | (flags & WF_COLLECTIVE), comm->rank, tag};
}

static WF_NOINLINE wf_status start(struct wf_comm *comm, struct wf_peer *peer, int tag, const struct wf_buffer *buffer,
                                   unsigned flags, struct wf_request **started)
{
    struct wf_envelope envelope = envelope_of(comm, tag, flags);
    if (peer == wf_peers.self) return wf_send_to_self(comm, &envelope, buffer, flags, started);
    if (peer->loss) return wf_peer_failure(peer);
    struct wf_request *request = wf_request_new(comm, &send_ops, NULL);
    if (!request) return WF_ERR_NO_MEMORY;
    wf_request_set_buffer(request, buffer, flags);
    struct wf_send_state *send = &request->send;
    send->peer = peer;
    wf_envelope_assign(&send->envelope, &envelope);
    send->push_at = send->push_end = send->bulk_count = 0;
    send->offered = send->awaits_answer = false;
    wf_list_init(&send->streaming);
    wf_list_append(&peer->unfinished, &send->unfinished);
    bool first = wf_list_is_empty(&peer->sends);
    wf_list_append(&peer->sends, &send->queued);

    if (first && wf_link_open(peer) && announce(request) && !peer->writer) {
        if (send->awaits_answer && !follows_another(send))
            wf_packet_hurry(peer);
        else
            wf_packet_send_or_hold(peer, tag);
    }
    if (is_finished(send)) {
        finish(request, WF_OK);
        wf_request_free(request);
        return WF_OK;
    }
    if (!wf_list_is_empty(&send->queued)) wf_link_needs_tending(peer);
    if (first && !(flags & WF_ATTENDED)) wf_progress_leave_work();
    *started = request;
    return WF_OK;
}

wf_status wf_send(struct wf_comm *comm, const struct wf_buffer *buffer, int dest, int tag, unsigned flags,
                  struct wf_request **request)
{
    static const struct wf_buffer nothing;
    struct wf_envelope envelope = envelope_of(comm, tag, flags);
    struct wf_peer *peer = wf_peer_of(comm->remote, dest);
    *request = NULL;
    if (WF_UNLIKELY(!peer)) return WF_ERR_NO_MEMORY;
    if (WF_UNLIKELY(flags & WF_FAILED)) buffer = &nothing;
    wf_meter_send(peer, flags, buffer->bytes);
    if (WF_UNLIKELY(!goes_whole(peer, buffer->bytes, flags) || !wf_list_is_empty(&peer->sends) ||
                    !write_whole(peer, &envelope, buffer, flags)))
        return start(comm, peer, tag, buffer, flags, request);
    if (WF_UNLIKELY(!peer->writer)) wf_packet_send_or_hold(peer, tag);
    return WF_OK;
}
