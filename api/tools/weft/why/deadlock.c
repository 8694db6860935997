#include "api/tools/weft/why/deadlock.h"

#include "engine/map.h"

struct rank {
    bool program_free; /* It may yet start anything. */
    bool engine_free;  /* A nonblocking collective of its may yet take a step. */
    bool unsettled;    /* One of its links is not quiet. */
};

/* Who may send to a receive from any source. Many ranks have the same, so each sweep looks through them once. */
struct senders {
    rank_list ranks;
    bool any_free;
    unsigned sweep;
};

struct proof {
    const struct survey *survey;
    struct rank *ranks;
    int *blockers;
    struct wf_map senders;
    unsigned sweep;
    int laggard; /* The stuck rank that has entered the fewest meetings. */
};

/* ---- Where it starts ---- */

static size_t count_blocked_threads(const struct view *view)
{
    size_t count = 0;
    EACH (wait, view->waits) count += wait_blocks(wait);
    return count;
}

static bool is_at_rest(const struct view *view)
{
    return view->head && !view->head->paused && !view->head->busy;
}

static bool has_stood_still(const struct survey *survey, int rank)
{
    const struct view *before = &survey->before[rank], *after = &survey->after[rank];
    if (!is_at_rest(before) || !is_at_rest(after) || before->head->completions != after->head->completions)
        return false;
    EACH (wait, after->waits)
        if (wait_blocks(wait) && !wait_has_lasted(survey, rank, wait)) return false;
    return count_blocked_threads(after) > 0 && count_blocked_threads(after) == count_blocked_threads(before);
}

bool has_free_threads(const struct survey *survey, int rank)
{
    const struct wf_snapshot_head *before = survey->before[rank].head, *after = survey->after[rank].head;
    return before->awake_threads || after->awake_threads || before->thread_switches != after->thread_switches;
}

static void begin(struct proof *proof, bool ignore_threads)
{
    const struct survey *survey = proof->survey;
    for (int rank = 0; rank < survey->size; rank++) {
        struct rank *state = &proof->ranks[rank];
        state->program_free = !has_stood_still(survey, rank) || (!ignore_threads && has_free_threads(survey, rank));
        state->engine_free = state->program_free || survey->after[rank].head->pending_left_out;
        proof->blockers[rank] = NOT_STUCK;
        EACH (link, survey->after[rank].links)
            if (!link_is_quiet(survey, rank, link->peer)) state->unsettled = proof->ranks[link->peer].unsettled = true;
    }
}

/* ---- Whom something is waited for from in vain ---- */

/* NULL if they are not all known ranks of this job. The two sides of an intercommunicator have different ones. */
static struct senders *find_senders(struct proof *proof, const struct view *view, uint64_t context)
{
    const struct wf_comm_fact *comm = view_comm(view, context);
    if (!comm || !comm->remote_runs) return NULL;
    const struct wf_run *first = &view->runs.at[comm->first_run];
    struct wf_key key = {context ^ first->job, (uint64_t)first->first};
    struct wf_map_slot *slot = wf_map_find(&proof->senders, key);
    if (!slot) {
        struct senders *senders = scratch(1, sizeof *senders);
        senders->any_free = !add_members(proof->survey, view, comm, comm->remote_runs, &senders->ranks);
        slot = allocated(wf_map_claim(&proof->senders, key));
        slot->value = senders;
    }
    return slot->value;
}

static int blocker_among_senders(struct proof *proof, int rank, uint64_t context)
{
    struct senders *senders = find_senders(proof, &proof->survey->after[rank], context);
    if (!senders || !senders->ranks.count || proof->ranks[rank].unsettled) return NOT_STUCK;
    if (senders->sweep != proof->sweep && !senders->any_free)
        EACH (sender, senders->ranks) senders->any_free |= proof->ranks[*sender].program_free;
    senders->sweep = proof->sweep;
    return senders->any_free ? NOT_STUCK : senders->ranks.at[senders->ranks.at[0] == rank && senders->ranks.count > 1];
}

static int blocker_of_need(struct proof *proof, int rank, const struct wf_need_fact *need)
{
    if (need->kind == WF_NEED_UNKNOWN || need->moving || need->peer == WF_PEER_FOREIGN) return NOT_STUCK;
    if (need->peer == WF_PEER_ANY)
        return is_of_collective(need) ? NOT_STUCK : blocker_among_senders(proof, rank, need->context);
    const struct rank *peer = &proof->ranks[need->peer];
    if (peer->program_free || (is_of_collective(need) && peer->engine_free)) return NOT_STUCK;
    return link_is_quiet(proof->survey, rank, need->peer) ? need->peer : NOT_STUCK;
}

static int blocker_of_wait(struct proof *proof, int rank, const struct wf_wait_fact *wait)
{
    const struct view *views = proof->survey->after;
    if (wait->kind == WF_WAIT_MEETING)
        return views[proof->laggard].head->meetings < views[rank].head->meetings ? proof->laggard : NOT_STUCK;
    bool one_will_do = wait->kind != WF_WAIT_ALL;
    if (wait->open_ended || (one_will_do && wait->left_out)) return NOT_STUCK;
    int first = NOT_STUCK;
    EACH_NEED (need, &views[rank], wait) {
        int blocker = blocker_of_need(proof, rank, need);
        if (blocker == NOT_STUCK && one_will_do) return NOT_STUCK;
        if (first == NOT_STUCK) first = blocker;
    }
    return first;
}

/* ---- Freeing ranks ---- */

/* Returns whether anything has changed. */
static bool reconsider(struct proof *proof, int rank)
{
    struct rank *state = &proof->ranks[rank], before = *state;
    if (state->program_free) return false;
    EACH (wait, proof->survey->after[rank].waits) {
        int blocker = blocker_of_wait(proof, rank, wait);
        if (wait_blocks(wait)) proof->blockers[rank] = blocker;
        if (blocker != NOT_STUCK || (!wait_blocks(wait) && !wait->need_count)) continue;
        state->engine_free = true;
        if ((state->program_free = wait_blocks(wait))) break;
    }
    return state->program_free || state->engine_free != before.engine_free;
}

static int find_laggard(const struct proof *proof)
{
    const struct view *views = proof->survey->after;
    int laggard = NOT_STUCK;
    for (int rank = 0; rank < proof->survey->size; rank++)
        if (!proof->ranks[rank].program_free &&
            (laggard == NOT_STUCK || views[rank].head->meetings < views[laggard].head->meetings))
            laggard = rank;
    return laggard;
}

/* Sweeps go up and down in turn, so a chain of neighbours comes free in one or two. */
static bool sweep(struct proof *proof)
{
    int size = proof->survey->size;
    bool changed = false, upwards = ++proof->sweep % 2;
    proof->laggard = find_laggard(proof);
    for (int i = 0; i < size; i++) changed |= reconsider(proof, upwards ? i : size - 1 - i);
    return changed;
}

const int *find_blockers(const struct survey *survey, bool ignore_threads)
{
    struct proof proof = {.survey = survey,
                          .ranks = scratch((size_t)survey->size, sizeof *proof.ranks),
                          .blockers = scratch((size_t)survey->size, sizeof *proof.blockers)};
    begin(&proof, ignore_threads);
    while (sweep(&proof)) continue;
    wf_map_clear(&proof.senders);
    return proof.blockers;
}
