/* Packets and frames, from a pretended peer that knows the secret, into a real engine with sends, receives and accepts
 * under way. The input is a list of moves by either side. When the peer is lost at the end, all must finish and be
 * freed.
 *
 * The peer is a second `ring` endpoint, which throws away what the engine sends it. */
#include "engine/link.h"

#include "collectives/dynamic/port.h"
#include "collectives/dynamic/rendezvous.h"
#include "engine/context.h"
#include "engine/group_wire.h"
#include "engine/message.h"
#include "tests/fuzz/fuzz.h"

enum { JOB = 7, CONTEXT = 0x100, TICKET = 0x200, SLOTS = 8, LONGEST_BODY = 2048 };

static struct wf_fabric sink;

static struct scene {
    struct input input;
    struct wf_card card;
    struct wf_comm *comm, *self;
    char port[WF_PORT_TEXT_SIZE];
    uint32_t sequence;
    bool in_place; /* Frames come as on `ring`, and not in packets. */
    void *sender;
    struct wf_request *requests[SLOTS];
    void *buffers[SLOTS];
} scene;

static unsigned choose(unsigned choices)
{
    return take_byte(&scene.input) % choices;
}

/* Mostly small, so that lengths and offsets often agree; sometimes anything. */
static uint64_t number(void)
{
    static const uint64_t edges[] = {300, 1024, 20000, 70000, WF_MOST_PUSHED, INT32_MAX, PTRDIFF_MAX, UINT64_MAX};
    uint64_t value = take_byte(&scene.input);
    if (value == UINT8_MAX)
        take_bytes(&scene.input, &value, sizeof value);
    else
        value = value < 192 ? value % 8 * 8 : edges[value % WF_LENGTH(edges)];
    return value;
}

/* ---- The peer's moves ---- */

/* In memory of its exact size, so that any read past the end is seen. */
static void send_packet(const void *first, size_t first_bytes, const void *rest, size_t rest_bytes, size_t padding)
{
    struct wf_packet_head head = {wf_own_card.secret, JOB, 0, scene.sequence++};
    size_t bytes = sizeof head + first_bytes + rest_bytes + padding;
    char *packet = calloc(bytes, 1);
    memcpy(mempcpy(mempcpy(packet, &head, sizeof head), first, first_bytes), rest, rest_bytes);
    wf_packet_unpack(packet, bytes);
    free(packet);
}

static void send_frame(struct wf_frame frame, const void *body, size_t bytes)
{
    frame.bytes = (uint32_t)bytes;
    if (!scene.in_place) {
        send_packet(&frame, sizeof frame, body, bytes, wf_round_up(bytes, 8) - bytes);
        return;
    }
    void *copy = memcpy(malloc(bytes ? bytes : 1), body, bytes);
    /* As `ring` does: it offers a frame again, and cuts off a sender that is refused or lost. */
    const struct wf_peer *peer = scene.comm->remote->peers[0];
    if (!peer->loss && wf_link_deliver_in_place(&scene.sender, &frame, copy, bytes) == WF_RING_LATER)
        wf_link_deliver_in_place(&scene.sender, &frame, copy, bytes);
    free(copy);
}

static void say_hello(void)
{
    scene.sequence = 0;
    send_frame((struct wf_frame){.value = wf_own_card.secret, .kind = WF_FRAME_HELLO}, &scene.card, sizeof scene.card);
}

static void send_noise(void)
{
    char noise[UINT8_MAX];
    size_t bytes = take_byte(&scene.input);
    take_bytes(&scene.input, noise, bytes);
    if (scene.in_place) return;
    send_packet(noise, bytes, "", 0, 0);
    wf_packet_unpack(noise, bytes);
}

/* The name of one of the engine's sends, or a small number for one of the peer's. */
static uint64_t offer_name(void)
{
    const struct wf_request *request = scene.requests[choose(SLOTS)];
    return request && choose(2) ? (uint64_t)request->generation << 32 | request->index : choose(3);
}

static void send_any_frame(void)
{
    static const char data[LONGEST_BODY];
    struct wf_frame frame = {.kind = (uint16_t)choose(WF_FRAME_GOODBYE + 2)};
    frame.flags = (uint16_t)choose(32);
    if (frame.kind == WF_FRAME_MESSAGE || frame.kind == WF_FRAME_OFFER)
        frame.envelope =
            (struct wf_envelope){CONTEXT, choose(16) ? 0 : (int)number(), choose(16) ? (int)choose(2) : (int)number()};
    else
        frame.value = frame.kind == WF_FRAME_CREDIT ? number() : offer_name();

    if (frame.kind == WF_FRAME_OFFER) {
        struct wf_offer offer = {.id = choose(3)};
        offer.bytes = number(), offer.pushed = number(), offer.address = number();
        send_frame(frame, &offer, sizeof offer - !choose(32));
    } else if (frame.kind == WF_FRAME_ANSWER) {
        struct wf_answer answer = {.offset = number()};
        answer.bytes = number();
        send_frame(frame, &answer, sizeof answer - !choose(32));
    } else {
        send_frame(frame, data, number() % sizeof data);
    }
}

/* Sometimes with one byte changed. */
static void send_message(uint64_t context, void *body, size_t bytes)
{
    if (bytes && !choose(8)) ((uint8_t *)body)[choose((unsigned)bytes)] ^= (uint8_t)take_byte(&scene.input);
    send_frame((struct wf_frame){.envelope = {context, 0, WF_TO_SERVER}, .kind = WF_FRAME_MESSAGE}, body, bytes);
}

