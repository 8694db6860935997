#include "collectives/algorithms/patterns.h"

static void meet_in_one_round(struct wf_schedule *s, const struct wf_team *team)
{
    for (int distance = 1; distance < team->size; distance++)
        wf_step_send(s, wf_member(team, wf_member_at(team, distance)), WF_NO_DATA);
    for (int distance = 1; distance < team->size; distance++)
        wf_step_receive(s, wf_member(team, wf_member_at(team, -distance)), WF_NO_DATA);
}

/* Member 0 goes on when all have come. */
static void assemble(struct wf_schedule *s, const struct wf_team *team)
{
    if (wf_spread(s, team) != WF_CROWDED)
        wf_tree_report(s, team);
    else if (team->rank == 0)
        wf_fan_in(s, team, &(struct wf_buffers){0});
    else
        wf_step_send(s, wf_member(team, 0), WF_NO_DATA);
    wf_step_wait(s);
}

static void dismiss(struct wf_schedule *s, const struct wf_team *team)
{
    if (wf_spread(s, team) == WF_CROWDED)
        wf_flat_bcast(s, team, WF_NO_DATA);
    else
        wf_tree_bcast(s, team, WF_NO_DATA);
}

static void meet_on_two_levels(struct wf_schedule *s, const struct wf_levels *levels, bool by_cpu)
{
    assemble(s, &levels->host);
    wf_team_keep_cpu(s, by_cpu);
    if (levels->host.rank == 0) wf_disseminate_signal(s, &levels->leaders);
    wf_team_keep_cpu(s, false);
    dismiss(s, &levels->host);
}

static void meet_other_side(struct wf_schedule *s, const struct wf_team *team)
{
    assemble(s, team);
    if (team->rank == 0) {
        wf_step_send(s, wf_peer(s, 0), WF_NO_DATA);
        wf_step_receive(s, wf_peer(s, 0), WF_NO_DATA);
        wf_step_wait(s);
    }
    dismiss(s, team);
}

static void meet(struct wf_schedule *s, const struct wf_team *team)
{
    enum wf_spread spread = wf_spread(s, team);
    struct wf_levels levels;
    if (spread == WF_CLUSTERED) {
        levels = wf_team_levels(s, team);
        meet_on_two_levels(s, &levels, false);
    } else if (spread == WF_CROWDED && wf_team_levels_by_cpu(s, team, &levels)) {
        meet_on_two_levels(s, &levels, true);
    } else if (wf_suits_one_round(team, spread)) {
        meet_in_one_round(s, team);
    } else if (spread == WF_CROWDED) {
        assemble(s, team);
        dismiss(s, team);
    } else {
        wf_disseminate_signal(s, team);
    }
}

wf_status wf_barrier(struct wf_comm *comm, struct wf_later *later)
{
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, NULL, later);
    struct wf_team team = wf_local_team(s, 0);
    if (WF_UNLIKELY(wf_comm_is_inter(comm)))
        meet_other_side(s, &team);
    else
        meet(s, &team);
    return wf_schedule_end(s, later);
}
