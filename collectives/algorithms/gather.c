/* Gather and scatter, which mirror each other. */
#include "collectives/algorithms/patterns.h"

static void gather_directly(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer mine,
                            const struct wf_buffers *all)
{
    if (team->rank == 0) {
        wf_fan_in(s, team, all);
        wf_step_copy(s, wf_buffer_at(all, team->first), mine);
    } else {
        wf_step_send(s, wf_member(team, 0), mine);
    }
    wf_step_wait(s);
}

static void scatter_directly(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer mine,
                             const struct wf_buffers *all)
{
    if (team->rank == 0) {
        wf_fan_out(s, team, all);
        wf_step_copy(s, mine, wf_buffer_at(all, team->first));
    } else {
        wf_step_receive(s, wf_member(team, 0), mine);
    }
    wf_step_wait(s);
}

/* The blocks of a member and those below it in the tree, packed. */
struct subtree {
    char *base;
    struct wf_pieces pieces;
    struct wf_buffer own;
};

static size_t block_bytes(const struct wf_team *team, struct wf_buffer mine, const struct wf_buffers *all)
{
    return team->rank == 0 ? all->first.bytes : mine.bytes;
}

static struct subtree subtree_of(struct wf_schedule *s, const struct wf_team *team, size_t each)
{
    char *base = wf_scratch(s, each * (size_t)(wf_subtree_end(team, team->rank) - team->rank));
    return (struct subtree){base, wf_pieces_of_size(each, team->size), wf_bytes(base, each)};
}

/* The tree starts at the root, so it has the blocks of higher ranks first and then those of lower ones. */
static void copy_others_blocks(struct wf_schedule *s, const struct wf_team *team, const struct subtree *tree,
                               const struct wf_buffers *all, bool into_tree)
{
    int root = team->first, turn = team->size - root;
    struct wf_buffer runs[] = {wf_buffer_run(all, root + 1, turn - 1), wf_buffer_run(all, 0, root)};
    struct wf_buffer packed[] = {wf_piece_run(tree->base, &tree->pieces, 1, turn),
                                 wf_piece_run(tree->base, &tree->pieces, turn, team->size)};
    for (size_t i = 0; i < WF_LENGTH(runs); i++)
        wf_step_copy(s, into_tree ? packed[i] : runs[i], into_tree ? runs[i] : packed[i]);
}

static void gather_by_tree(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer mine,
                           const struct wf_buffers *all)
{
    struct subtree tree = subtree_of(s, team, block_bytes(team, mine, all));
    wf_step_copy(s, team->rank == 0 ? wf_buffer_at(all, team->first) : tree.own, mine);
    wf_tree_gather(s, team, tree.base, &tree.pieces);
    if (team->rank == 0) copy_others_blocks(s, team, &tree, all, false);
}

static void scatter_by_tree(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer mine,
                            const struct wf_buffers *all)
{
    struct subtree tree = subtree_of(s, team, block_bytes(team, mine, all));
    if (team->rank == 0) copy_others_blocks(s, team, &tree, all, true);
    wf_tree_scatter(s, team, tree.base, &tree.pieces);
    wf_step_copy(s, mine, team->rank == 0 ? wf_buffer_at(all, team->first) : tree.own);
}

void wf_team_gather(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer mine,
                    const struct wf_buffers *all)
{
    if (team->size <= wf_tuning.few_ranks) {
        gather_directly(s, team, mine, all);
    } else if (wf_is_short(block_bytes(team, mine, all), wf_tuning.gather_block_bytes)) {
        gather_by_tree(s, team, mine, all);
        wf_tree_object_downwards(s, team);
    } else if (wf_tree_agree_upwards(s, team)) {
        gather_directly(s, team, mine, all);
        wf_step_end_if(s);
    }
}

static void team_scatter(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer mine,
                         const struct wf_buffers *all)
{
    if (team->size <= wf_tuning.few_ranks) {
        scatter_directly(s, team, mine, all);
    } else if (wf_is_short(block_bytes(team, mine, all), wf_tuning.gather_block_bytes)) {
        scatter_by_tree(s, team, mine, all);
        wf_tree_object_upwards(s, team);
    } else if (wf_tree_agree_downwards(s, team)) {
        scatter_directly(s, team, mine, all);
        wf_step_end_if(s);
    }
}

/* A large side of an intercommunicator deals with the root through its rank 0, which holds all its blocks. */
static bool has_spokesman(const struct wf_group *side)
{
    return side->size > wf_tuning.few_ranks;
}

