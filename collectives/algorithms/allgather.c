#include "collectives/algorithms/patterns.h"

/* All the blocks as one run of bytes: themselves if they lie end to end, otherwise scratch memory. */
struct run {
    char *base;
    struct wf_pieces pieces;
    bool is_copy;
};

static struct run run_of_list(struct wf_schedule *s, const struct wf_buffer *list, int count)
{
    size_t *starts = wf_scratch(s, ((size_t)count + 1) * sizeof *starts), bytes = 0;
    struct run run = {.pieces.starts = starts};
    if (!starts) return run;
    for (int i = 0; i < count; bytes += list[i++].bytes) {
        starts[i] = bytes;
        if (bytes == 0) run.base = list[i].base;
        if (list[i].bytes && (list[i].layout || (uintptr_t)list[i].base != (uintptr_t)run.base + bytes))
            run.is_copy = true;
    }
    run.pieces.bytes = starts[count] = bytes;
    return run;
}

static struct run run_of(struct wf_schedule *s, const struct wf_buffers *all, int count)
{
    struct run run = all->list ? run_of_list(s, all->list, count)
                               : (struct run){all->first.base, wf_pieces_of_size(all->first.bytes, count),
                                              all->first.layout != NULL};
    if (run.is_copy) run.base = wf_scratch(s, run.pieces.bytes);
    return run;
}

static void copy_run(struct wf_schedule *s, const struct run *run, const struct wf_buffers *all, int count,
                     bool into_run)
{
    if (!run->is_copy) return;
    for (int i = 0; i < (all->list ? count : 1); i++) {
        struct wf_buffer block = all->list ? all->list[i] : wf_buffer_run(all, 0, count);
        struct wf_buffer packed = wf_bytes(wf_piece(run->base, &run->pieces, i).base, block.bytes);
        wf_step_copy(s, into_run ? packed : block, into_run ? block : packed);
    }
}

static void allgather_by_dissemination(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer mine,
                                       const struct wf_buffers *all)
{
    struct run run = run_of(s, all, team->size);
    wf_step_copy(s, wf_piece(run.base, &run.pieces, team->rank), mine);
    wf_disseminate_pieces(s, team, run.base, &run.pieces, false);
    copy_run(s, &run, all, team->size, false);
}

/* Each side's rank 0 gathers from the other side, and broadcasts to its own. */
static void allgather_between_sides(struct wf_schedule *s, const struct wf_team *team, struct wf_buffer mine,
                                    const struct wf_buffers *all)
{
    int count = s->comm->remote->size;
    if (all->list)
        wf_step_send(s, wf_peer(s, 0), mine);
    else
        wf_gather_to_remote(s, mine, 0);
    if (team->rank == 0) wf_gather_from_remote(s, all);
    if (team->size == 1) return;
    struct run run = run_of(s, all, count);
    if (team->rank == 0) copy_run(s, &run, all, count, true);
    wf_team_bcast(s, team, wf_bytes(run.base, run.pieces.bytes));
    if (team->rank != 0) copy_run(s, &run, all, count, false);
}

wf_status wf_allgather(struct wf_comm *comm, const struct wf_buffer *mine, const struct wf_buffers *all,
                       struct wf_later *later)
{
    struct wf_schedule on_stack, *s = wf_schedule_begin(&on_stack, comm, NULL, later);
    struct wf_team team = wf_local_team(s, 0);
    struct wf_buffers own = wf_buffers_repeating(mine ? *mine : wf_buffer_at(all, team.rank));
    if (wf_comm_is_inter(comm))
        allgather_between_sides(s, &team, own.first, all);
    else if (team.size <= wf_tuning.few_ranks)
        wf_exchange(s, &own, all);
    else
        allgather_by_dissemination(s, &team, own.first, all);
    return wf_schedule_end(s, later);
}
