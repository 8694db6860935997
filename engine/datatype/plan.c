/* Compiles a datatype into its plan, merging runs and loops that continue one another. */
#include <stdlib.h>

#include "engine/datatype/datatype.h"

/* A loop of up to this many runs costs more to enter than to run, so it is written out into the body around it. */
enum { FEW_RUNS = 8 };

/* Collects a body's entries in order. Runs wait until a loop or the end closes them. */
struct builder {
    struct wf_datatype *owner;
    struct wf_loop *loops;
    struct run {
        ptrdiff_t offset;
        size_t size;
    } * runs;
    size_t loop_count, loop_room, run_count, run_room;
};

static struct wf_loop one_turn(ptrdiff_t offset, size_t size, const struct wf_body *body)
{
    return (struct wf_loop){.offset = offset, .count = 1, .size = size, .body = body};
}

/* Whether the loop is at most FEW_RUNS runs. */
static bool is_short(const struct wf_loop *loop)
{
    if (!loop->body) return loop->count <= FEW_RUNS;
    return !loop->body->loops && loop->count <= FEW_RUNS / loop->body->count;
}

/* A body followed by room for its `starts` and for `count` entries of `entry_size` bytes. */
static struct wf_body *new_body(struct wf_datatype *owner, size_t count, size_t entry_size, size_t **starts,
                                void **entries)
{
    struct wf_body *body = malloc(sizeof *body + (count + 1) * sizeof **starts + count * entry_size);
    if (!body) return NULL;
    *starts = (size_t *)(body + 1);
    *entries = *starts + count + 1;
    **starts = 0;
    *body = (struct wf_body){.count = count, .starts = *starts, .next = owner->bodies};
    owner->bodies = body;
    return body;
}

static bool join_loops(struct wf_datatype *owner, const struct wf_loop *loops, size_t count, struct wf_loop *joined)
{
    size_t *starts;
    void *entries;
    struct wf_body *body = new_body(owner, count, sizeof *loops, &starts, &entries);
    if (!body) return false;
    struct wf_loop *copies = entries;
    for (size_t i = 0; i < count; i++) {
        copies[i] = loops[i];
        copies[i].offset -= loops[0].offset;
        starts[i + 1] = starts[i] + loops[i].count * loops[i].size;
    }
    body->loops = copies;
    *joined = one_turn(loops[0].offset, starts[count], body);
    return true;
}

static bool list_runs(struct wf_datatype *owner, const struct run *runs, size_t count, struct wf_loop *listed)
{
    size_t *starts;
    void *entries;
    struct wf_body *body = new_body(owner, count, sizeof(ptrdiff_t), &starts, &entries);
    if (!body) return false;
    ptrdiff_t *offsets = entries;
    body->run_size = runs[0].size;
    for (size_t i = 0; i < count; i++) {
        offsets[i] = runs[i].offset - runs[0].offset;
        starts[i + 1] = starts[i] + runs[i].size;
        if (runs[i].size != runs[0].size) body->run_size = 0;
    }
    body->offsets = offsets;
    *listed = one_turn(runs[0].offset, starts[count], body);
    return true;
}

/* Evenly spaced runs of one size need no list. */
static bool join_runs(struct wf_datatype *owner, const struct run *runs, size_t count, struct wf_loop *joined)
{
    ptrdiff_t stride = count > 1 ? runs[1].offset - runs[0].offset : 0;
    for (size_t i = 1; i < count; i++)
        if (runs[i].size != runs[0].size || runs[i].offset - runs[i - 1].offset != stride)
            return list_runs(owner, runs, count, joined);
    *joined = (struct wf_loop){.offset = runs[0].offset, .stride = stride, .count = count, .size = runs[0].size};
    return true;
}

/* The array, with room for one more than `count` entries. NULL, and the array untouched, if memory runs out. */
static void *with_room(void *array, size_t count, size_t *room, size_t entry_size)
{
    if (count < *room) return array;
    *room = WF_MAX(2 * count, 2 * FEW_RUNS);
    return reallocarray(array, *room, entry_size);
}

static bool append_run(struct builder *builder, ptrdiff_t offset, size_t size)
{
    struct run *last = builder->run_count ? &builder->runs[builder->run_count - 1] : NULL;
    if (last && last->offset + (ptrdiff_t)last->size == offset) {
        last->size += size;
        return true;
    }
    struct run *runs = with_room(builder->runs, builder->run_count, &builder->run_room, sizeof *runs);
    if (!runs) return false;
    builder->runs = runs;
    runs[builder->run_count++] = (struct run){offset, size};
    return true;
}

