#include "engine/inspect/snapshot.h"

#include <stdio.h>
#include <stdlib.h>

#include "engine/inspect/control.h"
#include "engine/inspect/waits.h"
#include "engine/pause.h"
#include "engine/progress_thread.h"
#include "engine/receive.h"
#include "providers-glue/threads.h"

#define POLLING_IS_OVER WF_SECOND

enum { MOST_NEEDS = 4096, MOST_HELD = 4096, MOST_RUNS = 1024 }; /* Of a wait, a rank and a communicator. */

struct snapshot {
    struct wf_snapshot_head head;
    struct part {
        char *facts;
        size_t room;
    } parts[WF_SNAPSHOT_PARTS];
    struct wf_map contexts, senders; /* Sets: the communicators to describe, and whose messages have been listed. */
    bool out_of_memory;
};

struct wf_needs {
    struct snapshot *snapshot;
    struct wf_wait_fact wait;
    const char *collective;
};

static void add_fact(struct snapshot *snapshot, enum wf_snapshot_part kind, const void *fact)
{
    struct part *part = &snapshot->parts[kind];
    uint64_t *count = &snapshot->head.counts[kind];
    if (*count == part->room) {
        char *facts = reallocarray(part->facts, 2 * part->room + 8, wf_fact_sizes[kind]);
        snapshot->out_of_memory |= !facts;
        if (!facts) return;
        *part = (struct part){facts, 2 * part->room + 8};
    }
    memcpy(part->facts + (*count)++ * wf_fact_sizes[kind], fact, wf_fact_sizes[kind]);
}

/* Returns whether it is new. */
static bool add_to_set(struct snapshot *snapshot, struct wf_map *set, struct wf_key key)
{
    if (wf_map_find(set, key)) return false;
    struct wf_map_slot *slot = wf_map_claim(set, key);
    if (slot) slot->value = snapshot;
    snapshot->out_of_memory |= !slot;
    return true;
}

static void mention(struct snapshot *snapshot, uint64_t context)
{
    add_to_set(snapshot, &snapshot->contexts, (struct wf_key){context & ~WF_CONTEXT_COLLECTIVE, 0});
}

static int rank_in_job(struct wf_process process)
{
    return process.job == wf_this_process.job ? process.rank : WF_PEER_FOREIGN;
}

/* ---- Needs ---- */

static void add_need(struct wf_needs *needs, struct wf_need_fact need)
{
    if (needs->wait.need_count == MOST_NEEDS) {
        needs->wait.left_out++;
        return;
    }
    if (needs->collective) snprintf(need.call, sizeof need.call, "%s", needs->collective);
    if (need.kind != WF_NEED_UNKNOWN) mention(needs->snapshot, need.context);
    add_fact(needs->snapshot, WF_NEEDS, &need);
    needs->wait.need_count++;
}

static void need_message(struct wf_needs *needs, const struct wf_comm *comm, struct wf_envelope envelope, bool matched)
{
    int peer =
        envelope.source == WF_ANY_SOURCE ? WF_PEER_ANY : rank_in_job(wf_group_member(comm->remote, envelope.source));
    add_need(needs, (struct wf_need_fact){envelope.context, peer, envelope.tag, WF_NEED_MESSAGE, matched, ""});
}

void wf_needs_message(struct wf_needs *needs, const struct wf_comm *comm, int source, int tag)
{
    need_message(needs, comm, (struct wf_envelope){comm->context, source, tag}, false);
}

void wf_needs_own_receive(struct wf_needs *needs, const struct wf_envelope *envelope)
{
    add_need(needs,
             (struct wf_need_fact){envelope->context, wf_this_process.rank, envelope->tag, WF_NEED_RECEIVE, false, ""});
}

static bool is_matched(const struct wf_request *receive)
{
    return wf_list_is_empty(&receive->receive.posted.entry.order);
}

void wf_receive_describe(const struct wf_request *request, struct wf_needs *needs)
{
    if (request->state) /* It was a claim, and has no envelope of its own. */
        add_need(needs, (struct wf_need_fact){.kind = WF_NEED_UNKNOWN});
    else
        need_message(needs, request->comm, request->receive.posted.entry.envelope, is_matched(request));
}

void wf_send_describe(const struct wf_request *request, struct wf_needs *needs)
{
    const struct wf_send_state *send = &request->send;
    bool moving = !send->awaits_answer || send->bulk_count || !wf_list_is_empty(&send->queued) ||
                  !wf_list_is_empty(&send->streaming);
    add_need(needs, (struct wf_need_fact){send->envelope.context, rank_in_job(send->peer->process), send->envelope.tag,
                                          WF_NEED_RECEIVE, moving, ""});
}

