#include "engine/packet.h"

#include <rdma/fi_errno.h>

#include "engine/link.h"
#include "providers-glue/memory.h"

enum {
    MOST_IN_FLIGHT = 8, /* To one peer. The provider would queue any number. */
    MOST_SPARE = 2 * WF_POSTED_PACKETS,
    FRAME_ALIGNMENT = 8,
    SHORTEST_SPLIT = 2 * WF_KIB,
};

struct wf_packet {
    struct wf_operation operation;
    struct wf_packet *next_spare;
    size_t used;
    wf_bulk_done *tail_sent; /* If the last frame's body is sent from where it lies. */
    void *tail_owner;
    _Alignas(16) char data[];
};

static struct wf_packet *spare;
static size_t spare_count;
static ptrdiff_t posted_count;

static size_t capacity(void)
{
    return wf_endpoints.stock.provider->send_bytes;
}

size_t wf_packet_body_limit(void)
{
    return (capacity() - sizeof(struct wf_packet_head) - sizeof(struct wf_frame)) / WF_CACHE_LINE * WF_CACHE_LINE;
}

static struct wf_packet *take_packet(void)
{
    struct wf_packet *packet = spare;
    if (!packet) return wf_memory_allocate(sizeof *packet + capacity(), 0);
    spare = packet->next_spare;
    spare_count--;
    return packet;
}

static void give_packet(struct wf_packet *packet)
{
    if (spare_count == MOST_SPARE) {
        wf_memory_free(packet);
        return;
    }
    packet->next_spare = spare;
    spare = packet;
    spare_count++;
}

/* ---- Sending ---- */

static void sent(struct wf_operation *operation, int error, size_t bytes WF_UNUSED)
{
    struct wf_packet *packet = WF_CONTAINER(operation, struct wf_packet, operation);
    struct wf_peer *peer = operation->peer;
    if (peer) peer->packets_in_flight--;
    if (peer && error) wf_peer_lose(peer, error);
    if (peer && !error && packet->tail_sent) packet->tail_sent(packet->tail_owner);
    give_packet(packet);
}

static bool send_packet(struct wf_peer *peer, struct iovec tail)
{
    struct wf_packet *packet = peer->packet;
    const struct wf_fabric *stock = &wf_endpoints.stock;
    struct iovec parts[] = {{packet->data, packet->used}, tail};
    *(struct wf_packet_head *)(void *)packet->data =
        (struct wf_packet_head){peer->card.secret, wf_this_process.job, wf_this_process.rank, peer->packets_sent};
    /* An injected send has no completion, and closing must know that the goodbye has gone. */
    bool inject = packet->used <= stock->inject_bytes && peer->out == WF_OPEN && !tail.iov_len;
    ssize_t error = inject
                        ? fi_inject(peer->sender, packet->data, packet->used, peer->address)
                        : fi_sendv(peer->sender, parts, NULL, tail.iov_len ? 2 : 1, peer->address, &packet->operation);
    if (error && error != -FI_EAGAIN) wf_peer_send_failed(peer, (int)-error);
    if (error) return false;
    peer->packet = NULL;
    peer->packets_sent++;
    if (inject) {
        give_packet(packet);
        return true;
    }
    packet->operation.peer = peer;
    packet->operation.awaited = tail.iov_len > 0;
    packet->operation.done = sent;
    wf_operation_posted(&packet->operation);
    peer->packets_in_flight++;
    return true;
}

bool wf_packet_flush(struct wf_peer *peer)
{
    peer->packet->tail_sent = NULL;
    return send_packet(peer, (struct iovec){0});
}

bool wf_packet_send_with(struct wf_peer *peer, const struct wf_frame *frame, const void *body, wf_bulk_done *done,
                         void *owner)
{
    struct wf_packet *packet = peer->packet;
    memcpy(packet->data + packet->used, frame, sizeof *frame);
    packet->used += sizeof *frame;
    packet->tail_sent = done;
    packet->tail_owner = owner;
    if (send_packet(peer, (struct iovec){(void *)body, frame->bytes})) return true;
    packet->used -= sizeof *frame;
    return false;
}

void wf_packet_drop(struct wf_peer *peer)
{
    if (peer->packet) give_packet(peer->packet);
    peer->packet = NULL;
    peer->packets_in_flight = 0;
}

static size_t room_for_body(const struct wf_packet *packet)
{
    size_t needed = packet->used + sizeof(struct wf_frame);
    return needed < capacity() ? capacity() - needed : 0;
}

static bool start_packet(struct wf_peer *peer)
{
    if (peer->packet && !wf_packet_flush(peer)) return false;
    if (peer->packets_in_flight == MOST_IN_FLIGHT) return false;
    if (!(peer->packet = take_packet())) {
        wf_peer_lose_because(peer, "cannot be sent to: out of memory");
        return false;
    }
    peer->packet->used = sizeof(struct wf_packet_head);
    /* A hello starts a packet, and a new count. */
    if (peer->out == WF_CLOSED) peer->packets_sent = 0;
    wf_link_needs_tending(peer);
    return true;
}

