#include "api/tools/weft/why/verdict.h"

#include <string.h>

#include "api/tools/weft/why/deadlock.h"
#include "engine/match.h"

enum { LONGEST_CYCLE_IN_FULL = 8 };

/* Its text is worded for one rank. */
static const char *each_of(const struct fold *fold)
{
    return phrase("%s%s %s", fold->ranks.count > 1 ? "each of " : "", ranks_text(fold->ranks), fold->remarks->text);
}

/* ---- Ranks and hosts that are not heard from ---- */

/* A host is down only if none of its ranks could be reached, either time. */
static bool host_is_down(const struct survey *survey, const struct fold *host)
{
    EACH (rank, host->ranks)
        if (survey->before[*rank].reply->kind != WF_REPLY_UNREACHABLE ||
            survey->after[*rank].reply->kind != WF_REPLY_UNREACHABLE)
            return false;
    return true;
}

static void judge_silence(const struct survey *survey, verdict_list *verdicts)
{
    remark_list hosts = {0}, excuses = {0};
    for (int rank = 0; rank < survey->size; rank++)
        APPEND(hosts, (struct remark){rank, survey->after[rank].reply->host, NULL});
    fold_list by_host = fold_remarks(hosts);
    EACH (host, by_host) {
        if (host_is_down(survey, host)) {
            const char *text = phrase("the link to host %s is down (%s)", host->remarks->text,
                                      survey->after[host->remarks->rank].reply->body);
            APPEND(*verdicts, (struct verdict){"link_down", text, host->ranks});
            continue;
        }
        EACH (rank, host->ranks)
            if (!survey->after[*rank].head)
                APPEND(excuses, (struct remark){*rank, excuse_text(survey->after[*rank].reply), NULL});
    }
    fold_list folds = fold_remarks(excuses);
    EACH (fold, folds) APPEND(*verdicts, (struct verdict){"no_answer", each_of(fold), fold->ranks});
}

static void judge_links(const struct survey *survey, verdict_list *verdicts)
{
    remark_list stalls = {0}, losses = {0};
    for (int rank = 0; rank < survey->size; rank++) {
        const struct view *view = &survey->after[rank];
        if (view->head && *view->head->loss) APPEND(losses, (struct remark){rank, view->head->loss, NULL});
        EACH (link, view->links) {
            if (!link_is_stalled(survey, rank, link->peer)) continue;
            const char *text = phrase("the link to host %s is down: it answers questions, but messages from host %s do "
                                      "not arrive there",
                                      survey->after[link->peer].reply->host, view->reply->host);
            APPEND(stalls, (struct remark){link->peer, text, NULL});
        }
    }
    fold_list folds = fold_remarks(stalls);
    EACH (fold, folds) APPEND(*verdicts, (struct verdict){"link_down", fold->remarks->text, fold->ranks});
    folds = fold_remarks(losses);
    EACH (fold, folds) {
        const char *text = phrase("%s lost a peer: %s", ranks_that(fold->ranks, "has", "have"), fold->remarks->text);
        APPEND(*verdicts, (struct verdict){"peer_lost", text, fold->ranks});
    }
}

static void judge_pause(const struct survey *survey, verdict_list *verdicts)
{
    rank_list paused = {0};
    for (int rank = 0; rank < survey->size; rank++)
        if (survey->after[rank].head && survey->after[rank].head->paused) APPEND(paused, rank);
    if (paused.count)
        APPEND(*verdicts, (struct verdict){"paused", "the job is paused; 'weft resume' carries on", paused});
}

/* ---- Cycles ---- */

/* From its lowest rank on. */
static rank_list cycle_through(const int *blockers, int member)
{
    int lowest = member;
    for (int rank = blockers[member]; rank != member; rank = blockers[rank]) lowest = WF_MIN(lowest, rank);
    rank_list cycle = {0};
    for (int rank = lowest; !cycle.count || rank != lowest; rank = blockers[rank]) APPEND(cycle, rank);
    return cycle;
}

