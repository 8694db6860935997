/* Inclusive and exclusive scans. */
#include "collectives/algorithms/patterns.h"

/* With `go_round`, the last members send the first a byte where wf_disseminate_signal() would send them nothing, so
 * that any with long data learn of those with short. */
static void scan_by_doubling(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector, bool go_round)
{
    static const char token;
    struct wf_partial partial = wf_partial_begin(s, vector, team->rank ? 32 - __builtin_clz((unsigned)team->rank) : 0);
    for (int distance = 1; distance < team->size; distance *= 2) {
        struct wf_route to = wf_member(team, wf_member_at(team, distance));
        struct wf_route from = wf_member(team, wf_member_at(team, -distance));
        if (team->rank + distance < team->size)
            wf_step_send(s, to, wf_bytes(partial.value, vector.bytes));
        else if (go_round)
            wf_step_send(s, to, wf_bytes(&token, 1));
        if (team->rank >= distance)
            wf_partial_fold(s, &partial, from, true);
        else if (go_round)
            wf_step_receive(s, from, wf_bytes(wf_scratch(s, 1), 1));
        wf_step_wait(s);
    }
}

/* As many pieces as members follow each other down the line, which takes the time of sending the vector twice. */
static void scan_in_pipeline(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    struct wf_pieces pieces = wf_pieces_evenly(vector.bytes, s->reduction->element, team->size);
    for (int i = 0; i < team->size; i++) {
        struct wf_buffer input = wf_piece(vector.input, &pieces, i), result = wf_piece(vector.result, &pieces, i);
        if (team->rank == 0) {
            wf_step_copy(s, result, input);
            wf_step_wait(s);
        } else {
            wf_step_fold(s, wf_member(team, team->rank - 1), result, input.base, true);
        }
        if (team->rank + 1 < team->size) wf_step_send(s, wf_member(team, team->rank + 1), result);
    }
    wf_step_wait(s);
}

static void team_scan(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    bool few = team->size <= wf_tuning.few_ranks;
    if (few || wf_is_short(vector.bytes, wf_tuning.scan_piece_bytes * (size_t)team->size)) {
        scan_by_doubling(s, team, vector, !few);
        return;
    }
    wf_disseminate_signal(s, team);
    if (!wf_step_if_agreed(s)) return;
    scan_in_pipeline(s, team, vector);
    wf_step_end_if(s);
}

wf_status wf_scan(struct wf_comm *comm, const void *send, void *receive, size_t count,
                  const struct wf_reduction *reduction, struct wf_later *later)
{
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, reduction, later);
    struct wf_team team = wf_local_team(s, 0);
    struct wf_buffer output = wf_operand(s, receive, count);
    struct wf_vector vector = wf_vector_of(s, wf_operand(s, send, count), output);
    team_scan(s, &team, vector);
    wf_unpack(s, output, vector.result);
    return wf_schedule_end(s, later);
}

/* Every input moves up one rank, and then all ranks but the first do an inclusive scan. */
wf_status wf_exscan(struct wf_comm *comm, const void *send, void *receive, size_t count,
                    const struct wf_reduction *reduction, struct wf_later *later)
{
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, reduction, later);
    struct wf_team rest = wf_local_team(s, 0);
    rest.first++;
    rest.size--;
    rest.rank--;
    if (comm->rank < rest.size) wf_step_send(s, wf_peer(s, comm->rank + 1), wf_operand(s, send, count));
    if (comm->rank > 0) {
        struct wf_buffer output = wf_operand(s, receive, count);
        char *result = wf_packed_room(s, output);
        char *arrival = send == receive && !output.layout ? wf_scratch(s, output.bytes) : result;
        wf_step_receive(s, wf_peer(s, comm->rank - 1), wf_bytes(arrival, output.bytes));
        wf_step_wait(s);
        team_scan(s, &rest, (struct wf_vector){arrival, result, output.bytes});
        wf_unpack(s, output, result);
    }
    return wf_schedule_end(s, later);
}
