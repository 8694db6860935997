#include "engine/group.h"

#include <stdlib.h>
#include <string.h>

#include "providers-glue/hash.h"

/* Up to this many runs, looking through them is as quick as an index. */
enum { FEW_RUNS = 8 };

struct wf_index_entry {
    uint64_t job;
    int job_rank, group_rank;
};

struct wf_process wf_this_process;

static size_t runs_bytes(int run_count)
{
    return (size_t)run_count * sizeof(struct wf_run);
}

static struct wf_process run_member(const struct wf_run *run, int offset)
{
    return (struct wf_process){run->job, run->first + offset * run->stride};
}

struct wf_process wf_group_member(const struct wf_group *group, int rank)
{
    int low = 0, high = group->run_count - 1;
    while (low < high) {
        int middle = high - (high - low) / 2;
        if (group->runs[middle].start <= rank)
            low = middle;
        else
            high = middle - 1;
    }
    return run_member(&group->runs[low], rank - group->runs[low].start);
}

static int scan(const struct wf_group *group, struct wf_process process)
{
    for (const struct wf_run *run = group->runs; run < group->runs + group->run_count; run++) {
        if (run->job != process.job) continue;
        int distance = process.rank - run->first, offset = distance / run->stride;
        if (distance % run->stride == 0 && offset >= 0 && offset < run->count) return run->start + offset;
    }
    return WF_NOT_MEMBER;
}

static int compare_entries(const void *left, const void *right)
{
    const struct wf_index_entry *a = left, *b = right;
    if (a->job != b->job) return a->job < b->job ? -1 : 1;
    return a->job_rank - b->job_rank;
}

static struct wf_index_entry *make_index(const struct wf_group *group)
{
    struct wf_index_entry *index = malloc(group->size * sizeof *index);
    if (!index) return NULL;
    for (const struct wf_run *run = group->runs; run < group->runs + group->run_count; run++)
        for (int i = 0; i < run->count; i++)
            index[run->start + i] = (struct wf_index_entry){run->job, run_member(run, i).rank, run->start + i};
    qsort(index, group->size, sizeof *index, compare_entries);
    return index;
}

int wf_group_find(struct wf_group *group, struct wf_process process)
{
    if (group->run_count > FEW_RUNS && !group->index) group->index = make_index(group);
    if (!group->index) return scan(group, process);
    struct wf_index_entry wanted = {.job = process.job, .job_rank = process.rank};
    const struct wf_index_entry *found = bsearch(&wanted, group->index, group->size, sizeof wanted, compare_entries);
    return found ? found->group_rank : WF_NOT_MEMBER;
}

bool wf_group_is_within_job(const struct wf_group *group, uint64_t job)
{
    for (int i = 0; i < group->run_count; i++)
        if (group->runs[i].job != job) return false;
    return true;
}

bool wf_group_equals(const struct wf_group *a, const struct wf_group *b)
{
    return a->run_count == b->run_count && memcmp(a->runs, b->runs, runs_bytes(a->run_count)) == 0;
}

uint64_t wf_group_hash(uint64_t seed, const struct wf_group *group)
{
    return wf_hash(seed, group->runs, runs_bytes(group->run_count));
}

static bool resize(struct wf_group_builder *builder, int capacity)
{
    struct wf_group *group = realloc(builder->group, sizeof *group + runs_bytes(capacity));
    if (!group) {
        builder->status = wf_no_memory();
        return false;
    }
    if (!builder->group) *group = (struct wf_group){.references = 1};
    builder->group = group;
    builder->capacity = capacity;
    return true;
}

static bool has_room(struct wf_group_builder *builder, int members)
{
    if (builder->status || (!builder->group && !resize(builder, 2))) return false;
    if (members > WF_GROUP_MAX_SIZE - builder->group->size) {
        builder->status = wf_fail(WF_ERR_GROUP, "a group can hold at most %d processes", WF_GROUP_MAX_SIZE);
        return false;
    }
    return builder->group->run_count < builder->capacity || resize(builder, 2 * builder->capacity);
}

/* Makes the process the run's next member, if it can be. A run of one takes any stride. */
static bool extend(struct wf_run *run, struct wf_process process)
{
    if (run->job != process.job) return false;
    int step = process.rank - run_member(run, run->count - 1).rank;
    if (step == 0 || (run->count > 1 && step != run->stride)) return false;
    run->stride = step;
    run->count++;
    return true;
}

void wf_group_add(struct wf_group_builder *builder, struct wf_process process)
{
    if (!has_room(builder, 1)) return;
    struct wf_group *group = builder->group;
    if (group->run_count == 0 || !extend(&group->runs[group->run_count - 1], process))
        group->runs[group->run_count++] = (struct wf_run){process.job, process.rank, 1, 1, group->size};
    group->size++;
}

void wf_group_add_run(struct wf_group_builder *builder, struct wf_run run)
{
    /* Whatever came before, the last run has this one's stride after three members, and the rest only lengthen it. */
    int singly = WF_MIN(run.count, 3), rest = run.count - singly;
    for (int i = 0; i < singly; i++) wf_group_add(builder, run_member(&run, i));
    if (rest == 0 || !has_room(builder, rest)) return;
    builder->group->runs[builder->group->run_count - 1].count += rest;
    builder->group->size += rest;
}

void wf_group_add_all(struct wf_group_builder *builder, const struct wf_group *members)
{
    for (int i = 0; i < members->run_count; i++) wf_group_add_run(builder, members->runs[i]);
}

static void destroy(struct wf_group *group)
{
    if (!group) return;
    free(group->peers);
    free(group->index);
    free(group);
}

wf_status wf_group_build(struct wf_group_builder *builder, struct wf_group **group)
{
    if (!builder->group) has_room(builder, 0);
    wf_status status = builder->status;
    if (!status) {
        builder->group->rank = scan(builder->group, wf_this_process);
        status = wf_peers_hold(builder->group);
    }
    if (status)
        destroy(builder->group);
    else
        *group = builder->group;
    return status;
}

static wf_status check_distinct(struct wf_group *group)
{
    if (group->run_count < 2) return WF_OK;
    for (int rank = 0; rank < group->size; rank++) {
        int found = wf_group_find(group, wf_group_member(group, rank));
        if (found != rank)
            return wf_fail(WF_ERR_RANK, "the same process is named twice, at positions %d and %d", WF_MIN(rank, found),
                           WF_MAX(rank, found));
    }
    return WF_OK;
}

wf_status wf_group_build_checked(struct wf_group_builder *builder, struct wf_group **group)
{
    if (builder->group && !builder->status) builder->status = check_distinct(builder->group);
    return wf_group_build(builder, group);
}

struct wf_group *wf_group_of_range(uint64_t job, int first, int count)
{
    struct wf_group_builder builder = {0};
    struct wf_group *group = NULL;
    wf_group_add_run(&builder, (struct wf_run){.job = job, .first = first, .stride = 1, .count = count});
    return wf_group_build(&builder, &group) ? NULL : group;
}

struct wf_group *wf_group_hold(struct wf_group *group)
{
    group->references++;
    return group;
}

void wf_group_release(struct wf_group *group)
{
    if (!group || --group->references > 0) return;
    wf_peers_release(group);
    destroy(group);
}
