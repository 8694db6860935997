#include "collectives/shapes/shape.h"

#include <stdlib.h>

#include "collectives/communicators/derive.h"

struct wf_shape *wf_shape_new(enum wf_shape_kind kind, size_t numbers)
{
    struct wf_shape *shape = malloc(sizeof *shape + numbers * sizeof *shape->storage);
    if (shape) *shape = (struct wf_shape){.kind = kind, .references = 1};
    return shape;
}

void wf_shape_release(struct wf_shape *shape)
{
    if (shape && --shape->references == 0) free(shape);
}

int *wf_shape_store(struct wf_shape *shape, const int *values, size_t count)
{
    int *stored = shape->storage + shape->used;
    shape->used += count;
    if (values && count) memcpy(stored, values, count * sizeof *stored);
    return stored;
}

wf_status wf_shape_lay_on(struct wf_comm *parent, struct wf_group_builder *builder, struct wf_shape *shape,
                          struct wf_shaped *made)
{
    struct wf_group *members = NULL;
    *made = (struct wf_shaped){0};
    wf_status status = wf_group_build(builder, &members);
    if (!status && !shape && members->rank != WF_NOT_MEMBER) status = wf_no_memory();
    if (!status) {
        /* The parent's own group, where it serves, already knows its peers. */
        status = wf_comm_create(parent, wf_group_equals(members, parent->local) ? parent->local : members, &made->comm);
    }
    wf_group_release(members);
    if (made->comm)
        made->shape = shape;
    else
        wf_shape_release(shape);
    return status;
}

wf_status wf_shape_lay(struct wf_comm *parent, int size, struct wf_shape *shape, struct wf_shaped *made)
{
    struct wf_group_builder builder = {0};
    const struct wf_group *whole = parent->local;
    for (int i = 0; i < whole->run_count && whole->runs[i].start < size; i++) {
        struct wf_run run = whole->runs[i];
        run.count = WF_MIN(run.count, size - run.start);
        wf_group_add_run(&builder, run);
    }
    return wf_shape_lay_on(parent, &builder, shape, made);
}

wf_status wf_shape_check_ranks(const char *name, const int *ranks, int count, int size)
{
    if (count > 0 && !ranks) return wf_fail(WF_ERR_ARG, "%s is NULL, but should hold %d ranks", name, count);
    for (int i = 0; i < count; i++)
        if (ranks[i] < 0 || ranks[i] >= size)
            return wf_fail(WF_ERR_RANK, "%s[%d] is %d, but ranks go from 0 to %d", name, i, ranks[i], size - 1);
    return WF_OK;
}
