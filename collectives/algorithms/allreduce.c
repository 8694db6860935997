/* Allreduce. On one level every algorithm brackets the operands as the butterfly does, so the result's bits depend
 * neither on the length of the vector nor on how busy the host is. */
#include "collectives/algorithms/patterns.h"

static void allreduce_in_one_round(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    for (int distance = 1; distance < team->size; distance++)
        wf_step_send(s, wf_member(team, wf_member_at(team, distance)), wf_bytes(vector.input, vector.bytes));
    wf_reduce_arrivals(s, team, vector);
    /* A member who sent pieces in this round awaits a second message from everybody. */
    for (int member = 0; member < team->size; member++)
        if (member != team->rank) wf_step_objection(s, wf_member(team, member));
}

/* If the team is one CPU's, its leader goes on among the `leaders` of all. */
static void allreduce_at_leader(struct wf_schedule *s, const struct wf_team *team, const struct wf_team *leaders,
                                struct wf_vector vector)
{
    if (team->rank == 0 && leaders) {
        char *partial = wf_scratch(s, vector.bytes);
        wf_reduce_arrivals(s, team, (struct wf_vector){vector.input, partial, vector.bytes});
        wf_team_keep_cpu(s, true);
        wf_team_allreduce(s, leaders, (struct wf_vector){partial, vector.result, vector.bytes});
        wf_team_keep_cpu(s, false);
    } else if (team->rank == 0) {
        wf_reduce_arrivals(s, team, vector);
    } else {
        wf_step_send(s, wf_member(team, 0), wf_bytes(vector.input, vector.bytes));
        wf_step_wait(s);
    }
    wf_flat_bcast(s, team, wf_bytes(vector.result, vector.bytes));
}

static inline void allreduce_short(struct wf_schedule *s, const struct wf_team *team, enum wf_spread spread,
                                   struct wf_vector vector)
{
    if (wf_suits_one_round(team, spread))
        allreduce_in_one_round(s, team, vector);
    else if (spread == WF_CROWDED)
        allreduce_at_leader(s, team, NULL, vector);
    else
        wf_butterfly_allreduce(s, team, vector);
}

/* Two rounds, and no member has more to do than another. */
static void allreduce_pieces_directly(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector,
                                      struct wf_pieces pieces)
{
    struct wf_buffer own = wf_piece(vector.result, &pieces, team->rank);
    wf_reduce_pieces_directly(s, team, vector.input, own.base, &pieces);
    for (int distance = 1; distance < team->size; distance++) {
        int to = wf_member_at(team, distance), from = wf_member_at(team, -distance);
        wf_step_send(s, wf_member(team, to), own);
        wf_step_receive(s, wf_member(team, from), wf_piece(vector.result, &pieces, from));
    }
    wf_step_wait(s);
}

/* `by_cpu` has the levels on which short data would go, or is NULL. */
static WF_NOINLINE void allreduce_long(struct wf_schedule *s, const struct wf_team *team, enum wf_spread spread,
                                       const struct wf_levels *by_cpu, struct wf_vector vector)
{
    struct wf_butterfly butterfly = wf_butterfly_of(team);
    bool direct = team->size <= wf_tuning.direct_piece_ranks && (butterfly.shared || spread == WF_CROWDED);
    struct wf_pieces pieces =
        wf_pieces_evenly(vector.bytes, s->reduction->element, direct ? team->size : butterfly.seats);
    /* Pieces that are too long to pass for short data show a disagreement by themselves, which saves a round. */
    if (direct && !by_cpu && wf_suits_one_round(team, spread) &&
        wf_piece(NULL, &pieces, team->size - 1).bytes > wf_tuning.direct_allreduce_bytes) {
        allreduce_pieces_directly(s, team, vector, pieces);
        return;
    }
    if (by_cpu)
        allreduce_at_leader(s, &by_cpu->host, &by_cpu->leaders, (struct wf_vector){0});
    else
        allreduce_short(s, team, spread, (struct wf_vector){0});
    if (!wf_step_if_agreed(s)) return;
    if (direct) {
        allreduce_pieces_directly(s, team, vector, pieces);
    } else {
        wf_butterfly_halve(s, &butterfly, vector, &pieces);
        wf_butterfly_collect(s, &butterfly, vector.result, &pieces, true);
    }
    wf_step_end_if(s);
}

