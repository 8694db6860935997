/* Groups against plain arrays of processes. */
#include <criterion/criterion.h>
#include <limits.h>

#include "engine/engine.h"
#include "engine/frame.h"
#include "engine/group_algebra.h"
#include "engine/group_wire.h"
#include "engine/peer.h"
#include "tests/jobs/check.h"

enum { OUR_JOB = 7, JOB_SIZE = 40, LARGE = 100000 };

struct model {
    int size;
    struct wf_process members[2 * JOB_SIZE];
};

static uint64_t seed = 1;

static void start(void)
{
    wf_this_process = (struct wf_process){OUR_JOB, 3};
    wf_engine.job.size = LARGE;
    for (int rank = 0; rank < JOB_SIZE; rank++)
        wf_peer_meet(&(struct wf_card){.wire_version = WF_WIRE_VERSION, .job = OUR_JOB + 1, .rank = rank, .pid = 1});
}

TestSuite(group, .init = start);

static int model_find(const struct model *model, struct wf_process process)
{
    for (int rank = 0; rank < model->size; rank++)
        if (model->members[rank].job == process.job && model->members[rank].rank == process.rank) return rank;
    return WF_NOT_MEMBER;
}

/* Strided stretches of up to `jobs` jobs, so that long and short runs both occur. */
static struct model random_model(int jobs)
{
    struct model model = {0};
    for (int stretches = random_below(&seed, 20); stretches > 0; stretches--) {
        struct wf_process next = {OUR_JOB + random_below(&seed, jobs), random_below(&seed, JOB_SIZE)};
        int stride = random_below(&seed, 7) - 3, length = random_below(&seed, 9);
        for (; length > 0 && next.rank >= 0 && next.rank < JOB_SIZE; length--, next.rank += stride)
            if (model_find(&model, next) == WF_NOT_MEMBER) model.members[model.size++] = next;
    }
    return model;
}

static struct wf_group *group_of(const struct model *model)
{
    struct wf_group_builder builder = {0};
    struct wf_group *group;
    for (int rank = 0; rank < model->size; rank++) wf_group_add(&builder, model->members[rank]);
    cr_assert_eq(wf_group_build_checked(&builder, &group), WF_OK);
    return group;
}

/* Releases the group. */
static void expect_members(struct wf_group *group, const struct model *model)
{
    bool same = group->size == model->size && group->rank == model_find(model, wf_this_process);
    for (int rank = 0; same && rank < model->size; rank++)
        same = model_find(model, wf_group_member(group, rank)) == rank;
    for (int i = 0; same && i < 2 * JOB_SIZE; i++) {
        struct wf_process process = {OUR_JOB + i % 2, i / 2};
        same = wf_group_find(group, process) == model_find(model, process);
    }
    struct wf_group *fresh = group_of(model);
    cr_assert(same && wf_group_equals(group, fresh) && wf_group_hash(0, group) == wf_group_hash(0, fresh));
    wf_group_release(fresh);
    wf_group_release(group);
}

static struct model filtered(struct model start_with, const struct model *from, const struct model *other, bool inside)
{
    for (int rank = 0; rank < from->size; rank++)
        if ((model_find(other, from->members[rank]) != WF_NOT_MEMBER) == inside)
            start_with.members[start_with.size++] = from->members[rank];
    return start_with;
}

Test(group, set_operations_agree_with_arrays)
{
    for (int round = 0; round < 400; round++) {
        struct model a = random_model(2), b = random_model(2), none = {0};
        struct model either = filtered(a, &b, &a, false), both = filtered(none, &a, &b, true);
        struct model only_a = filtered(none, &a, &b, false);
        struct wf_group *first = group_of(&a), *second = group_of(&b), *result, *mirrored;

        cr_assert_eq(wf_group_union(first, second, &result), WF_OK);
        expect_members(result, &either);
        cr_assert_eq(wf_group_difference(first, second, &result), WF_OK);
        expect_members(result, &only_a);
        cr_assert_eq(wf_group_intersection(first, second, &result), WF_OK);
        cr_assert_eq(wf_group_intersection(second, first, &mirrored), WF_OK);
        cr_assert_eq(wf_group_overlap(first, second), both.size);
        cr_assert_eq(wf_group_compare(result, mirrored),
                     wf_group_equals(result, mirrored) ? WF_SAME_ORDER : WF_SAME_MEMBERS);
        cr_assert_eq(wf_group_compare(first, result), only_a.size ? WF_OTHER_MEMBERS : WF_SAME_ORDER);
        wf_group_release(mirrored);
        expect_members(result, &both);
        expect_members(first, &a);
        expect_members(second, &b);
    }
}