void wf_needs_request(struct wf_needs *needs, const struct wf_request *request)
{
    if (!request || request->done) return;
    const char *collective = needs->collective;
    uint64_t before = needs->wait.need_count + needs->wait.left_out;
    if (request->ops && request->ops->describe) request->ops->describe(request, needs);
    if (needs->wait.need_count + needs->wait.left_out == before)
        add_need(needs, (struct wf_need_fact){.kind = WF_NEED_UNKNOWN});
    needs->collective = collective;
}

void wf_needs_name(struct wf_needs *needs, const char *call)
{
    needs->collective = call;
}

void wf_needs_any_one(struct wf_needs *needs)
{
    needs->wait.kind = WF_WAIT_ANY;
}

/* ---- Waits ---- */

static struct wf_needs begin_wait(struct snapshot *snapshot, enum wf_wait_kind kind, const char *call, int64_t since)
{
    struct wf_needs needs = {
        .snapshot = snapshot,
        .wait = {.since = since, .kind = kind, .first_need = (uint32_t)snapshot->head.counts[WF_NEEDS]}};
    snprintf(needs.wait.call, sizeof needs.wait.call, "%s", call ? call : "a call");
    return needs;
}

static void add_slow_wait(struct snapshot *snapshot, const struct wf_slow_wait *wait)
{
    struct wf_needs needs = begin_wait(snapshot, wait->holds ? WF_WAIT_ALL : WF_WAIT_MEETING, wait->call, wait->since);
    /* It may be over, though its thread has not run since. */
    if (wait->holds)
        needs.wait.open_ended = wait->holds(wait->argument) || !wf_describe_wait(wait, &needs) || wait->timed;
    add_fact(snapshot, WF_WAITS, &needs.wait);
}

static void add_slow_waits(struct snapshot *snapshot)
{
    const struct wf_slow_wait *meeting = NULL;
    WF_LIST_EACH (node, &wf_waits.slow) {
        const struct wf_slow_wait *wait = WF_CONTAINER(node, struct wf_slow_wait, node);
        if (meeting && meeting->thread == wait->thread) continue; /* That is how the meeting waits. */
        if (!wait->holds) meeting = wait;
        add_slow_wait(snapshot, wait);
    }
}

/* Sends and receives, of the kind that goes on without the program or of any. */
static void add_pending(struct wf_needs *needs, bool unattended_collectives)
{
    for (uint32_t i = 0; i < wf_requests.count; i++) {
        const struct wf_request *request = wf_request_at(i);
        if (!request->ops || request->done) continue;
        bool receives = request->ops->describe == wf_receive_describe;
        if (!receives && request->ops->describe != wf_send_describe) continue;
        needs->snapshot->head.busy |= receives && is_matched(request);
        if (!unattended_collectives || (request->flags & (WF_COLLECTIVE | WF_ATTENDED)) == WF_COLLECTIVE)
            wf_needs_request(needs, request);
    }
    add_fact(needs->snapshot, WF_WAITS, &needs->wait);
}

static void add_waits(struct snapshot *snapshot)
{
    const struct wf_polling *polling = &wf_waits.polling;
    add_slow_waits(snapshot);
    if (wf_list_is_empty(&wf_waits.slow) && polling->since && polling->completions == wf_requests.completions &&
        snapshot->head.now - polling->latest < POLLING_IS_OVER) {
        struct wf_needs needs = begin_wait(snapshot, WF_WAIT_POLLING, polling->call, polling->since);
        add_pending(&needs, false);
    }
    struct wf_needs needs = begin_wait(snapshot, WF_WAIT_NOBODY, "", 0);
    add_pending(&needs, true);
    snapshot->head.pending_left_out = needs.wait.left_out > 0;
}

static bool thread_waits_here(int thread)
{
    WF_LIST_EACH (node, &wf_waits.slow)
        if (WF_CONTAINER(node, struct wf_slow_wait, node)->thread == thread) return true;
    return false;
}

/* ---- Links, messages and communicators ---- */

static void add_link(struct wf_peer *peer, void *argument)
{
    struct snapshot *snapshot = argument;
    if (peer->loss && !*snapshot->head.loss && !wf_peer_is_foreign(peer))
        snprintf(snapshot->head.loss, sizeof snapshot->head.loss, "%s", peer->loss);
    if (wf_peer_is_foreign(peer)) return;
    struct wf_link_fact link = {.peer = peer->process.rank,
                                .out_open = peer->out != WF_CLOSED,
                                .in_open = peer->in != WF_CLOSED,
                                .busy = !wf_list_is_empty(&peer->pending) || !wf_list_is_empty(&peer->inflows) ||
                                        peer->pushing || peer->loss,
                                .packets_sent = peer->packets_sent,
                                .packets_received = peer->packets_received,
                                .unmatched = peer->messages};
    add_fact(snapshot, WF_LINKS, &link);
}

static int compare_links(const void *a, const void *b)
{
    return ((const struct wf_link_fact *)a)->peer - ((const struct wf_link_fact *)b)->peer;
}

