/* Reduce, and reduce-scatter. */
#include "collectives/algorithms/patterns.h"

static void halve_then_gather(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    struct wf_butterfly butterfly = wf_butterfly_of(team);
    struct wf_pieces pieces = wf_pieces_evenly(vector.bytes, s->reduction->element, butterfly.seats);
    if (butterfly.acts && !vector.result) vector.result = wf_scratch(s, vector.bytes);
    wf_butterfly_halve(s, &butterfly, vector, &pieces);
    wf_butterfly_collect(s, &butterfly, vector.result, &pieces, false);
}

/* Returns false, having done nothing, if going by host would put the operands out of order. */
static bool reduce_by_host(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    struct wf_levels levels = wf_team_levels(s, team);
    if (!levels.in_order && !s->reduction->commutative) return false;
    if (levels.host.rank == 0 && !vector.result) vector.result = wf_scratch(s, vector.bytes);
    wf_team_reduce(s, &levels.host, vector);
    vector.input = vector.result;
    if (levels.host.rank == 0) wf_team_reduce(s, &levels.leaders, vector);
    return true;
}

void wf_team_reduce(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    if (wf_spread(s, team) == WF_CLUSTERED && reduce_by_host(s, team, vector)) return;
    if (team->size <= wf_tuning.direct_ranks) {
        wf_tree_reduce(s, team, vector);
    } else if (wf_is_short(vector.bytes, wf_tuning.reduce_bytes)) {
        wf_tree_reduce(s, team, vector);
        wf_tree_object_downwards(s, team);
    } else if (wf_tree_agree_upwards(s, team)) {
        halve_then_gather(s, team, vector);
        wf_step_end_if(s);
    }
}

/* Reduces over the local group. Its rank 0 passes the result on, and leaves that round open. */
static void reduce_for(struct wf_schedule *s, struct wf_buffer send, int recipient)
{
    struct wf_team team = wf_local_team(s, 0);
    struct wf_vector vector = {wf_pack(s, send), team.rank == 0 ? wf_scratch(s, send.bytes) : NULL, send.bytes};
    wf_team_reduce(s, &team, vector);
    if (team.rank == 0) wf_step_send(s, wf_peer(s, recipient), wf_bytes(vector.result, vector.bytes));
}

static void reduce_in_one_group(struct wf_schedule *s, struct wf_buffer send, struct wf_buffer receive, int root)
{
    bool is_root = s->comm->rank == root;
    if (root != 0 && !s->reduction->commutative) {
        reduce_for(s, send, root);
        if (is_root) wf_step_receive(s, wf_peer(s, 0), receive);
        return;
    }
    struct wf_team team = wf_local_team(s, root);
    struct wf_vector vector = wf_vector_of(s, send, is_root ? receive : WF_NO_DATA);
    wf_team_reduce(s, &team, vector);
    if (is_root) wf_unpack(s, receive, vector.result);
}

wf_status wf_reduce(struct wf_comm *comm, const void *send, void *receive, size_t count,
                    const struct wf_reduction *reduction, int root, struct wf_later *later)
{
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, reduction, later);
    if (!wf_comm_is_inter(comm))
        reduce_in_one_group(s, wf_operand(s, send, count), wf_operand(s, receive, count), root);
    else if (root == WF_ROOT)
        wf_step_receive(s, wf_peer(s, 0), wf_operand(s, receive, count));
    else if (root != WF_NOBODY)
        reduce_for(s, wf_operand(s, send, count), root);
    return wf_schedule_end(s, later);
}

void wf_reduce_between_sides(struct wf_schedule *s, struct wf_buffer send, struct wf_buffer receive)
{
    reduce_for(s, send, 0);
    if (s->comm->rank == 0) wf_step_receive(s, wf_peer(s, 0), receive);
    wf_step_wait(s);
}

/* Halving leaves each seat with its mirror's pieces, so one more round takes them to their owners. */
static void reduce_scatter_by_halving(struct wf_schedule *s, const struct wf_team *team, const char *input,
                                      struct wf_buffer receive, const struct wf_pieces *pieces)
{
    struct wf_butterfly butterfly = wf_butterfly_of(team);
    size_t *starts = wf_scratch(s, ((size_t)butterfly.seats + 1) * sizeof *starts);
    for (int seat = 0; starts && seat <= butterfly.seats; seat++)
        starts[seat] = wf_piece_start(pieces, wf_first_in_seat(&butterfly, seat));
    struct wf_vector vector = {input, butterfly.acts ? wf_scratch(s, pieces->bytes) : NULL, pieces->bytes};
    wf_butterfly_halve(s, &butterfly, vector, &(struct wf_pieces){.starts = starts});

    int mirror = wf_mirror_seat(&butterfly, butterfly.seat), end = wf_first_in_seat(&butterfly, mirror + 1);
    for (int owner = wf_first_in_seat(&butterfly, mirror); butterfly.acts && owner < end; owner++)
        wf_step_send(s, wf_member(team, owner), wf_piece(vector.result, pieces, owner));
    wf_step_receive(s, wf_seat(&butterfly, mirror), receive);
}

static void reduce_scatter_between_sides(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer send,
                                         struct wf_buffer receive, const struct wf_pieces *pieces)
{
    size_t bytes = wf_piece_run(NULL, pieces, team->rank, wf_subtree_end(team, team->rank)).bytes;
    char *subtree = wf_scratch(s, bytes);
    wf_reduce_between_sides(s, send, wf_bytes(subtree, bytes));
    wf_tree_scatter(s, team, subtree, pieces);
    wf_step_copy(s, receive, wf_bytes(subtree, receive.bytes));
}

static struct wf_pieces pieces_of_counts(struct wf_schedule *s, const size_t *counts, int size, size_t *total_count)
{
    size_t *starts = wf_scratch(s, ((size_t)size + 1) * sizeof *starts), each = s->reduction->type->size;
    *total_count = 0;
    if (!starts) return (struct wf_pieces){0};
    starts[0] = 0;
    for (int rank = 0; rank < size; rank++) {
        *total_count += counts[rank];
        starts[rank + 1] = *total_count * each;
    }
    return (struct wf_pieces){.starts = starts, .bytes = starts[size]};
}

wf_status wf_reduce_scatter(struct wf_comm *comm, const void *send, void *receive, const size_t *counts,
                            size_t count_each, const struct wf_reduction *reduction, struct wf_later *later)
{
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, reduction, later);
    struct wf_team team = wf_local_team(s, 0);
    size_t total_count = count_each * (size_t)team.size;
    struct wf_pieces pieces = counts ? pieces_of_counts(s, counts, team.size, &total_count)
                                     : wf_pieces_of_size(count_each * reduction->type->size, team.size);
    struct wf_buffer all = wf_operand(s, send, total_count);
    struct wf_buffer mine = wf_operand(s, receive, counts ? counts[team.rank] : count_each);
    if (wf_comm_is_inter(comm)) {
        reduce_scatter_between_sides(s, &team, all, mine, &pieces);
    } else if (team.size > wf_tuning.direct_piece_ranks) {
        reduce_scatter_by_halving(s, &team, wf_pack(s, all), mine, &pieces);
    } else {
        struct wf_vector vector = wf_vector_of(s, all, mine);
        wf_reduce_pieces_directly(s, &team, vector.input, vector.result, &pieces);
        wf_unpack(s, mine, vector.result);
    }
    return wf_schedule_end(s, later);
}
