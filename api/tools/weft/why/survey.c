#include "api/tools/weft/why/survey.h"

#include <inttypes.h>
#include <string.h>

#define BETWEEN_SNAPSHOTS (200 * WF_MS)
#define TO_CONFIRM_A_STALL (2 * WF_SECOND) /* Several of TCP's retransmissions. */

/* ---- Reading snapshots ---- */

#define ENDS(text) (memchr(text, 0, sizeof(text)) != NULL)

static bool split(const struct wf_reply *reply, const void *parts[WF_SNAPSHOT_PARTS])
{
    const struct wf_snapshot_head *head = (const void *)reply->body;
    if (reply->bytes < sizeof *head) return false;
    size_t at = sizeof *head;
    for (int i = 0; i < WF_SNAPSHOT_PARTS; i++) {
        if (head->counts[i] > (reply->bytes - at) / wf_fact_sizes[i]) return false;
        parts[i] = reply->body + at;
        at += head->counts[i] * wf_fact_sizes[i];
    }
    return at == reply->bytes && ENDS(head->loss);
}

static bool is_sound(const struct view *view, int size)
{
    bool sound = true;
    EACH (wait, view->waits)
        sound &= ENDS(wait->call) && wait->kind <= WF_WAIT_NOBODY && wait->since >= 0 &&
                 wait->since <= view->head->now && (uint64_t)wait->first_need + wait->need_count <= view->needs.count;
    EACH (need, view->needs) sound &= ENDS(need->call) && need->peer >= WF_PEER_FOREIGN && need->peer < size;
    EACH (link, view->links) sound &= link->peer >= 0 && link->peer < size;
    EACH (comm, view->comms)
        sound &=
            ENDS(comm->name) && (uint64_t)comm->first_run + comm->remote_runs + comm->local_runs <= view->runs.count;
    return sound;
}

static struct view read_view(struct wf_reply *reply, int size)
{
    const void *parts[WF_SNAPSHOT_PARTS];
    if (reply->kind == WF_REPLY_ANSWERED && split(reply, parts)) {
        const struct wf_snapshot_head *head = (const void *)reply->body;
        const uint64_t *counts = head->counts;
        struct view view = {reply,
                            head,
                            {parts[WF_WAITS], counts[WF_WAITS]},
                            {parts[WF_NEEDS], counts[WF_NEEDS]},
                            {parts[WF_LINKS], counts[WF_LINKS]},
                            {parts[WF_HELD], counts[WF_HELD]},
                            {parts[WF_COMMS], counts[WF_COMMS]},
                            {parts[WF_RUNS], counts[WF_RUNS]}};
        if (is_sound(&view, size)) return view;
    }
    if (reply->kind == WF_REPLY_ANSWERED) reply->kind = WF_REPLY_SILENT;
    return (struct view){.reply = reply};
}

/* ---- Taking them ---- */

typedef LIST(uint64_t) context_list;

static struct view *take_views(const struct wf_seen_job *job, context_list contexts, int64_t patience)
{
    struct wf_query query = {
        .topic = WF_TOPIC_WAITS, .body = contexts.at, .bytes = contexts.count * sizeof *contexts.at};
    struct wf_reply *replies = job_ask(job, query, patience);
    struct view *views = scratch((size_t)job->size, sizeof *views);
    for (int rank = 0; rank < job->size; rank++) views[rank] = read_view(&replies[rank], job->size);
    return views;
}

static void free_views(struct view *views, int size)
{
    wf_replies_free((struct wf_reply *)views->reply, size);
}

