/* Patterns on the binomial tree. A member's children are 1, 2, 4, ... after it. */
#include "collectives/algorithms/patterns.h"

static int subtree_size(const struct wf_team *team)
{
    return wf_subtree_end(team, team->rank) - team->rank;
}

/* How far off the last child is, who has most below it; 0 in a leaf. */
static int last_child_distance(const struct wf_team *team)
{
    int below = subtree_size(team) - 1;
    return below ? 1 << (31 - __builtin_clz((unsigned)below)) : 0;
}

static struct wf_route parent(const struct wf_team *team)
{
    return wf_member(team, wf_tree_parent(team));
}

static void receive_from_parent(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer buffer)
{
    if (team->rank == 0) return;
    wf_step_receive(s, parent(team), buffer);
    wf_step_wait(s);
}

static void send_to_parent(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer buffer)
{
    if (team->rank == 0) return;
    wf_step_send(s, parent(team), buffer);
    wf_step_wait(s);
}

/* One child at a time: sharing the bandwidth would hold up the one with most to pass on. */
void wf_tree_bcast(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer buffer)
{
    receive_from_parent(s, team, buffer);
    for (int distance = last_child_distance(team); distance; distance /= 2) {
        wf_step_send(s, wf_member(team, team->rank + distance), buffer);
        wf_step_wait(s);
    }
}

void wf_tree_reduce(struct wf_schedule *s, const struct wf_team *team, struct wf_vector vector)
{
    int size = subtree_size(team);
    const char *partial = vector.input;
    if (size > 1 && !vector.result) vector.result = wf_scratch(s, vector.bytes);
    struct wf_buffer result = wf_bytes(vector.result, vector.bytes);
    for (int distance = 1; distance < size; distance *= 2) {
        wf_step_fold(s, wf_member(team, team->rank + distance), result, partial, false);
        partial = vector.result;
    }
    send_to_parent(s, team, wf_bytes(partial, vector.bytes));
    if (team->size == 1) wf_step_copy(s, result, wf_bytes(partial, vector.bytes));
}

/* The pieces of `member` and those below it, within this member's. */
static struct wf_buffer share_of(const struct wf_team *team, int member, const char *subtree,
                                 const struct wf_pieces *pieces)
{
    const char *base = (char *)((uintptr_t)subtree - wf_piece_start(pieces, team->rank));
    return wf_piece_run(base, pieces, member, wf_subtree_end(team, member));
}

void wf_tree_scatter(struct wf_schedule *s, const struct wf_team *team, char *subtree, const struct wf_pieces *pieces)
{
    receive_from_parent(s, team, share_of(team, team->rank, subtree, pieces));
    for (int distance = last_child_distance(team); distance; distance /= 2) {
        int child = team->rank + distance;
        wf_step_send(s, wf_member(team, child), share_of(team, child, subtree, pieces));
        wf_step_wait(s);
    }
}

void wf_tree_gather(struct wf_schedule *s, const struct wf_team *team, char *subtree, const struct wf_pieces *pieces)
{
    for (int distance = last_child_distance(team); distance; distance /= 2) {
        int child = team->rank + distance;
        wf_step_receive(s, wf_member(team, child), share_of(team, child, subtree, pieces));
    }
    wf_step_wait(s);
    send_to_parent(s, team, share_of(team, team->rank, subtree, pieces));
}

void wf_tree_report(struct wf_schedule *s, const struct wf_team *team)
{
    wf_tree_gather(s, team, NULL, &(struct wf_pieces){0});
}

void wf_tree_object_upwards(struct wf_schedule *s, const struct wf_team *team)
{
    if (team->rank != 0) wf_step_objection(s, parent(team));
}

/* A child who is told "long" either reports or objects. The root then knows, and tells all who have reported. */
bool wf_tree_agree_downwards(struct wf_schedule *s, const struct wf_team *team)
{
    wf_tree_bcast(s, team, WF_NO_DATA);
    wf_tree_object_upwards(s, team);
    return wf_step_if_agreed(s) && wf_tree_agree_upwards(s, team);
}

void wf_tree_object_downwards(struct wf_schedule *s, const struct wf_team *team)
{
    for (int distance = last_child_distance(team); distance; distance /= 2)
        wf_step_objection(s, wf_member(team, team->rank + distance));
}

/* A parent who is told "long" either passes on the root's verdict or objects. */
bool wf_tree_agree_upwards(struct wf_schedule *s, const struct wf_team *team)
{
    wf_tree_report(s, team);
    wf_tree_bcast(s, team, WF_NO_DATA);
    return wf_step_if_agreed(s);
}