static struct wf_buffers spokesman_blocks(struct wf_schedule *s, const struct wf_team *team, size_t each)
{
    return wf_buffers_of_bytes(team->rank == 0 ? wf_scratch(s, each * (size_t)team->size) : NULL, each);
}

void wf_gather_to_remote(struct wf_schedule *s, struct wf_buffer mine, int root)
{
    if (has_spokesman(s->comm->local)) {
        struct wf_team team = wf_local_team(s, 0);
        struct wf_buffers all = spokesman_blocks(s, &team, mine.bytes);
        wf_team_gather(s, &team, mine, &all);
        if (team.rank == 0) wf_step_send(s, wf_peer(s, root), wf_buffer_run(&all, 0, team.size));
    } else {
        wf_step_send(s, wf_peer(s, root), mine);
    }
}

static void scatter_from_remote(struct wf_schedule *s, struct wf_buffer mine, int root)
{
    if (has_spokesman(s->comm->local)) {
        struct wf_team team = wf_local_team(s, 0);
        struct wf_buffers all = spokesman_blocks(s, &team, mine.bytes);
        if (team.rank == 0) wf_step_receive(s, wf_peer(s, root), wf_buffer_run(&all, 0, team.size));
        wf_step_wait(s);
        team_scatter(s, &team, mine, &all);
    } else {
        wf_step_receive(s, wf_peer(s, root), mine);
    }
}

void wf_gather_from_remote(struct wf_schedule *s, const struct wf_buffers *all)
{
    struct wf_team peers = wf_peers_team(s);
    if (!all->list && has_spokesman(s->comm->remote))
        wf_step_receive(s, wf_peer(s, 0), wf_buffer_run(all, 0, peers.size));
    else
        wf_fan_in(s, &peers, all);
    wf_step_wait(s);
}

static void scatter_to_remote(struct wf_schedule *s, const struct wf_buffers *all)
{
    struct wf_team peers = wf_peers_team(s);
    if (!all->list && has_spokesman(s->comm->remote))
        wf_step_send(s, wf_peer(s, 0), wf_buffer_run(all, 0, peers.size));
    else
        wf_fan_out(s, &peers, all);
}

static void send_to_root(struct wf_schedule *s, struct wf_buffer mine, int root)
{
    wf_step_send(s, wf_peer(s, root), mine);
}

static void receive_from_root(struct wf_schedule *s, struct wf_buffer mine, int root)
{
    wf_step_receive(s, wf_peer(s, root), mine);
}

/* What each kind of member does. In the "v" forms only the root knows the sizes, so nobody can pass blocks on. */
struct roles {
    void (*in_one_group)(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer mine,
                         const struct wf_buffers *all);
    void (*root)(struct wf_schedule *s, const struct wf_buffers *all);
    void (*other_side)(struct wf_schedule *s, struct wf_buffer mine, int root);
};

static inline wf_status play(struct roles roles, struct wf_comm *comm, const struct wf_buffer *mine,
                             const struct wf_buffers *all, int root, struct wf_later *later)
{
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, NULL, later);
    if (!wf_comm_is_inter(comm)) {
        struct wf_team team = wf_local_team(s, root);
        roles.in_one_group(s, &team, mine ? *mine : wf_buffer_at(all, root), all);
    } else if (root == WF_ROOT) {
        roles.root(s, all);
    } else if (root != WF_NOBODY) {
        roles.other_side(s, *mine, root);
    }
    return wf_schedule_end(s, later);
}

wf_status wf_gather(struct wf_comm *comm, const struct wf_buffer *mine, const struct wf_buffers *all, int root,
                    struct wf_later *later)
{
    return play((struct roles){wf_team_gather, wf_gather_from_remote, wf_gather_to_remote}, comm, mine, all, root,
                later);
}

wf_status wf_gatherv(struct wf_comm *comm, const struct wf_buffer *mine, const struct wf_buffers *all, int root,
                     struct wf_later *later)
{
    return play((struct roles){gather_directly, wf_gather_from_remote, send_to_root}, comm, mine, all, root, later);
}

wf_status wf_scatter(struct wf_comm *comm, const struct wf_buffer *mine, const struct wf_buffers *all, int root,
                     struct wf_later *later)
{
    return play((struct roles){team_scatter, scatter_to_remote, scatter_from_remote}, comm, mine, all, root, later);
}

wf_status wf_scatterv(struct wf_comm *comm, const struct wf_buffer *mine, const struct wf_buffers *all, int root,
                      struct wf_later *later)
{
    return play((struct roles){scatter_directly, scatter_to_remote, receive_from_root}, comm, mine, all, root, later);
}