static const char *cycle_text(rank_list cycle)
{
    bool long_one = cycle.count > LONGEST_CYCLE_IN_FULL;
    const char *text = "";
    for (size_t i = 0; i < (long_one ? 3 : cycle.count); i++) text = phrase("%srank %d → ", text, cycle.at[i]);
    if (!long_one) return phrase("%srank %d", text, cycle.at[0]);
    return phrase("%s… → rank %d → rank %d (%zu ranks)", text, cycle.at[cycle.count - 1], cycle.at[0], cycle.count);
}

/* Returns the ranks that are stuck without being on a cycle. */
static rank_list add_cycles(int size, const int *blockers, const char *kind, const char *preface,
                            verdict_list *verdicts)
{
    enum { ON_A_CYCLE = -1 };
    int *reached_from = scratch((size_t)size, sizeof *reached_from); /* 1 more than where that walk began. */
    rank_list others = {0};
    for (int start = 0; start < size; start++) {
        if (blockers[start] == NOT_STUCK) continue;
        int rank = start;
        for (; !reached_from[rank]; rank = blockers[rank]) reached_from[rank] = start + 1;
        if (reached_from[rank] == start + 1) {
            rank_list cycle = cycle_through(blockers, rank);
            EACH (member, cycle) reached_from[*member] = ON_A_CYCLE;
            APPEND(*verdicts, (struct verdict){kind, phrase("%s: %s", preface, cycle_text(cycle)), cycle});
        }
        if (reached_from[start] != ON_A_CYCLE) APPEND(others, start);
    }
    return others;
}

static void judge_cycles(const struct survey *survey, verdict_list *verdicts)
{
    size_t before = verdicts->count;
    rank_list others = add_cycles(survey->size, find_blockers(survey, false), "deadlock", "deadlock", verdicts);
    if (others.count)
        APPEND(*verdicts, (struct verdict){"stuck", phrase("%s cannot go on either", ranks_text(others)), others});
    if (verdicts->count > before) return;

    const int *blockers = find_blockers(survey, true);
    rank_list threaded = {0};
    for (int rank = 0; rank < survey->size; rank++)
        if (blockers[rank] != NOT_STUCK && has_free_threads(survey, rank)) APPEND(threaded, rank);
    const char *preface = phrase("ranks wait for each other, unless another thread of %s acts", ranks_text(threaded));
    add_cycles(survey->size, blockers, "cycle_with_threads", preface, verdicts);
}

/* ---- Messages that nearly match ---- */

struct near_miss {
    const char *wanted, *held;
};

static bool is_near_miss(const struct view *view, const struct wf_need_fact *need, const struct wf_held_fact *held,
                         struct near_miss *miss)
{
    bool same_tag = need->tag == held->tag || need->tag == WF_ANY_TAG, same_comm = need->context == held->context;
    if ((need->peer != WF_PEER_ANY && need->peer != held->peer) || same_tag == same_comm) return false;
    miss->wanted = need->tag == WF_ANY_TAG ? "any tag" : phrase("tag %d", need->tag);
    miss->held = phrase("from %s with tag %d",
                        held->peer == WF_PEER_FOREIGN ? "another job"
                        : need->peer == WF_PEER_ANY   ? phrase("rank %d", held->peer)
                                                      : "that sender",
                        held->tag);
    if (same_comm) return true;
    miss->wanted = phrase("%s on %s", miss->wanted, comm_name(view, need->context));
    miss->held = phrase("%s on %s", miss->held, comm_name(view, held->context));
    return true;
}

static bool find_near_miss(const struct view *view, const struct wf_wait_fact *wait, struct near_miss *miss)
{
    EACH_NEED (need, view, wait)
        if (need->kind == WF_NEED_MESSAGE && !need->moving && !is_of_collective(need))
            EACH (held, view->held)
                if (is_near_miss(view, need, held, miss)) return true;
    return false;
}

