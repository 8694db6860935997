/* Patterns that reach everybody in ceil(log2(size)) rounds, whatever the size. */
#include "collectives/algorithms/patterns.h"

void wf_disseminate_signal(struct wf_schedule *s, const struct wf_team *team)
{
    for (int distance = 1; distance < team->size; distance *= 2) {
        wf_step_send(s, wf_member(team, wf_member_at(team, distance)), WF_NO_DATA);
        wf_step_receive(s, wf_member(team, wf_member_at(team, -distance)), WF_NO_DATA);
        wf_step_wait(s);
    }
}

/* Cuts `count` pieces from `first` on where they go round, and returns the number of runs. */
static int runs_from(int first, int count, int size, const char *base, const struct wf_pieces *pieces,
                     struct wf_buffer runs[2])
{
    int beyond = first + count - size;
    runs[0] = wf_piece_run(base, pieces, first, WF_MIN(first + count, size));
    if (beyond <= 0) return 1;
    runs[1] = wf_piece_run(base, pieces, 0, beyond);
    return 2;
}

/* Bruck's allgather, but with every piece in its final place from the start. Each arrives once, so this is as good for
 * long data as for short. */
void wf_disseminate_pieces(struct wf_schedule *s, const struct wf_team *team, char *base,
                           const struct wf_pieces *pieces, bool root_has_all)
{
    struct wf_buffer runs[2];
    for (int held = 1; held < team->size; held *= 2) {
        int count = WF_MIN(held, team->size - held), to = wf_member_at(team, -held), from = wf_member_at(team, held);
        int sends = root_has_all && to == 0 ? 0 : runs_from(team->rank, count, team->size, base, pieces, runs);
        for (int i = 0; i < sends; i++) wf_step_send(s, wf_member(team, to), runs[i]);
        int receives = root_has_all && team->rank == 0 ? 0 : runs_from(from, count, team->size, base, pieces, runs);
        for (int i = 0; i < receives; i++) wf_step_receive(s, wf_member(team, from), runs[i]);
        wf_step_wait(s);
    }
}