struct wf_ring_space wf_packet_reserve(struct wf_peer *peer, size_t bytes)
{
    bool fits = peer->packet && peer->out == WF_OPEN && bytes < room_for_body(peer->packet);
    if (!fits && !start_packet(peer)) return (struct wf_ring_space){0};
    char *head = peer->packet->data + peer->packet->used;
    return (struct wf_ring_space){head, head + sizeof(struct wf_frame)};
}

struct wf_ring_space wf_packet_reserve_up_to(struct wf_peer *peer, size_t *bytes)
{
    size_t room = peer->packet ? room_for_body(peer->packet) : 0;
    size_t most = room > SHORTEST_SPLIT ? (room - 1) / WF_CACHE_LINE * WF_CACHE_LINE : wf_packet_body_limit();
    *bytes = WF_MIN(*bytes, most);
    return wf_packet_reserve(peer, *bytes);
}

void wf_packet_commit(struct wf_peer *peer, size_t bytes)
{
    struct wf_packet *packet = peer->packet;
    size_t end = packet->used + sizeof(struct wf_frame) + bytes;
    packet->used = wf_round_up(end, FRAME_ALIGNMENT);
    while (end < packet->used) packet->data[end++] = 0; /* Or old bytes of this process would travel. */
}

/* ---- Receiving ---- */

/* The next frame, if all of it lies before `end`. */
static const char *next_frame(const char **at, const char *end, struct wf_frame *frame)
{
    if ((size_t)(end - *at) < sizeof *frame) return NULL;
    memcpy(frame, *at, sizeof *frame);
    const char *body = *at + sizeof *frame;
    if (frame->bytes > (size_t)(end - body)) return NULL;
    *at = body + WF_MIN(wf_round_up(frame->bytes, FRAME_ALIGNMENT), (size_t)(end - body));
    return body;
}

static struct wf_peer *find_sender(const struct wf_packet_head *head, const char **at, const char *end)
{
    struct wf_peer *peer = wf_peer_find((struct wf_process){head->job, head->rank});
    if (peer && peer->in != WF_CLOSED) return peer;
    struct wf_frame frame;
    const char *body = next_frame(at, end, &frame);
    if (!body || !(peer = wf_link_check_hello(&frame, body)) || peer->in != WF_CLOSED) return NULL;
    wf_link_hear_hello(peer);
    peer->packets_received = 0;
    return peer;
}

void wf_packet_unpack(const char *data, size_t bytes)
{
    struct wf_packet_head head;
    if (bytes < sizeof head) return;
    memcpy(&head, data, sizeof head);
    const char *at = data + sizeof head, *end = data + bytes;
    struct wf_peer *peer = head.secret == wf_own_card.secret ? find_sender(&head, &at, end) : NULL;
    if (!peer) return;
    if (head.sequence != peer->packets_received) {
        wf_peer_lose_because(peer, "sent data that was lost or came out of order");
        return;
    }
    peer->packets_received++;
    while (at < end) {
        struct wf_frame frame;
        const char *body = peer->in == WF_OPEN ? next_frame(&at, end, &frame) : NULL;
        if (!body) wf_peer_lose_because(peer, "sent a malformed packet");
        if (!body || wf_link_deliver(peer, &frame, body) == WF_RING_REFUSE) return;
    }
}

static void received(struct wf_operation *operation, int error, size_t bytes)
{
    struct wf_packet *packet = WF_CONTAINER(operation, struct wf_packet, operation);
    if (error)
        posted_count--;
    else
        wf_packet_unpack(packet->data, bytes);
    give_packet(packet);
}

/* Providers mishandle a queue of receives that runs dry in the middle of other calls. While it is far from that, the
 * message need not wait for the refill. */
void wf_packets_used(size_t count)
{
    posted_count -= (ptrdiff_t)count;
    if (posted_count < WF_POSTED_PACKETS / 2) wf_packets_repost();
}

void wf_packets_repost(void)
{
    for (; posted_count < WF_POSTED_PACKETS; posted_count++) {
        struct wf_packet *packet = take_packet();
        if (!packet) return;
        packet->operation = (struct wf_operation){.done = received};
        if (fi_recv(wf_endpoints.stock.ep, packet->data, capacity(), NULL, FI_ADDR_UNSPEC, &packet->operation)) {
            give_packet(packet);
            return;
        }
        wf_operation_posted(&packet->operation);
    }
}

wf_status wf_packets_start(void)
{
    wf_packets_repost();
    return posted_count ? WF_OK : wf_fail(WF_ERR_SYSTEM, "the provider takes no receive buffers");
}

void wf_packets_stop(void)
{
    while (spare) wf_memory_free(take_packet());
    posted_count = 0;
}
