#include <stdlib.h>

#include "collectives/collectives.h"
#include "collectives/communicators/derive.h"

struct choice {
    uint64_t colour;
    int key, rank;
};

static int compare_choices(const void *left, const void *right)
{
    const struct choice *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return a->rank - b->rank;
}

/* The members of `whole` that chose this colour. Rearranges `choices`. */
static wf_status select_members(struct wf_group *whole, struct choice *choices, uint64_t colour,
                                struct wf_group **members)
{
    int count = 0;
    for (int rank = 0; rank < whole->size && colour != WF_NO_COLOUR; rank++)
        if (choices[rank].colour == colour) choices[count++] = (struct choice){colour, choices[rank].key, rank};
    qsort(choices, count, sizeof *choices, compare_choices);

    struct wf_group_builder builder = {0};
    for (int i = 0; i < count; i++) wf_group_add(&builder, wf_group_member(whole, choices[i].rank));
    return wf_group_build(&builder, members);
}

/* Finds those in the remote group of `comm` whose colour is ours. */
static wf_status poll_members(struct wf_comm *comm, const struct choice *mine, struct wf_group **members)
{
    struct choice *choices = malloc(comm->remote->size * sizeof *choices);
    if (!choices) return wf_no_memory();
    struct wf_buffer sent = wf_bytes(mine, sizeof *mine);
    struct wf_buffers all = wf_buffers_of_bytes(choices, sizeof *choices);
    wf_status status = wf_allgather(comm, &sent, &all, NULL);
    if (!status) status = select_members(comm->remote, choices, mine->colour, members);
    free(choices);
    return status;
}

wf_status wf_comm_split(struct wf_comm *parent, uint64_t colour, int key, struct wf_comm **made)
{
    uint64_t context = wf_context_derive(parent, colour);
    struct choice mine = {colour, key, parent->rank};
    struct wf_group *reached = NULL, *beside = NULL;
    wf_status status = poll_members(parent, &mine, &reached);
    if (wf_comm_is_inter(parent)) {
        wf_status side_status = poll_members(parent->side, &mine, &beside); /* Even after a failure: others wait. */
        if (side_status) status = side_status;
    }
    *made = NULL;
    if (!status && reached->size > 0)
        status = beside ? wf_comm_make(context, beside, reached, made) : wf_comm_make(context, reached, NULL, made);
    wf_group_release(reached);
    wf_group_release(beside);
    return status;
}