static void add_links(struct snapshot *snapshot)
{
    wf_peers_each(add_link, snapshot);
    if (snapshot->head.counts[WF_LINKS])
        qsort(snapshot->parts[WF_LINKS].facts, snapshot->head.counts[WF_LINKS], wf_fact_sizes[WF_LINKS], compare_links);
}

static void add_held(struct snapshot *snapshot)
{
    WF_LIST_EACH (node, wf_unmatched_messages()) {
        const struct wf_message *message = WF_CONTAINER(node, struct wf_message, match.entry.order);
        const struct wf_envelope *envelope = &message->match.entry.envelope;
        struct wf_held_fact held = {envelope->context, rank_in_job(message->peer->process), envelope->tag};
        if (snapshot->head.counts[WF_HELD] == MOST_HELD) return;
        if (held.context & WF_CONTEXT_COLLECTIVE ||
            !add_to_set(snapshot, &snapshot->senders, (struct wf_key){held.context, (uint64_t)held.peer}))
            continue;
        mention(snapshot, held.context);
        add_fact(snapshot, WF_HELD, &held);
    }
}

static uint32_t add_runs(struct snapshot *snapshot, const struct wf_group *group)
{
    for (int i = 0; i < group->run_count; i++) add_fact(snapshot, WF_RUNS, &group->runs[i]);
    return (uint32_t)group->run_count;
}

static void add_comm(struct snapshot *snapshot, const struct wf_comm *comm)
{
    struct wf_comm_fact fact = {.context = comm->context,
                                .collectives = comm->collectives,
                                .size = (uint32_t)comm->local->size,
                                .first_run = (uint32_t)snapshot->head.counts[WF_RUNS]};
    if (comm->name && *comm->name) snprintf(fact.name, sizeof fact.name, "%s", *comm->name);
    if (comm->remote->run_count <= MOST_RUNS && comm->local->run_count <= MOST_RUNS) {
        fact.remote_runs = add_runs(snapshot, comm->remote);
        if (wf_comm_is_inter(comm)) fact.local_runs = add_runs(snapshot, comm->local);
    }
    add_fact(snapshot, WF_COMMS, &fact);
}

static void add_comms(struct snapshot *snapshot, const uint64_t *asked, size_t count)
{
    for (size_t i = 0; i < count; i++) mention(snapshot, asked[i]);
    WF_LIST_EACH (node, &wf_comms) {
        const struct wf_comm *comm = WF_CONTAINER(node, struct wf_comm, node);
        if (wf_map_find(&snapshot->contexts, (struct wf_key){comm->context, 0})) add_comm(snapshot, comm);
    }
}

/* ---- The answer ---- */

static void take(struct snapshot *snapshot, const struct wf_question *question)
{
    struct wf_snapshot_head *head = &snapshot->head;
    head->now = wf_now();
    head->completions = wf_requests.completions;
    head->meetings = wf_waits.meetings;
    head->paused = wf_pause_state() != WF_RUNNING;
    head->busy = !wf_list_is_empty(&wf_progress.errands);
    if (wf_waits.threaded && !wf_list_is_empty(&wf_waits.slow))
        head->awake_threads = wf_threads_awake(thread_waits_here, &head->thread_switches);
    add_waits(snapshot);
    add_links(snapshot);
    add_held(snapshot);
    add_comms(snapshot, question->body, question->bytes / sizeof(uint64_t));
}

static char *join_parts(const struct snapshot *snapshot, size_t *bytes)
{
    const uint64_t *counts = snapshot->head.counts;
    *bytes = sizeof snapshot->head;
    for (int i = 0; i < WF_SNAPSHOT_PARTS; i++) *bytes += counts[i] * wf_fact_sizes[i];
    char *whole = malloc(*bytes);
    if (!whole) return NULL;
    char *end = mempcpy(whole, &snapshot->head, sizeof snapshot->head);
    for (int i = 0; i < WF_SNAPSHOT_PARTS; i++)
        if (counts[i]) end = mempcpy(end, snapshot->parts[i].facts, counts[i] * wf_fact_sizes[i]);
    return whole;
}

void wf_snapshot_answer(struct wf_question *question)
{
    struct snapshot snapshot = {0};
    size_t bytes;
    wf_progress_catch_up(); /* The asker counts on this: nothing that was written before the question lies unread. */
    take(&snapshot, question);
    char *whole = snapshot.out_of_memory ? NULL : join_parts(&snapshot, &bytes);
    if (whole) {
        wf_question_answer(question, whole, bytes);
    } else {
        (void)wf_no_memory();
        wf_question_refuse(question);
    }
    free(whole);
    for (int i = 0; i < WF_SNAPSHOT_PARTS; i++) free(snapshot.parts[i].facts);
    wf_map_clear(&snapshot.contexts);
    wf_map_clear(&snapshot.senders);
}