static int compare_contexts(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* So that the ranks which are not in them say whether they have been. */
static context_list collectives_under_way(const struct view *views, int size)
{
    context_list all = {0}, distinct = {0};
    for (const struct view *view = views; view < views + size; view++)
        EACH (need, view->needs)
            if (is_of_collective(need) && (need == view->needs.at || need[-1].context != need->context))
                APPEND(all, need->context);
    SORT(all, compare_contexts);
    EACH (context, all)
        if (context == all.at || context[-1] != *context) APPEND(distinct, *context);
    return distinct;
}

static bool any_link_is_stalled(const struct survey *survey)
{
    for (int rank = 0; rank < survey->size; rank++)
        EACH (link, survey->after[rank].links)
            if (link_is_stalled(survey, rank, link->peer)) return true;
    return false;
}

static bool any_is_silent(const struct view *views, int size)
{
    for (const struct view *view = views; view < views + size; view++)
        if (!view->head && view->reply->kind != WF_REPLY_ABSENT) return true;
    return false;
}

struct survey survey_take(const struct wf_seen_job *job, int64_t patience)
{
    struct survey survey = {job->id, job->size, take_views(job, (context_list){0}, patience), NULL};
    context_list contexts = collectives_under_way(survey.before, job->size);
    if (any_is_silent(survey.before, job->size)) patience /= 2;
    sleep_for(BETWEEN_SNAPSHOTS);
    survey.after = take_views(job, contexts, patience);
    if (!any_link_is_stalled(&survey)) return survey;
    free_views(survey.after, job->size);
    sleep_for(TO_CONFIRM_A_STALL);
    survey.after = take_views(job, contexts, patience);
    return survey;
}

void survey_free(struct survey *survey)
{
    free_views(survey->before, survey->size);
    free_views(survey->after, survey->size);
}

/* ---- Comparing them ---- */

bool wait_has_lasted(const struct survey *survey, int rank, const struct wf_wait_fact *wait)
{
    EACH (earlier, survey->before[rank].waits)
        if (earlier->since == wait->since && earlier->kind == wait->kind) return wait->kind != WF_WAIT_NOBODY;
    return false;
}

static int compare_with_link(const void *peer, const void *link)
{
    return ORDER(*(const int *)peer, ((const struct wf_link_fact *)link)->peer);
}

static struct wf_link_fact link_to(const struct view *view, int peer)
{
    const struct wf_link_fact *link =
        bsearch(&peer, view->links.at, view->links.count, sizeof *view->links.at, compare_with_link);
    return link ? *link : (struct wf_link_fact){.peer = peer};
}

/* One rank's end of a link, if it has not changed. */
static bool steady_end(const struct survey *survey, int rank, int peer, struct wf_link_fact *end)
{
    const struct view *before = &survey->before[rank], *after = &survey->after[rank];
    if (!before->head || !after->head || before->head->paused || after->head->paused) return false;
    struct wf_link_fact earlier = link_to(before, peer);
    *end = link_to(after, peer);
    return memcmp(&earlier, end, sizeof *end) == 0;
}

static bool all_has_arrived(const struct wf_link_fact *sender, const struct wf_link_fact *receiver)
{
    return sender->out_open == receiver->in_open &&
           (!sender->out_open || sender->packets_sent == receiver->packets_received);
}

bool link_is_quiet(const struct survey *survey, int a, int b)
{
    struct wf_link_fact at_a, at_b;
    return steady_end(survey, a, b, &at_a) && steady_end(survey, b, a, &at_b) && !at_a.busy && !at_b.busy &&
           all_has_arrived(&at_a, &at_b) && all_has_arrived(&at_b, &at_a);
}

bool link_is_stalled(const struct survey *survey, int from, int to)
{
    const struct view *before = &survey->before[to], *after = &survey->after[to], *sender = &survey->before[from];
    if (!before->head || !after->head || !sender->head || !survey->after[from].head || sender->head->paused ||
        after->head->paused || strcmp(sender->reply->host, after->reply->host) == 0)
        return false;
    struct wf_link_fact sent = link_to(sender, to), first = link_to(before, from), last = link_to(after, from);
    if (!last.in_open) return sent.busy ? link_to(&survey->after[from], to).busy : sent.out_open && !first.in_open;
    return first.in_open && first.packets_received == last.packets_received &&
           (int32_t)(sent.packets_sent - last.packets_received) > 0;
}

/* ---- Communicators ---- */

const struct wf_comm_fact *view_comm(const struct view *view, uint64_t context)
{
    EACH (comm, view->comms)
        if (comm->context == (context & ~WF_CONTEXT_COLLECTIVE)) return comm;
    return NULL;
}

const char *comm_name(const struct view *view, uint64_t context)
{
    const struct wf_comm_fact *comm = view_comm(view, context);
    if (comm && *comm->name) return comm->name;
    return phrase("communicator %06" PRIx64, context >> 40);
}

bool add_members(const struct survey *survey, const struct view *view, const struct wf_comm_fact *comm,
                 size_t run_count, rank_list *members)
{
    bool all_ours = run_count > 0;
    for (const struct wf_run *run = view->runs.at + comm->first_run; run_count--; run++) {
        all_ours &= run->job == survey->job && run->count <= survey->size;
        for (int i = 0; run->job == survey->job && i < WF_MIN(run->count, survey->size); i++) {
            int64_t rank = run->first + (int64_t)i * run->stride;
            if (rank >= 0 && rank < survey->size) APPEND(*members, (int)rank);
        }
    }
    return all_ours;
}
