/* Where a send is a system call, the messages of a burst share one. The first leaves at once. The rest are held until
 * the program waits or tests, or the progress thread steps in; each time it has to, fewer are held in future. */
#include "engine/endpoint.h"
#include "engine/packet.h"
#include "engine/progress_thread.h"

#define BURST_GAP (20 * WF_US) /* Sends further apart than this are not a burst. */
#define LONGEST_HOLD (150 * WF_US)
enum { MOST_UNHELD = 1024 };

static unsigned epoch = 1;
static bool any_sent;
static struct wf_process last_burst; /* Not a pointer, since a peer may go at any time. */

void wf_packet_hurry(struct wf_peer *peer)
{
    if (wf_progress.passing) return; /* The pass ends by tending all links. */
    if (peer->packet && !wf_packet_flush(peer)) wf_progress_leave_pending();
}

void wf_packet_send_or_hold(struct wf_peer *peer)
{
    struct wf_burst *burst = &peer->burst;
    if (wf_progress.passing || !peer->fabric->provider->bursts) {
        wf_packet_hurry(peer);
        return;
    }
    bool holding = burst->epoch == epoch && burst->length > burst->unheld + 1;
    if (!holding) {
        int64_t now = wf_now();
        if (burst->epoch != epoch || now - burst->last_send > BURST_GAP) burst->length = 0;
        burst->epoch = epoch;
    }
    if (++burst->length > 1) any_sent = true, last_burst = peer->process;
    if (holding) return;
    if (burst->length > burst->unheld + 1) {
        wf_progress_due(LONGEST_HOLD);
        return;
    }
    wf_packet_hurry(peer);
    burst->last_send = wf_now();
}

void wf_bursts_end(bool program_returned)
{
    if (!program_returned) {
        WF_LIST_EACH (node, &wf_peers.pending) {
            struct wf_peer *peer = WF_CONTAINER(node, struct wf_peer, pending);
            struct wf_burst *burst = &peer->burst;
            if (peer->packet && burst->epoch == epoch && burst->length > burst->unheld + 1)
                burst->unheld = WF_MIN(2 * burst->unheld + 4, MOST_UNHELD);
        }
    } else if (any_sent) {
        /* Holding would have cost nothing this time. */
        struct wf_peer *peer = wf_peer_find(last_burst);
        if (peer && peer->burst.unheld && (peer->packet || wf_now() - peer->burst.last_send < BURST_GAP))
            peer->burst.unheld /= 2;
    }
    any_sent = false;
    epoch++;
}