Test(group, ranges_agree_with_arrays_and_lists)
{
    for (int round = 0; round < 1500; round++) {
        struct model whole = random_model(2), part = {0};
        int ranges[2][3], ranks[4 * JOB_SIZE + 2], count = 0;
        wf_status expected = WF_OK;
        for (int i = 0; i < 2; i++) {
            int first = random_below(&seed, whole.size + 1), last = random_below(&seed, whole.size + 1);
            int stride = (1 + random_below(&seed, 6)) * (last < first ? -1 : 1);
            memcpy(ranges[i], (int[]){first, last, stride}, sizeof ranges[i]);
            for (int rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) ranks[count++] = rank;
        }
        for (int i = 0; i < count && !expected; i++) {
            if (ranks[i] == whole.size || model_find(&part, whole.members[ranks[i]]) != WF_NOT_MEMBER)
                expected = WF_ERR_RANK;
            else
                part.members[part.size++] = whole.members[ranks[i]];
        }
        struct wf_group *group = group_of(&whole), *result;
        cr_assert_eq(wf_group_include_ranges(group, 2, ranges, &result), expected);
        if (!expected) expect_members(result, &part);
        cr_assert_eq(wf_group_include(group, count, ranks, &result), expected);
        if (!expected) expect_members(result, &part);
        wf_group_release(group);
    }
}

Test(group, ranges_that_lead_nowhere_or_overflow_are_refused)
{
    struct wf_group *group = wf_group_of_range(OUR_JOB, 0, 10), *result;
    cr_assert_eq(wf_group_include_ranges(group, 1, (int[][3]){{0, 5, 0}}, &result), WF_ERR_ARG);
    cr_assert_eq(wf_group_include_ranges(group, 1, (int[][3]){{5, 0, 1}}, &result), WF_ERR_ARG);
    cr_assert_eq(wf_group_include_ranges(group, 1, (int[][3]){{INT_MIN, INT_MAX, 1}}, &result), WF_ERR_RANK);
    cr_assert_eq(wf_group_include_ranges(group, 1, (int[][3]){{9, INT_MIN, INT_MIN}}, &result), WF_ERR_RANK);
    wf_group_release(group);
}

/* Anything quadratic would run into the time limit. */
Test(group, large_groups_stay_small_and_quick)
{
    struct wf_group *world = wf_group_of_range(OUR_JOB, 0, LARGE), *odd, *even, *shuffled, *joined;
    cr_assert_eq(wf_group_include_ranges(world, 1, (int[][3]){{1, LARGE - 1, 2}}, &odd), WF_OK);
    cr_assert_eq(wf_group_difference(world, odd, &even), WF_OK);
    cr_assert(world->run_count == 1 && odd->run_count == 1 && even->run_count == 1);

    int *ranks = allocate(LARGE * sizeof *ranks), found = 0;
    for (int i = 0; i < LARGE; i++) {
        int other = random_below(&seed, i + 1);
        ranks[i] = ranks[other];
        ranks[other] = i;
    }
    cr_assert_eq(wf_group_include(world, LARGE, ranks, &shuffled), WF_OK);
    for (int i = 0; i < LARGE; i++) found += wf_group_find(shuffled, (struct wf_process){OUR_JOB, ranks[i]}) == i;
    cr_assert_eq(found, LARGE);
    cr_assert_eq(wf_group_union(odd, shuffled, &joined), WF_OK);
    cr_assert_eq(wf_group_compare(joined, shuffled), WF_SAME_MEMBERS);

    free(ranks);
    struct wf_group *all[] = {world, odd, even, shuffled, joined};
    for (size_t i = 0; i < WF_LENGTH(all); i++) wf_group_release(all[i]);
}

Test(group, the_wire_form_returns_whole_and_damage_is_refused)
{
    for (int round = 0; round < 300; round++) {
        struct model model = random_model(1);
        struct wf_group *group = group_of(&model), *decoded;
        void *bytes;
        size_t size;
        cr_assert_eq(wf_group_encode(group, false, 0, &bytes, &size), WF_OK);
        cr_assert_eq(wf_group_decode(bytes, size, &decoded), WF_OK);
        expect_members(decoded, &model);
        cr_assert_eq(wf_group_decode(bytes, random_below(&seed, (int)size), &decoded), WF_ERR_GROUP);

        ((unsigned char *)bytes)[random_below(&seed, (int)size)] ^= (unsigned char)(1 << random_below(&seed, 8));
        if (wf_group_decode(bytes, size, &decoded) == WF_OK) {
            bool sound = true;
            for (int rank = 0; rank < decoded->size; rank++) {
                struct wf_process member = wf_group_member(decoded, rank);
                sound &= member.job == OUR_JOB && member.rank < LARGE && wf_group_find(decoded, member) == rank;
            }
            cr_assert(sound);
            wf_group_release(decoded);
        }
        free(bytes);
        wf_group_release(group);
    }
}

Test(group, members_of_another_job_travel_only_with_their_cards)
{
    struct wf_group *group = wf_group_of_range(OUR_JOB + 1, 2, 30), *decoded;
    for (int with_cards = 0; with_cards < 2; with_cards++) {
        void *bytes;
        size_t size;
        cr_assert_eq(wf_group_encode(group, with_cards, 0, &bytes, &size), WF_OK);
        cr_assert_eq(wf_group_decode(bytes, size, &decoded), with_cards ? WF_OK : WF_ERR_GROUP);
        free(bytes);
    }
    cr_assert(wf_group_equals(group, decoded));
    wf_group_release(decoded);
    wf_group_release(group);
}
