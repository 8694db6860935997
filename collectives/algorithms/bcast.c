#include "collectives/algorithms/patterns.h"

/* Nobody sends more than twice the data, however large the team. */
static void scatter_then_allgather(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer buffer)
{
    char *packed = team->rank == 0 ? wf_pack(s, buffer) : wf_packed_room(s, buffer);
    struct wf_pieces pieces = wf_pieces_evenly(buffer.bytes, 1, team->size);
    wf_tree_scatter(s, team, wf_piece(packed, &pieces, team->rank).base, &pieces);
    wf_disseminate_pieces(s, team, packed, &pieces, true);
    if (team->rank != 0) wf_unpack(s, buffer, packed);
}

static void bcast_by_host(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer buffer)
{
    struct wf_levels levels = wf_team_levels(s, team);
    if (levels.host.rank == 0) wf_team_bcast(s, &levels.leaders, buffer);
    wf_team_bcast(s, &levels.host, buffer);
}

void wf_team_bcast(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer buffer)
{
    enum wf_spread spread = wf_spread(s, team);
    if (spread == WF_CLUSTERED) {
        bcast_by_host(s, team, buffer);
    } else if (spread == WF_CROWDED) {
        wf_flat_bcast(s, team, buffer);
    } else if (team->size <= wf_tuning.few_ranks) {
        wf_tree_bcast(s, team, buffer);
    } else if (wf_is_short(buffer.bytes, wf_tuning.bcast_bytes)) {
        wf_tree_bcast(s, team, buffer);
        wf_tree_object_upwards(s, team);
    } else if (wf_tree_agree_downwards(s, team)) {
        scatter_then_allgather(s, team, buffer);
        wf_step_end_if(s);
    }
}

static void bcast_from_remote(struct wf_schedule *s, struct wf_buffer buffer, int root)
{
    struct wf_team team = wf_local_team(s, 0);
    if (team.rank == 0) {
        wf_step_receive(s, wf_peer(s, root), buffer);
        wf_step_wait(s);
    }
    wf_team_bcast(s, &team, buffer);
}

wf_status wf_bcast(struct wf_comm *comm, const struct wf_buffer *buffer, int root, struct wf_later *later)
{
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, NULL, later);
    if (WF_LIKELY(!wf_comm_is_inter(comm))) {
        struct wf_team team = wf_local_team(s, root);
        wf_team_bcast(s, &team, *buffer);
    } else if (root == WF_ROOT) {
        wf_step_send(s, wf_peer(s, 0), *buffer);
    } else if (root != WF_NOBODY) {
        bcast_from_remote(s, *buffer, root);
    }
    return wf_schedule_end(s, later);
}
