#include "engine/packet.h"

#include <rdma/fi_errno.h>
#include <stdio.h>

#include "engine/link.h"
#include "providers-glue/memory.h"
#include "providers-glue/registration.h"

enum {
    MOST_IN_FLIGHT = 8, /* To one peer. The provider would queue any number. */
    FRAME_ALIGNMENT = 8,
    SHORTEST_SPLIT = 2 * WF_KIB,
};

struct wf_packet {
    struct wf_operation operation;
    struct pool *pool;
    struct wf_packet *next_spare;
    struct wf_registration *registration;
    void *descriptor; /* The registration's. */
    size_t used;
    wf_bulk_done *tail_sent; /* If the last frame's body is sent from where it lies. */
    void *tail_owner;
    _Alignas(16) char data[];
};

/* Each endpoint has packets of its own size. */
static struct pool {
    struct wf_packet *spare;
    int spare_count, most_spare, posted_count;
} pools[2];

static struct pool *pool_of(const struct wf_fabric *fabric)
{
    return &pools[fabric == &wf_endpoints.rdma];
}

static size_t capacity(const struct wf_fabric *fabric)
{
    return fabric->provider->send_bytes;
}

size_t wf_packet_body_limit(const struct wf_fabric *fabric)
{
    return (capacity(fabric) - sizeof(struct wf_packet_head) - sizeof(struct wf_frame)) / WF_CACHE_LINE * WF_CACHE_LINE;
}

static void free_packet(struct wf_packet *packet)
{
    wf_registration_release(packet->registration);
    wf_memory_free(packet);
}

/* NULL, with the cause recorded, on failure. */
static struct wf_packet *new_packet(const struct wf_fabric *fabric)
{
    struct wf_packet *packet = wf_memory_allocate(sizeof *packet + capacity(fabric), 0);
    if (!packet) {
        (void)wf_no_memory();
        return NULL;
    }
    *packet = (struct wf_packet){.pool = pool_of(fabric)};
    if (fabric->provider->registers &&
        wf_register(fabric->domain, packet->data, capacity(fabric), WF_FOR_PACKETS, &packet->registration)) {
        free_packet(packet);
        return NULL;
    }
    packet->descriptor = wf_registration_descriptor(packet->registration);
    return packet;
}

static struct wf_packet *take_spare(struct pool *pool)
{
    struct wf_packet *packet = pool->spare;
    pool->spare = packet->next_spare;
    pool->spare_count--;
    return packet;
}

static struct wf_packet *take_packet(const struct wf_fabric *fabric)
{
    struct pool *pool = pool_of(fabric);
    return pool->spare ? take_spare(pool) : new_packet(fabric);
}

static void give_packet(struct wf_packet *packet)
{
    struct pool *pool = packet->pool;
    if (pool->spare_count == pool->most_spare) {
        free_packet(packet);
        return;
    }
    packet->next_spare = pool->spare;
    pool->spare = packet;
    pool->spare_count++;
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
    void *descriptors[] = {packet->descriptor, NULL}; /* Registered packets are too short to have tails. */
    struct iovec parts[] = {{packet->data, packet->used}, tail};
    *(struct wf_packet_head *)(void *)packet->data =
        (struct wf_packet_head){peer->card.secret, wf_this_process.job, wf_this_process.rank, peer->packets_sent};
    /* An injected send has no completion, and closing must know that the goodbye has gone. */
    bool inject = packet->used <= peer->fabric->inject_bytes && peer->out == WF_OPEN && !tail.iov_len;
    ssize_t error =
        inject ? fi_inject(peer->sender, packet->data, packet->used, peer->address)
               : fi_sendv(peer->sender, parts, descriptors, tail.iov_len ? 2 : 1, peer->address, &packet->operation);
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

void wf_packet_cannot_send(struct wf_peer *peer)
{
    char reason[WF_ERROR_TEXT_SIZE];
    snprintf(reason, sizeof reason, "cannot be sent to: %s", wf_last_error());
    wf_peer_lose_because(peer, reason);
}

void wf_packet_drop(struct wf_peer *peer)
{
    if (peer->packet) give_packet(peer->packet);
    peer->packet = NULL;
    peer->packets_in_flight = 0;
}

static size_t room_for_body(const struct wf_peer *peer)
{
    size_t needed = peer->packet->used + sizeof(struct wf_frame);
    return needed < capacity(peer->fabric) ? capacity(peer->fabric) - needed : 0;
}

static bool start_packet(struct wf_peer *peer)
{
    if (peer->packet && !wf_packet_flush(peer)) return false;
    if (peer->packets_in_flight == MOST_IN_FLIGHT) return false;
    if (!(peer->packet = take_packet(peer->fabric))) {
        wf_packet_cannot_send(peer);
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
    bool fits = peer->packet && peer->out == WF_OPEN && bytes < room_for_body(peer);
    if (!fits && !start_packet(peer)) return (struct wf_ring_space){0};
    char *head = peer->packet->data + peer->packet->used;
    return (struct wf_ring_space){head, head + sizeof(struct wf_frame)};
}

struct wf_ring_space wf_packet_reserve_up_to(struct wf_peer *peer, size_t *bytes)
{
    size_t room = peer->packet ? room_for_body(peer) : 0;
    size_t most =
        room > SHORTEST_SPLIT ? (room - 1) / WF_CACHE_LINE * WF_CACHE_LINE : wf_packet_body_limit(peer->fabric);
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
        packet->pool->posted_count--;
    else
        wf_packet_unpack(packet->data, bytes);
    give_packet(packet);
}

/* Providers mishandle a queue of receives that runs dry in the middle of other calls. While it is far from that, the
 * message need not wait for the refill. */
void wf_packets_used(const struct wf_fabric *fabric, size_t count)
{
    struct pool *pool = pool_of(fabric);
    pool->posted_count -= (int)count;
    if (pool->posted_count < fabric->provider->posted_packets / 2) wf_packets_repost(fabric);
}

void wf_packets_repost(const struct wf_fabric *fabric)
{
    for (struct pool *pool = pool_of(fabric); pool->posted_count < fabric->provider->posted_packets;
         pool->posted_count++) {
        struct wf_packet *packet = take_packet(fabric);
        if (!packet) return;
        packet->operation = (struct wf_operation){.done = received};
        if (fi_recv(fabric->ep, packet->data, capacity(fabric), packet->descriptor, FI_ADDR_UNSPEC,
                    &packet->operation)) {
            wf_set_last_error("the provider takes no receive buffers");
            give_packet(packet);
            return;
        }
        wf_operation_posted(&packet->operation);
    }
}

wf_status wf_packets_start(const struct wf_fabric *fabric)
{
    pool_of(fabric)->most_spare = 2 * fabric->provider->posted_packets;
    wf_packets_repost(fabric);
    return pool_of(fabric)->posted_count ? WF_OK : WF_ERR_SYSTEM;
}

void wf_packets_stop(void)
{
    for (struct pool *pool = pools; pool < pools + WF_LENGTH(pools); pool++) {
        while (pool->spare) free_packet(take_spare(pool));
        pool->posted_count = 0;
    }
}