static size_t short_limit(const struct wf_team *team, enum wf_spread spread)
{
    if (team->size == 2) return wf_tuning.pair_allreduce_bytes;
    return wf_suits_one_round(team, spread) ? wf_tuning.direct_allreduce_bytes : wf_tuning.allreduce_bytes;
}

static inline void allreduce_on_one_level(struct wf_schedule *s, const struct wf_team *team, enum wf_spread spread,
                                          struct wf_vector vector)
{
    if (wf_is_short(vector.bytes, short_limit(team, spread)) || team->size == 1)
        allreduce_short(s, team, spread, vector);
    else
        allreduce_long(s, team, spread, NULL, vector);
}

static WF_NOINLINE void allreduce_by_host(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    struct wf_levels levels = wf_team_levels(s, team);
    if (!levels.in_order && !s->reduction->commutative) {
        allreduce_on_one_level(s, team, WF_SCATTERED, vector);
        return;
    }
    wf_team_reduce(s, &levels.host, vector);
    vector.input = vector.result;
    if (levels.host.rank == 0) allreduce_on_one_level(s, &levels.leaders, WF_SCATTERED, vector);
    wf_team_bcast(s, &levels.host, wf_bytes(vector.result, vector.bytes));
}

/* Each CPU must have one whole branch of the butterfly. */
static bool brackets_alike(const struct wf_team *team, const struct wf_levels *levels)
{
    struct wf_butterfly butterfly = wf_butterfly_of(team);
    int count = levels->leaders.size;
    if (!levels->in_order || butterfly.seats % count) return false;
    for (int leader = 0; leader < count; leader++)
        if (wf_member(&levels->leaders, leader).rank != wf_seat(&butterfly, butterfly.seats / count * leader).rank)
            return false;
    return true;
}

static WF_NOINLINE void allreduce_crowded(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    struct wf_levels levels;
    if (!wf_team_levels_by_cpu(s, team, &levels) || !brackets_alike(team, &levels))
        allreduce_on_one_level(s, team, WF_CROWDED, vector);
    else if (wf_is_short(vector.bytes, wf_tuning.by_cpu_allreduce_bytes))
        allreduce_at_leader(s, &levels.host, &levels.leaders, vector);
    else
        allreduce_long(s, team, WF_CROWDED, &levels, vector);
}

void wf_team_allreduce(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    enum wf_spread spread = wf_spread(s, team);
    if (spread == WF_CLUSTERED)
        allreduce_by_host(s, team, vector);
    else if (spread == WF_CROWDED)
        allreduce_crowded(s, team, vector);
    else
        allreduce_on_one_level(s, team, spread, vector);
}

wf_status wf_allreduce(struct wf_comm *comm, const void *send, void *receive, size_t count,
                       const struct wf_reduction *reduction, struct wf_later *later)
{
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, reduction, later);
    struct wf_team team = wf_local_team(s, 0);
    struct wf_buffer input = wf_operand(s, send, count), output = wf_operand(s, receive, count);
    if (WF_UNLIKELY(wf_comm_is_inter(comm))) {
        wf_reduce_between_sides(s, input, output);
        wf_team_bcast(s, &team, output);
        return wf_schedule_end(s, later);
    }
    struct wf_vector vector = wf_vector_of(s, input, output);
    wf_team_allreduce(s, &team, vector);
    wf_unpack(s, output, vector.result);
    return wf_schedule_end(s, later);
}
