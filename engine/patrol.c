#include "engine/patrol.h"

#include <stdio.h>

#include "engine/alarm.h"
#include "engine/baton.h"
#include "engine/engine.h"
#include "engine/link.h"
#include "engine/progress.h"
#include "engine/receive.h"
#include "engine/settings.h"
#include "providers-glue/hash.h"
#include "providers-glue/job_hosts.h"

enum {
    MOST_HOSTS = 64, /* That one wait for any source has watched at a time. */
    SILENT_ROUNDS = 2,
    GRACE_ROUNDS = 2,
};

static struct {
    struct wf_alarm alarm;
    unsigned round;
    int64_t period;
    int patience;     /* WEFT_TIMEOUT, in rounds. */
    const int *hosts; /* By rank, or NULL. */
    bool spans_hosts, probed;
    int fence_rounds, hopeless_rounds;
} patrol;

bool wf_patrol_job_is_whole(void)
{
    return wf_launcher.fences_passed > 0 && !wf_own_card.pauses;
}

/* ---- Who is awaited ---- */

/* Other jobs are watched all the time, and the launcher watches the ranks on this host. */
static bool is_remote_rank(struct wf_process process)
{
    return process.job == wf_this_process.job && !wf_launcher_is_local(process.rank);
}

static void await_member(struct wf_group *group, int rank)
{
    struct wf_peer *peer = is_remote_rank(wf_group_member(group, rank)) ? wf_peer_of(group, rank) : NULL;
    if (peer) peer->vigil.awaited = true;
}

struct delegate {
    int host, rank;
    uint64_t lot;
};

/* One member stands for each host, drawn by lot so that no rank is everybody's choice. If there are too many hosts,
 * the turn passes to others after a while. */
static void await_any(struct wf_group *group)
{
    struct delegate delegates[MOST_HOSTS + 1];
    int count = 0;
    unsigned turn = patrol.round / (unsigned)(2 * patrol.patience);
    uint64_t start = wf_hash((uint64_t)wf_this_process.rank, &turn, sizeof turn) % (uint64_t)WF_MAX(group->size, 1);
    for (int i = 0; i < group->size && count <= MOST_HOSTS; i++) {
        int rank = (int)((start + (uint64_t)i) % (uint64_t)group->size), place = count;
        struct wf_process member = wf_group_member(group, rank);
        if (!is_remote_rank(member)) continue;
        struct delegate candidate = {patrol.hosts ? patrol.hosts[member.rank] : member.rank, rank,
                                     wf_hash((uint64_t)wf_this_process.rank, &member.rank, sizeof member.rank)};
        while (place > 0 && delegates[place - 1].host != candidate.host) place--;
        if (place == 0)
            delegates[count++] = candidate;
        else if (candidate.lot < delegates[place - 1].lot)
            delegates[place - 1] = candidate;
    }
    for (int i = 0; i < WF_MIN(count, MOST_HOSTS); i++) await_member(group, delegates[i].rank);
}

static void await(struct wf_group *senders, int source)
{
    if (source != WF_ANY_SOURCE) {
        await_member(senders, source);
    } else if (senders->patrolled != patrol.round) {
        senders->patrolled = patrol.round;
        await_any(senders);
    }
}

void wf_patrol_note_probe(struct wf_group *senders, int source)
{
    if (!patrol.spans_hosts) return;
    patrol.probed = true;
    await(senders, source);
}

static void await_senders(void)
{
    WF_LIST_EACH (node, &wf_posted_receives.order) {
        struct wf_request *receive = WF_CONTAINER(node, struct wf_request, receive.posted.entry.order);
        const struct wf_envelope *envelope = &receive->receive.posted.entry.envelope;
        await(receive->comm->remote, envelope->source);
        /* Its later steps may need any host. */
        if (envelope->context & WF_COLLECTIVE) await(receive->comm->remote, WF_ANY_SOURCE);
    }
}

/* ---- A peer's turn ---- */

static bool has_business(const struct wf_peer *peer)
{
    return !wf_list_is_empty(&peer->pending) || !wf_list_is_empty(&peer->unfinished) ||
           !wf_list_is_empty(&peer->transfers);
}

static void suspect(struct wf_peer *peer)
{
    if (!peer->has_card && peer->vigil.silent_rounds > patrol.patience && wf_patrol_job_is_whole())
        wf_peer_lose_because(peer, "cannot be reached: the launcher gets no address from its host");
    if (!peer->has_card || peer->watched) return;
    wf_peer_watch(peer);
    /* A connection that is reset drops what it holds without a word. The next packet shows the gap. */
    if (peer->out == WF_OPEN) wf_link_send_control(peer, (struct wf_frame){.kind = WF_FRAME_CREDIT}, NULL);
}

