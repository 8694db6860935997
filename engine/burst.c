/* Where a send is a system call, the messages of a burst share one. The first leaves at once. The rest are held until
 * the program waits or tests, or the progress thread steps in; each time it has to, fewer are held in future.
 *
 * A burst whose length can be foreseen leaves all at once, with its last message. So do the messages of threads that
 * take turns on a core. */
#include "engine/endpoint.h"
#include "engine/packet.h"
#include "engine/progress_thread.h"

#define BURST_GAP (20 * WF_US) /* Sends further apart than this are not a burst. */
#define SEND_COST (5 * WF_US)
#define HOLD (150 * WF_US)
#define LONGEST_HOLD (4 * WF_MS)
enum { MOST_UNHELD = 1024, REPEATS_TO_TRUST = 2, MOST_REPEATS = 1000, SENDS_TO_FORGET = 4096 };

static unsigned epoch = 1;
static unsigned sends_without_threads; /* So many more do not wait for other threads. */
static bool any_sent;
static struct wf_process last_burst; /* Not a pointer, since a peer may go at any time. */

void wf_packet_hurry(struct wf_peer *peer)
{
    if (wf_progress.passing) return; /* The pass ends by tending all links. */
    if (peer->packet && !wf_packet_flush(peer)) wf_progress_leave_pending();
}

/* Programs repeat themselves, so a burst that begins like the last few will probably be as long. */
static bool is_foreseen(const struct wf_burst *burst)
{
    return burst->tag == burst->usual.tag && burst->usual.repeats >= REPEATS_TO_TRUST &&
           burst->length <= burst->usual.length;
}

static bool holds_latest(const struct wf_burst *burst)
{
    if (burst->epoch != epoch) return false;
    return is_foreseen(burst) ? burst->length < burst->usual.length : burst->length > burst->unheld + 1;
}

/* A short timer can cost more than a send. A wrong guess may lose as much time as the right ones have saved. */
static int64_t longest_hold(const struct wf_burst *burst)
{
    int64_t saved = is_foreseen(burst) ? SEND_COST * burst->usual.repeats * (burst->usual.length - 1) : 0;
    return WF_MIN(WF_MAX(saved, HOLD), LONGEST_HOLD);
}

static void begin_burst(struct wf_burst *burst, int tag)
{
    bool same_tag = burst->tag == burst->usual.tag;
    if (same_tag && burst->length == burst->usual.length)
        burst->usual.repeats += burst->usual.repeats < MOST_REPEATS;
    else if (same_tag || burst->length > 1)
        burst->usual = (struct wf_usual_burst){burst->tag, burst->length, 0};
    burst->epoch = epoch;
    burst->tag = tag;
    burst->length = 0;
}

static bool hold_for_threads(void)
{
    if (sends_without_threads) {
        sends_without_threads--;
        return false;
    }
    wf_progress.held_for_threads = true;
    wf_progress_leave_work();
    return true;
}

void wf_packet_send_or_hold(struct wf_peer *peer, int tag)
{
    struct wf_burst *burst = &peer->burst;
    if (wf_progress.passing || !peer->fabric->provider->bursts) {
        wf_packet_hurry(peer);
        return;
    }
    if (WF_UNLIKELY(wf_progress.yielders) && hold_for_threads()) return;
    bool was_holding = holds_latest(burst);
    if (!was_holding && (burst->epoch != epoch || wf_now() - burst->last_send > BURST_GAP)) begin_burst(burst, tag);
    if (++burst->length > 1) any_sent = true, last_burst = peer->process;
    bool holding = holds_latest(burst);
    wf_progress_count(&wf_progress.held_bursts, holding - was_holding);
    if (holding && !was_holding) wf_progress_due_for_bursts(longest_hold(burst));
    if (holding) return;
    wf_packet_hurry(peer);
    burst->last_send = wf_now();
}

void wf_bursts_end(bool program_returned)
{
    if (!program_returned) {
        if (wf_progress.held_for_threads) sends_without_threads = SENDS_TO_FORGET;
        WF_LIST_EACH (node, &wf_peers.pending) {
            struct wf_peer *peer = WF_CONTAINER(node, struct wf_peer, pending);
            struct wf_burst *burst = &peer->burst;
            if (peer->packet && holds_latest(burst) && !is_foreseen(burst))
                burst->unheld = WF_MIN(2 * burst->unheld + 4, MOST_UNHELD);
        }
    } else if (any_sent) {
        /* Holding would have cost nothing this time. */
        struct wf_peer *peer = wf_peer_find(last_burst);
        if (peer && peer->burst.unheld && (peer->packet || wf_now() - peer->burst.last_send < BURST_GAP))
            peer->burst.unheld /= 2;
    }
    atomic_store_explicit(&wf_progress.held_bursts, 0, memory_order_relaxed);
    any_sent = wf_progress.held_for_threads = false;
    epoch++;
}
