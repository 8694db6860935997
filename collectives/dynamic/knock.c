/* The client's side of a port. */
#include "collectives/dynamic/port.h"
#include "engine/context.h"
#include "engine/engine.h"
#include "engine/peer.h"

/* An owner answers from its progress thread, so silence means that the address is stale or the owner stopped. */
#define PATIENCE (3 * WF_SECOND)
#define PATIENCE_AFTER_FAREWELL (1500 * WF_MS)

static struct wf_process owner_of(const struct wf_search *search)
{
    return (struct wf_process){search->port.owner.job, search->port.owner.rank};
}

static void fail(struct wf_search *search, wf_status status)
{
    if (status == WF_ERR_PEER) status = wf_fail(WF_ERR_PORT, "the port's owner is gone: %s", wf_last_error());
    wf_letter_fail(&search->verdict.letter, status);
}

static wf_status silence(const struct wf_search *search)
{
    const struct wf_card *owner = &search->port.owner;
    return wf_fail(WF_ERR_PORT,
                   "the port's owner (process %d on %s) does not answer: it has ended, is stopped, or "
                   "cannot be reached",
                   owner->pid, owner->host);
}

/* ---- Hanging up ---- */

/* If this process owns the port, the search may be over when this returns. */
static void say_farewell(struct wf_search *search)
{
    if (search->withdrawn) return;
    search->withdrawn = true;
    (void)wf_letter_post(search->line, WF_TO_SERVER, &(struct wf_letter){.head.kind = WF_LETTER_FAREWELL});
}

static void stop_listening(struct wf_alarm *alarm)
{
    struct wf_search *search = WF_CONTAINER(alarm, struct wf_search, patience);
    wf_alarm_set(alarm, wf_now() + PATIENCE, stop_listening); /* It may be too late to cancel this step. */
    wf_request_cancel(search->verdict.step);
}

void wf_port_stop_knocking(struct wf_search *search)
{
    if (search->withdrawn) return;
    wf_alarm_set(&search->patience, wf_now() + PATIENCE_AFTER_FAREWELL, stop_listening);
    say_farewell(search);
}

/* Over a network, only a process that takes the knock and says nothing is suspect. The sentinel judges the rest. */
static bool may_be_slow(const struct wf_peer *owner)
{
    if (!owner->fabric || owner->fabric->provider->one_host) return false;
    return owner->in == WF_OPEN || owner->out != WF_OPEN || !owner->packets_sent;
}

static void lose_patience(struct wf_alarm *alarm)
{
    struct wf_search *search = WF_CONTAINER(alarm, struct wf_search, patience);
    bool slow = may_be_slow(wf_peer_find(owner_of(search)));
    if (slow || search->was_slow) {
        search->was_slow = slow;
        wf_alarm_set(alarm, wf_now() + PATIENCE, lose_patience);
        return;
    }
    wf_letter_fail(&search->excuse, silence(search));
    wf_port_stop_knocking(search);
}

/* Nobody would answer the goodbye on its link either, and the engine could never stop. */
static void forsake(struct wf_process owner)
{
    struct wf_peer *peer = wf_peer_find(owner);
    /* The line's group, which is about to go, is the one reference. */
    if (wf_peer_is_foreign(peer) && peer->references == 1 && peer->in == WF_CLOSED)
        wf_peer_lose_because(peer, "does not answer");
}

/* ---- Answers ---- */

static void answer_came(struct wf_mailbox *box)
{
    struct wf_search *search = WF_CONTAINER(box, struct wf_search, verdict);
    if (box->letter.head.kind == WF_LETTER_QUEUED && !search->queued) {
        search->queued = true;
        if (!search->withdrawn) wf_alarm_clear(&search->patience);
        wf_mailbox_receive(box, search->line, WF_TO_CLIENT, answer_came);
        return;
    }
    wf_status status = wf_letter_status(&box->letter);
    if (status == WF_ERR_TIMEOUT) forsake(owner_of(search));
    if (search->withdrawn && box->letter.head.kind != WF_LETTER_SIDE)
        wf_letter_move(&box->letter, &search->excuse);
    else if (status)
        fail(search, status);
    wf_alarm_clear(&search->patience);
    if (status != WF_ERR_STATE) say_farewell(search);
    wf_comm_release(search->line);
    search->ended(search);
}

/* ---- Knocking ---- */

/* This job's own cards come from the launcher, since the port may be older than its owner's present engine. */
static wf_status knock(struct wf_search *search)
{
    struct wf_knock knock = {search->port.number, wf_context_draw(), wf_own_card};
    struct wf_process owner = owner_of(search);
    struct wf_comm *door;
    if (owner.job != wf_this_process.job && !wf_peer_meet(&search->port.owner)) return WF_ERR_NO_MEMORY;
    if (owner.job == wf_this_process.job && owner.rank >= wf_engine.job.size)
        return wf_fail(WF_ERR_PORT, "the port's owner is rank %d, which this job does not have", owner.rank);
    wf_status status = wf_line_open(knock.ticket, owner, &search->line);
    if (status) return status;
    if (!(status = wf_comm_make_like(search->line, WF_KNOCK_CONTEXT, &door))) {
        status = wf_line_post(door, WF_TO_SERVER, &knock, sizeof knock);
        wf_comm_release(door);
    }
    if (!status) status = wf_letter_post(search->line, WF_TO_SERVER, &search->ours);
    if (status) wf_comm_release(search->line);
    return status;
}

void wf_port_knock(struct wf_search *search)
{
    struct wf_side *ours = search->ours.body;
    bool reachable = wf_reach_provider(ours->reach, wf_reach_of_card(&search->port.owner));
    if (!reachable && !ours->tried_network && !ours->reach.stock) {
        wf_letter_reset(&search->verdict.letter, WF_LETTER_NEED_NETWORK);
        search->ended(search);
        return;
    }
    search->queued = search->withdrawn = search->was_slow = false;
    ours->context = wf_context_draw();
    wf_status status = reachable ? knock(search) : wf_no_common_provider();
    if (status) {
        fail(search, status);
        search->ended(search);
        return;
    }
    wf_alarm_set(&search->patience, wf_now() + PATIENCE, lose_patience);
    wf_mailbox_receive(&search->verdict, search->line, WF_TO_CLIENT, answer_came);
}