static void visit(struct wf_peer *peer, void *unused WF_UNUSED)
{
    struct wf_vigil *vigil = &peer->vigil;
    if (peer == wf_peers.self || peer->loss || wf_peer_is_foreign(peer)) return;
    if (peer->fabric && peer->fabric->provider->one_host) return;
    bool awaited = vigil->awaited || has_business(peer), spoke = peer->packets_received != vigil->packets_seen;
    vigil->awaited = false;
    if (spoke) vigil->spoke_in = patrol.round;
    vigil->packets_seen = peer->packets_received;
    vigil->silent_rounds = !awaited ? 0 : spoke ? 1 : vigil->silent_rounds + 1;
    vigil->calm_rounds = vigil->silent_rounds >= SILENT_ROUNDS ? 0 : WF_MIN(vigil->calm_rounds, patrol.patience) + 1;
    if (awaited) (void)wf_peer_ask_card(peer);
    if (!vigil->calm_rounds) suspect(peer);
    if (vigil->calm_rounds > patrol.patience && wf_call_is_connected(peer->way.sentinel)) wf_way_unwatch(peer);
}

/* A firewall may block only some of a host's ports. And a verdict of its own, if that is near, says more. */
static bool deserves_own_verdict(const struct wf_peer *peer)
{
    const struct wf_vigil *vigil = &peer->vigil;
    return wf_call_is_connected(peer->way.sentinel) || vigil->silent_rounds + SILENT_ROUNDS >= patrol.patience ||
           (vigil->spoke_in && (int)(patrol.round - vigil->spoke_in) < patrol.patience / 2);
}

void wf_patrol_condemn_host(const struct wf_peer *lost)
{
    char reason[WF_ERROR_TEXT_SIZE];
    if (!patrol.spans_hosts || !patrol.hosts || !is_remote_rank(lost->process)) return;
    snprintf(reason, sizeof reason, "is on a host that does not answer: %s", lost->loss);
    for (int rank = 0; rank < wf_engine.job.size; rank++) {
        if (patrol.hosts[rank] != patrol.hosts[lost->process.rank]) continue;
        struct wf_peer *peer = wf_peer_of(wf_engine.world, rank);
        if (!peer || peer->loss || deserves_own_verdict(peer)) continue;
        wf_peer_lose_because(peer, reason);
        peer->died = true;
    }
}

/* ---- The launcher's fence ---- */

/* It would wait for a lost host for many minutes. But the launcher may have a network of its own, and a rank that has
 * ended may only have passed the fence sooner. */
static void guard_fence(void)
{
    const struct wf_peer *cut_off = wf_peers_last_cut_off(), *ended = NULL;
    await(wf_engine.world, WF_ANY_SOURCE);
    WF_LIST_EACH (node, &wf_peers.buried) {
        const struct wf_peer *peer = WF_CONTAINER(node, struct wf_peer, lost);
        if (is_remote_rank(peer->process)) ended = peer;
    }
    if (++patrol.fence_rounds > GRACE_ROUNDS && cut_off) wf_launcher_break_fence(cut_off->loss);
    if (ended && ++patrol.hopeless_rounds >= patrol.patience) wf_launcher_break_fence(ended->loss);
}

/* ---- Rounds ---- */

static void make_round(struct wf_alarm *alarm)
{
    if (patrol.spans_hosts) await_senders();
    if (patrol.spans_hosts && wf_launcher.fencing && wf_launcher.fences_passed)
        guard_fence();
    else
        patrol.fence_rounds = patrol.hopeless_rounds = 0;
    wf_peers_each(visit, NULL);
    patrol.round++;
    if (patrol.probed) {
        patrol.probed = false;
        wf_progress_notify(); /* Probes that sleep look again, and so renew their notes. */
    }
    wf_alarm_set(alarm, wf_now() + patrol.period, make_round);
}

wf_status wf_patrol_start(void)
{
    const struct wf_job *job = &wf_engine.job;
    bool spans_hosts = wf_job_spans_hosts();
    wf_status status = WF_OK;
    if (job->size == 1 || (!spans_hosts && wf_own_card.local)) return WF_OK;
    if (spans_hosts) {
        const int *hosts;
        wf_baton_give();
        status = wf_job_hosts(job->size, &hosts);
        wf_baton_take();
        patrol.hosts = hosts;
    }
    patrol.spans_hosts = spans_hosts;
    patrol.period = WF_MIN(wf_settings.timeout_s * WF_SECOND / 10, WF_SECOND);
    patrol.patience = (int)(wf_settings.timeout_s * WF_SECOND / patrol.period);
    patrol.round++;
    /* Ranks that start together should not all call at the same moment. */
    wf_alarm_set(&patrol.alarm, wf_now() + patrol.period / 2 + (int64_t)(wf_random() % (uint64_t)patrol.period) / 2,
                 make_round);
    return status;
}

void wf_patrol_stop(void)
{
    wf_alarm_clear(&patrol.alarm);
    patrol.spans_hosts = false;
}