static void judge_near_misses(const struct survey *survey, verdict_list *verdicts)
{
    remark_list misses = {0};
    for (int rank = 0; rank < survey->size; rank++) {
        EACH (wait, survey->after[rank].waits) {
            struct near_miss miss;
            if (!wait_has_lasted(survey, rank, wait) || !find_near_miss(&survey->after[rank], wait, &miss)) continue;
            const char *text = phrase("waits for %s, but holds an unmatched message %s", miss.wanted, miss.held);
            APPEND(misses, (struct remark){rank, text, NULL});
        }
    }
    fold_list folds = fold_remarks(misses);
    EACH (fold, folds) APPEND(*verdicts, (struct verdict){"unmatched", each_of(fold), fold->ranks});
}

/* ---- If nothing is wrong ---- */

static bool is_blocked(const struct view *view)
{
    EACH (wait, view->waits)
        if (wait_blocks(wait)) return true;
    return false;
}

struct waiters {
    rank_list all, for_other_job;
    rank_list awaited; /* Ranks that are waited for, and are not waiting themselves. */
    uint32_t meetings; /* The most that one has entered who waits in one. */
};

static void add_waiter(const struct survey *survey, int rank, const struct wf_wait_fact *wait, struct waiters *waiters)
{
    const struct view *views = survey->after;
    APPEND(waiters->all, rank);
    if (wait->kind == WF_WAIT_MEETING) waiters->meetings = WF_MAX(waiters->meetings, views[rank].head->meetings);
    EACH_NEED (need, &views[rank], wait) {
        if (need->kind == WF_NEED_UNKNOWN || need->moving) continue;
        if (need->peer == WF_PEER_FOREIGN) APPEND(waiters->for_other_job, rank);
        if (need->peer >= 0 && !is_blocked(&views[need->peer])) APPEND(waiters->awaited, need->peer);
    }
}

static struct waiters find_waiters(const struct survey *survey)
{
    const struct view *views = survey->after;
    struct waiters waiters = {0};
    for (int rank = 0; rank < survey->size; rank++)
        EACH (wait, views[rank].waits)
            if (wait_has_lasted(survey, rank, wait)) add_waiter(survey, rank, wait, &waiters);
    for (int rank = 0; rank < survey->size; rank++)
        if (views[rank].head && views[rank].head->meetings < waiters.meetings && !is_blocked(&views[rank]))
            APPEND(waiters.awaited, rank);
    ranks_tidy(&waiters.all);
    ranks_tidy(&waiters.for_other_job);
    ranks_tidy(&waiters.awaited);
    return waiters;
}

static struct verdict describe_healthy_job(const struct survey *survey)
{
    struct waiters waiters = find_waiters(survey);
    if (waiters.for_other_job.count)
        return (struct verdict){"waiting",
                                phrase("%s for another job", ranks_that(waiters.for_other_job, "waits", "wait")),
                                waiters.for_other_job};
    if (waiters.awaited.count)
        return (struct verdict){"slow",
                                phrase("the job is waiting for %s, which %s not blocked in any call",
                                       ranks_text(waiters.awaited), waiters.awaited.count == 1 ? "is" : "are"),
                                waiters.awaited};
    if (waiters.all.count)
        return (struct verdict){
            "waiting", phrase("%s for something that may still come", ranks_that(waiters.all, "waits", "wait")),
            waiters.all};
    return (struct verdict){"running", "the job is running: no rank has been waiting for long", {0}};
}

verdict_list judge(const struct survey *survey)
{
    verdict_list verdicts = {0};
    judge_cycles(survey, &verdicts);
    judge_pause(survey, &verdicts);
    judge_silence(survey, &verdicts);
    judge_links(survey, &verdicts);
    judge_near_misses(survey, &verdicts);
    judge_collectives(survey, &verdicts);
    if (!verdicts.count) APPEND(verdicts, describe_healthy_job(survey));
    return verdicts;
}
