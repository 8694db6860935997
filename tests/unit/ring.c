/* The ring provider alone, with both ends in one process. */
#include <criterion/criterion.h>
#include <poll.h>
#include <rdma/fi_errno.h>

#include "providers-glue/fabric.h"
#include "providers-glue/ring/channel.h"
#include "tests/jobs/check.h"

static struct wf_fabric near, far;
static const struct wf_ring_ops *ring;
static struct wf_ring_writer *writer;
static fi_addr_t far_address;
static uint64_t sent, received;
static void *gone_peer;

static void note_gone(void *peer)
{
    gone_peer = peer;
}

/* The head numbers a message, and the body is that number's pattern. */
static enum wf_ring_verdict check_message(void **sender, const void *head, const void *body, size_t bytes)
{
    *sender = &near;
    cr_assert_arr_eq(head, ((uint64_t[]){received, bytes}), 2 * sizeof(uint64_t));
    cr_assert(has_pattern(body, bytes, received++));
    return WF_RING_NEXT;
}

static bool write_message(struct wf_ring_writer *to, size_t bytes)
{
    struct wf_ring_space space = ring->reserve(to, bytes);
    if (!space.head) return false;
    fill_pattern(space.body, bytes, sent);
    memcpy(space.head, (uint64_t[]){sent++, bytes}, 2 * sizeof(uint64_t));
    ring->commit(to);
    return true;
}

static struct wf_ring_writer *new_writer(fi_addr_t *address)
{
    struct wf_ring_writer *made;
    cr_assert_eq(fi_av_insert(near.av, far.address, 1, address, 0, NULL), 1);
    cr_assert_eq(ring->writer(near.ep, *address, &far, &made), 0);
    ring->attend(far.ep, check_message, note_gone);
    return made;
}

static void open_both(void)
{
    cr_assert_eq(wf_fabric_open(WF_PROVIDER_RING, NULL, &near), WF_OK);
    cr_assert_eq(wf_fabric_open(WF_PROVIDER_RING, NULL, &far), WF_OK);
    cr_assert_eq(fi_open_ops(&near.ep->fid, WF_RING_OPS, 0, (void **)&ring, NULL), 0);
    writer = new_writer(&far_address);
}

static void close_both(void)
{
    wf_fabric_close(&near);
    wf_fabric_close(&far);
}

static bool is_readable(int descriptor)
{
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, 0) == 1;
}

TestSuite(ring, .init = open_both, .fini = close_both);

Test(ring, keeps_order_and_data_over_many_laps)
{
    static const int longest[] = {WF_RING_SHORT_BYTES + 2, 300, WF_RING_INLINE_BYTES + 2, WF_RING_BODY_BYTES + 1};
    uint64_t seed = 7;
    while (sent < 20000) {
        size_t bytes = random_below(&seed, longest[random_below(&seed, 1 + random_below(&seed, LENGTH(longest)))]);
        if (write_message(writer, bytes) && random_below(&seed, 100)) continue;
        cr_assert(ring->consume(far.ep, check_message), "a ring with nothing unread must have room");
    }
    while (ring->consume(far.ep, check_message)) {
    }
    cr_assert_eq(received, sent);
}

static enum wf_ring_verdict count_message(void **sender WF_UNUSED, const void *head WF_UNUSED,
                                          const void *body WF_UNUSED, size_t bytes WF_UNUSED)
{
    received++;
    return WF_RING_NEXT;
}

Test(ring, old_data_never_passes_for_a_message)
{
    struct wf_ring_space space = ring->reserve(writer, 4 * sizeof(struct wf_ring_slot));
    for (uint32_t i = 0; i < 4; i++)
        ((struct wf_ring_slot *)space.body)[i] = (struct wf_ring_slot){.turn = WF_RING_SLOTS + 2 + i};
    ring->commit(writer);
    for (sent = 1; sent < WF_RING_SLOTS + 10;) {
        ring->consume(far.ep, count_message);
        cr_assert_eq(received, sent);
        cr_assert(write_message(writer, 0));
    }
}

