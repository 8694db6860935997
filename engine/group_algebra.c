#include "engine/group_algebra.h"

static wf_status check_rank(const struct wf_group *group, int64_t rank)
{
    if (rank >= 0 && rank < group->size) return WF_OK;
    return wf_fail(WF_ERR_RANK, "rank %lld is not in a group of %d", (long long)rank, group->size);
}

wf_status wf_group_include(const struct wf_group *group, int count, const int ranks[], struct wf_group **result)
{
    struct wf_group_builder builder = {0};
    for (int i = 0; i < count && !builder.status; i++) {
        builder.status = check_rank(group, ranks[i]);
        if (!builder.status) wf_group_add(&builder, wf_group_member(group, ranks[i]));
    }
    return wf_group_build_checked(&builder, result);
}

static wf_status add_range(struct wf_group_builder *builder, const struct wf_group *group, const int range[3])
{
    int64_t first = range[0], last = range[1], stride = range[2];
    if (stride == 0 || (stride > 0 ? last < first : last > first))
        return wf_fail(WF_ERR_ARG, "a stride of %d does not lead from rank %d to rank %d", range[2], range[0],
                       range[1]);
    int64_t steps = (last - first) / stride;
    wf_status status = check_rank(group, first);
    if (!status) status = check_rank(group, first + steps * stride);
    if (status) return status;
    for (int64_t i = 0; i <= steps; i++) wf_group_add(builder, wf_group_member(group, (int)(first + i * stride)));
    return builder->status;
}

wf_status wf_group_include_ranges(const struct wf_group *group, int count, const int ranges[][3],
                                  struct wf_group **result)
{
    struct wf_group_builder builder = {0};
    for (int i = 0; i < count && !builder.status; i++) {
        builder.status = add_range(&builder, group, ranges[i]);
        if (builder.group && builder.group->size > group->size) break; /* Some rank is named twice already. */
    }
    return wf_group_build_checked(&builder, result);
}

/* Adds the members of `from` that are in `other`, or else those that are not. */
static void add_filtered(struct wf_group_builder *builder, const struct wf_group *from, struct wf_group *other,
                         bool in_other)
{
    for (int rank = 0; rank < from->size; rank++) {
        struct wf_process member = wf_group_member(from, rank);
        if ((wf_group_find(other, member) != WF_NOT_MEMBER) == in_other) wf_group_add(builder, member);
    }
}

wf_status wf_group_union(struct wf_group *a, struct wf_group *b, struct wf_group **result)
{
    struct wf_group_builder builder = {0};
    wf_group_add_all(&builder, a);
    add_filtered(&builder, b, a, false);
    return wf_group_build(&builder, result);
}

wf_status wf_group_intersection(struct wf_group *a, struct wf_group *b, struct wf_group **result)
{
    struct wf_group_builder builder = {0};
    add_filtered(&builder, a, b, true);
    return wf_group_build(&builder, result);
}

wf_status wf_group_difference(struct wf_group *a, struct wf_group *b, struct wf_group **result)
{
    struct wf_group_builder builder = {0};
    add_filtered(&builder, a, b, false);
    return wf_group_build(&builder, result);
}

int wf_group_overlap(struct wf_group *a, struct wf_group *b)
{
    if (a->size > b->size) return wf_group_overlap(b, a);
    int shared = 0;
    for (int rank = 0; rank < a->size; rank++) shared += wf_group_find(b, wf_group_member(a, rank)) != WF_NOT_MEMBER;
    return shared;
}

enum wf_likeness wf_group_compare(struct wf_group *a, struct wf_group *b)
{
    if (wf_group_equals(a, b)) return WF_SAME_ORDER;
    return a->size == b->size && wf_group_overlap(a, b) == a->size ? WF_SAME_MEMBERS : WF_OTHER_MEMBERS;
}