static bool append_runs_of(struct builder *builder, const struct wf_loop *loop)
{
    const struct wf_body *body = loop->body;
    for (size_t turn = 0; turn < loop->count; turn++) {
        ptrdiff_t first = loop->offset + (ptrdiff_t)turn * loop->stride;
        if (!body && !append_run(builder, first, loop->size)) return false;
        for (size_t i = 0; body && i < body->count; i++)
            if (!append_run(builder, first + body->offsets[i], body->starts[i + 1] - body->starts[i])) return false;
    }
    return true;
}

static bool append_loop(struct builder *builder, const struct wf_loop *loop)
{
    struct wf_loop *loops = with_room(builder->loops, builder->loop_count, &builder->loop_room, sizeof *loops);
    if (!loops) return false;
    builder->loops = loops;
    loops[builder->loop_count++] = *loop;
    return true;
}

static bool close_runs(struct builder *builder)
{
    struct wf_loop joined;
    size_t count = builder->run_count;
    builder->run_count = 0;
    return count == 0 || (join_runs(builder->owner, builder->runs, count, &joined) && append_loop(builder, &joined));
}

static bool append(struct builder *builder, const struct wf_loop *loop)
{
    return is_short(loop) ? append_runs_of(builder, loop) : close_runs(builder) && append_loop(builder, loop);
}

static void discard(struct builder *builder)
{
    free(builder->runs);
    free(builder->loops);
}

/* Turns a loop of several turns into one turn over a body. */
static bool enclose(struct wf_datatype *owner, struct wf_loop *loop)
{
    if (!is_short(loop)) return join_loops(owner, loop, 1, loop);
    struct builder builder = {.owner = owner};
    bool ok = append_runs_of(&builder, loop) && list_runs(owner, builder.runs, builder.run_count, loop);
    discard(&builder);
    return ok;
}

/* Whether a copy of the loop, `distance` further on, is just more turns of it. */
static bool continues(const struct wf_loop *loop, ptrdiff_t distance)
{
    ptrdiff_t span;
    return !__builtin_mul_overflow(loop->stride, loop->count, &span) && span == distance;
}

/* Makes further turns of `loop` do its work again, `stride` further on each time. */
static bool open_end(struct wf_datatype *owner, struct wf_loop *loop, ptrdiff_t stride)
{
    if (loop->count > 1 && !continues(loop, stride) && !enclose(owner, loop)) return false;
    if (loop->count == 1) loop->stride = stride;
    return true;
}

/* Makes `loop` do its work `count` times, `stride` apart. */
static bool repeat(struct wf_datatype *owner, struct wf_loop *loop, size_t count, ptrdiff_t stride)
{
    if (count == 1) return true;
    if (!open_end(owner, loop, stride)) return false;
    loop->count *= count;
    if (!loop->body && loop->stride == (ptrdiff_t)loop->size)
        *loop = one_turn(loop->offset, loop->count * loop->size, NULL);
    return true;
}

static bool compile(struct wf_datatype *type);

/* The block holds data. */
static bool compile_block(struct wf_datatype *owner, struct wf_block block, struct wf_loop *loop)
{
    if (!compile(block.type)) return false;
    *loop = block.type->plan;
    loop->offset += block.offset;
    return repeat(owner, loop, block.length, block.type->extent);
}

static bool compile_list(struct wf_datatype *type)
{
    struct builder builder = {.owner = type};
    bool ok = true;
    for (size_t i = 0; ok && i < type->blocks.count; i++) {
        struct wf_block block = wf_block_at(&type->blocks, i);
        struct wf_loop loop;
        if (block.length > 0 && block.type->size > 0) ok = compile_block(type, block, &loop) && append(&builder, &loop);
    }
    ok = ok && close_runs(&builder);
    if (ok && builder.loop_count == 1) type->plan = builder.loops[0];
    if (ok && builder.loop_count > 1) ok = join_loops(type, builder.loops, builder.loop_count, &type->plan);
    discard(&builder);
    return ok;
}

/* False if memory runs out. */
static bool compile(struct wf_datatype *type)
{
    const struct wf_blocks *blocks = &type->blocks;
    if (type->compiled || type->size == 0) return true;
    if (wf_blocks_are_regular(blocks))
        type->compiled = compile_block(type, wf_block_at(blocks, 0), &type->plan) &&
                         repeat(type, &type->plan, blocks->count, blocks->stride);
    else
        type->compiled = compile_list(type);
    return type->compiled;
}

wf_status wf_datatype_commit(struct wf_datatype *type)
{
    if (type->committed) return WF_OK;
    if (!compile(type)) return wf_no_memory();
    type->endless = type->plan;
    if (!open_end(type, &type->endless, type->extent)) return wf_no_memory();
    type->dense = type->size == 0 || (wf_loop_is_run(&type->plan) && type->extent == (ptrdiff_t)type->size);
    if (type->dense) type->endless = one_turn(type->true_lb, PTRDIFF_MAX, NULL);
    type->committed = true;
    return WF_OK;
}