static void knock(void)
{
    struct wf_port_address address;
    REQUIRE(!wf_port_read(scene.port, &address));
    struct wf_knock knock = {address.number + !choose(8), TICKET + 2 * choose(2), scene.card};
    send_message(WF_KNOCK_CONTEXT, &knock, offsetof(struct wf_knock, client) + sizeof knock.client - !choose(16));
}

static void send_letter(void)
{
    struct wf_letter letter = {.head.kind = choose(2) ? WF_LETTER_SIDE : choose(WF_LETTER_FAREWELL + 2)};
    uint64_t ticket = TICKET + 2 * choose(2);
    size_t size;
    REQUIRE(!wf_group_encode(scene.comm->remote, true, sizeof(struct wf_side), &letter.body, &size));
    *(struct wf_side *)letter.body = (struct wf_side){.reach = wf_reach_of_card(&scene.card), .tried_network = true};
    letter.head.size = size = choose(2) ? size : choose((unsigned)size);
    send_frame((struct wf_frame){.envelope = {ticket, 0, WF_TO_SERVER}, .kind = WF_FRAME_MESSAGE}, &letter.head,
               sizeof letter.head);
    if (size) send_message(ticket, letter.body, size - !choose(16));
    free(letter.body);
}

/* ---- The program's moves ---- */

static void clear_slot(unsigned slot)
{
    if (scene.requests[slot]) wf_request_free(scene.requests[slot]);
    free(scene.buffers[slot]);
    scene.requests[slot] = scene.buffers[slot] = NULL;
}

static wf_status drop_comm(struct wf_comm *made, void *place WF_UNUSED)
{
    wf_comm_release(made);
    return WF_OK;
}

static void start_or_cancel(void)
{
    unsigned slot = choose(SLOTS), kind = choose(3);
    struct wf_request **request = &scene.requests[slot];
    if (*request && !(*request)->done) {
        wf_request_cancel(*request);
        return;
    }
    clear_slot(slot);
    size_t bytes = number() % (128 * WF_KIB);
    struct wf_buffer buffer = wf_bytes(scene.buffers[slot] = calloc(bytes ? bytes : 1, 1), bytes);
    struct wf_rendezvous accept = {
        .accepting = true, .tried_network = true, .port = scene.port, .deadline = WF_NEVER, .deliver = drop_comm};
    if (kind == 0) (void)wf_send(scene.comm, &buffer, 0, 0, choose(2) ? WF_SYNCHRONOUS : 0, request);
    if (kind == 1)
        REQUIRE(!wf_receive(scene.comm, &buffer, choose(2) ? 0 : WF_ANY_SOURCE, (int)choose(3) - 1, 0, NULL, request));
    if (kind == 2) REQUIRE(!wf_rendezvous_start(scene.self, 0, &accept, request));
}

static enum wf_ring_verdict throw_away(void **sender WF_UNUSED, const void *head WF_UNUSED, const void *body WF_UNUSED,
                                       size_t bytes WF_UNUSED)
{
    return WF_RING_NEXT;
}

static void make_progress(void)
{
    wf_endpoints.ring.attend(sink.ep, throw_away, NULL);
    wf_endpoints.ring.consume(sink.ep, throw_away);
    wf_progress_catch_up();
}

/* ---- The scene ---- */

static void set_up(struct input input)
{
    start_engine();
    if (!sink.ep) REQUIRE(!wf_fabric_open(WF_PROVIDER_RING, NULL, &sink));
    scene = (struct scene){.input = input, .card = stranger(JOB, 0)};
    scene.in_place = choose(2);
    scene.card.first_credit = (int32_t)(number() % INT32_MAX);
    memcpy(scene.card.local_address, sink.address, sizeof scene.card.local_address);
    REQUIRE(wf_peer_meet(&scene.card) && !wf_line_open(CONTEXT, (struct wf_process){JOB, 0}, &scene.comm));
    REQUIRE(wf_peer_of(scene.comm->remote, 0) && !wf_comm_make(0, wf_engine.self, NULL, &scene.self));
    REQUIRE(!wf_port_open(false, scene.port));
    say_hello();
}

/* A changed byte in a card brings in further peers. */
static void lose(struct wf_peer *peer, void *unused WF_UNUSED)
{
    if (peer != wf_peers.self) wf_peer_lose_because(peer, "has played its part");
}

static void tear_down(void)
{
    REQUIRE(!wf_port_close(scene.port));
    wf_peers_each(lose, NULL);
    make_progress();
    for (unsigned slot = 0; slot < SLOTS; slot++) {
        REQUIRE(!scene.requests[slot] || scene.requests[slot]->done);
        clear_slot(slot);
    }
    wf_comm_release(scene.comm);
    wf_comm_release(scene.self);
    make_progress();
    REQUIRE(wf_peers.foreign_count == 0 && wf_peers.budget.held == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const moves[])(void) = {send_any_frame,  send_any_frame, send_any_frame, start_or_cancel,
                                          start_or_cancel, make_progress,  knock,          send_letter,
                                          say_hello,       send_noise};
    set_up((struct input){data, size});
    while (scene.input.size) moves[choose(WF_LENGTH(moves))]();
    tear_down();
    return 0;
}
