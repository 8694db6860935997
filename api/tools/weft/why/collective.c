#include <ctype.h>
#include <string.h>

#include "api/tools/weft/why/verdict.h"

/* A rank that has been waiting in a collective all through the survey. */
struct entrant {
    uint64_t context;
    int side; /* The two sides of an intercommunicator have private communicators with one context. */
    int tag, rank, peer;
    const char *call;
    int64_t age;
};

typedef LIST(struct entrant) entrant_list;

static const char *call_of(const struct wf_wait_fact *wait, const struct wf_need_fact *need)
{
    const char *call = *need->call ? need->call : wait_blocks(wait) ? wait->call : "";
    size_t length = strlen(call);
    return length > 2 && strcmp(call + length - 2, "_c") == 0 ? phrase("%.*s", (int)length - 2, call) : call;
}

static void add_entrants(const struct survey *survey, int rank, const struct wf_wait_fact *wait, entrant_list *entrants)
{
    const struct view *view = &survey->after[rank];
    EACH_NEED (need, view, wait) {
        const struct wf_comm_fact *comm = is_of_collective(need) ? view_comm(view, need->context) : NULL;
        if (!comm || !comm->remote_runs || need->moving || need->tag & WF_PERSISTENT_TAG) continue;
        int side = comm->local_runs ? 0 : view->runs.at[comm->first_run].first;
        APPEND(*entrants, (struct entrant){need->context, side, need->tag, rank, need->peer, call_of(wait, need),
                                           view->head->now - wait->since});
    }
}

static int compare_comms(const struct entrant *a, const struct entrant *b)
{
    return a->context != b->context ? ORDER(a->context, b->context) : ORDER(a->side, b->side);
}

static int compare_entrants(const void *left, const void *right)
{
    const struct entrant *a = left, *b = right;
    return compare_comms(a, b) ? compare_comms(a, b)
           : a->tag != b->tag  ? ORDER(a->tag, b->tag)
                               : ORDER(a->peer, b->peer);
}

/* ---- One collective ---- */

static void judge_calls(const struct survey *survey, entrant_list entrants, verdict_list *verdicts)
{
    remark_list calls = {0};
    EACH (entrant, entrants)
        if (*entrant->call) APPEND(calls, (struct remark){entrant->rank, entrant->call, NULL});
    fold_list folds = fold_remarks(calls);
    if (folds.count < 2) return;
    const struct fold *fewest = folds.at;
    const char *text = phrase("the ranks of %s are in different collectives",
                              comm_name(&survey->after[entrants.at->rank], entrants.at->context));
    EACH (fold, folds) {
        text =
            phrase("%s%s %s in %s", text, fold == folds.at ? ":" : ";", ranks_text(fold->ranks), fold->remarks->text);
        if (fold->ranks.count < fewest->ranks.count) fewest = fold;
    }
    APPEND(*verdicts, (struct verdict){"different_collectives", text, fewest->ranks});
}

static int compare_with_peer(const void *rank, const void *entrant)
{
    return ORDER(*(const int *)rank, ((const struct entrant *)entrant)->peer);
}

enum attendance { ENTERED, MISSING, UNCERTAIN };

/* A rank without the communicator may have freed it after the collective, but then nobody would be waiting for it. */
static enum attendance attendance_of(const struct survey *survey, int rank, entrant_list entrants)
{
    const struct view *view = &survey->after[rank];
    const struct wf_comm_fact *comm = view_comm(view, entrants.at->context);
    if (comm) {
        uint32_t ahead = (comm->collectives - (uint32_t)entrants.at->tag) % WF_PERSISTENT_TAG;
        return ahead > 0 && ahead < WF_PERSISTENT_TAG / 2 ? ENTERED : MISSING;
    }
    const struct entrant *waiter = bsearch(&rank, entrants.at, entrants.count, sizeof *entrants.at, compare_with_peer);
    return waiter && link_is_quiet(survey, waiter->rank, rank) ? MISSING : UNCERTAIN;
}

/* "allreduce" for MPI_Allreduce. */
static const char *plain_name(const char *call)
{
    char *name = (char *)phrase("%s", strchr(call, '_') ? strchr(call, '_') + 1 : "collective");
    for (char *at = name; *at; at++) *at = (char)tolower((unsigned char)*at);
    return name;
}

static void judge_attendance(const struct survey *survey, entrant_list entrants, verdict_list *verdicts)
{
    const struct view *view = &survey->after[entrants.at->rank];
    const struct wf_comm_fact *comm = view_comm(view, entrants.at->context);
    rank_list members = {0}, by_attendance[UNCERTAIN + 1] = {0};
    add_members(survey, view, comm, comm->remote_runs + comm->local_runs, &members);
    ranks_tidy(&members);
    EACH (member, members) {
        enum attendance attendance = attendance_of(survey, *member, entrants);
        APPEND(by_attendance[attendance], *member);
    }
    rank_list missing = by_attendance[MISSING];
    if (!missing.count) return;
    int64_t age = WF_NEVER;
    EACH (entrant, entrants) age = WF_MIN(age, entrant->age);
    const char *name = comm_name(view, comm->context);
    const char *text = phrase("%s not entered the %s that %s began %s ago%s", ranks_that(missing, "has", "have"),
                              plain_name(entrants.at->call),
                              by_attendance[UNCERTAIN].count ? ranks_text(by_attendance[ENTERED]) : "the rest",
                              duration_text(age), members.count < (size_t)survey->size ? phrase(", on %s", name) : "");
    APPEND(*verdicts, (struct verdict){"not_entered", text, missing});
}

void judge_collectives(const struct survey *survey, verdict_list *verdicts)
{
    entrant_list all = {0};
    for (int rank = 0; rank < survey->size; rank++)
        EACH (wait, survey->after[rank].waits)
            if (wait_has_lasted(survey, rank, wait)) add_entrants(survey, rank, wait, &all);
    SORT(all, compare_entrants);
    /* Only each communicator's earliest, which is what holds up the later ones. */
    for (size_t i = 0; i < all.count;) {
        entrant_list earliest = {&all.at[i], 0};
        for (; i < all.count && compare_comms(&all.at[i], earliest.at) == 0; i++)
            earliest.count += all.at[i].tag == earliest.at->tag;
        judge_calls(survey, earliest, verdicts);
        judge_attendance(survey, earliest, verdicts);
    }
}