Test(ring, stalled_readers_do_not_hold_up_another)
{
    for (int i = 0; i < WF_RING_CHUNKS / WF_RING_CHUNKS_EACH; i++) {
        struct wf_ring_writer *stalled = new_writer(&(fi_addr_t){0});
        while (write_message(stalled, WF_RING_BODY_BYTES)) {
        }
        cr_assert_not(ring->settled(stalled));
    }
    cr_assert_eq(sent, WF_RING_CHUNKS);
    size_t bytes = WF_RING_BODY_BYTES;
    cr_assert_not_null(ring->reserve_up_to(writer, &bytes).head);
    cr_assert_eq(bytes, WF_RING_INLINE_BYTES);
}

Test(ring, warming_spoils_no_unread_message)
{
    uint64_t seed = 7;
    while (sent < 3000) {
        seed = seed * 6364136223846793005U + 1;
        for (uint64_t i = seed >> 32 & 3; i > 0; i--) write_message(writer, (seed >> 40) % WF_RING_BODY_BYTES + 1);
        for (uint64_t i = seed >> 56 & 31; i > 0; i--) ring->warm(near.ep);
        if (seed >> 61 == 0) ring->consume(far.ep, check_message);
    }
    ring->consume(far.ep, check_message);
    cr_assert_eq(received, sent);
}

Test(ring, the_doorbell_rings_only_for_a_sleeper)
{
    cr_assert(write_message(writer, 8));
    cr_assert_not(is_readable(far.wait_fd));
    cr_assert_not(wf_fabric_may_sleep(&far));
    ring->consume(far.ep, check_message);
    cr_assert(wf_fabric_may_sleep(&far));
    cr_assert(write_message(writer, 8));
    cr_assert(is_readable(far.wait_fd));
    ring->awake(far.ep);
    cr_assert_not(is_readable(far.wait_fd));
}

Test(ring, a_writer_that_waits_for_room_is_woken)
{
    while (write_message(writer, 1000)) {
    }
    cr_assert(wf_fabric_may_sleep(&near));
    cr_assert_not(is_readable(near.wait_fd));
    ring->consume(far.ep, check_message);
    cr_assert(is_readable(near.wait_fd));
}

Test(ring, a_sender_that_goes_is_reported_after_its_messages)
{
    cr_assert(write_message(writer, WF_RING_BODY_BYTES));
    wf_fabric_close(&near);
    cr_assert(is_readable(ring->attention_fd(far.ep)));
    ring->attend(far.ep, check_message, note_gone);
    cr_assert(received == 1 && gone_peer == &near);
}

Test(ring, a_receiver_that_goes_is_reported_and_refuses_callers)
{
    fi_addr_t again;
    cr_assert_eq(fi_av_insert(near.av, far.address, 1, &again, 0, NULL), 1);
    wf_fabric_close(&far);
    ring->attend(near.ep, check_message, note_gone);
    cr_assert_eq(gone_peer, &far);
    cr_assert_eq(fi_inject(near.ep, "", 1, again), -FI_ECONNREFUSED);
}

Test(ring, answers_the_usual_calls)
{
    char buffer[8] = "";
    struct fi_cq_msg_entry entry;
    struct fi_cq_err_entry error = {0};
    cr_assert_eq(fi_send(near.ep, "first", 6, NULL, far_address, &near), 0);
    cr_assert_eq(fi_inject(near.ep, "the second", 11, far_address), 0);
    cr_assert(fi_cq_read(near.cq, &entry, 1) == 1 && entry.op_context == &near);
    cr_assert_eq(fi_cq_read(far.cq, &entry, 1), -FI_EAGAIN);

    cr_assert_eq(fi_recv(far.ep, buffer, sizeof buffer, NULL, FI_ADDR_UNSPEC, &far), 0);
    cr_assert(fi_cq_read(far.cq, &entry, 1) == 1 && entry.op_context == &far && entry.len == 6);
    cr_assert_str_eq(buffer, "first");
    cr_assert_eq(fi_recv(far.ep, buffer, 3, NULL, FI_ADDR_UNSPEC, &far), 0);
    cr_assert_eq(fi_cq_read(far.cq, &entry, 1), -FI_EAVAIL);
    cr_assert(fi_cq_readerr(far.cq, &error, 0) == 1 && error.err == FI_ETRUNC && error.olen == 8);
    cr_assert_str_eq(buffer, "thest");
}
