/* Making and destroying derived types, and the standard's rules for their bounds. */
#include "engine/datatype/datatype.h"

#include <stdlib.h>
#include <string.h>

struct range {
    bool exists;
    ptrdiff_t low, high;
};

/* What the blocks seen so far add up to. */
struct survey {
    struct wf_datatype *type;
    struct range data, extents, markers;
    bool overflow;
};

static ptrdiff_t add(struct survey *survey, ptrdiff_t a, ptrdiff_t b)
{
    ptrdiff_t sum;
    survey->overflow |= __builtin_add_overflow(a, b, &sum);
    return sum;
}

static ptrdiff_t multiply(struct survey *survey, ptrdiff_t a, ptrdiff_t b)
{
    ptrdiff_t product;
    survey->overflow |= __builtin_mul_overflow(a, b, &product);
    return product;
}

static ptrdiff_t width(struct survey *survey, struct range range)
{
    ptrdiff_t difference;
    survey->overflow |= __builtin_sub_overflow(range.high, range.low, &difference);
    return difference;
}

/* Where `count` copies of `origins` lie, if they are `stride` apart. */
static struct range repeat(struct survey *survey, struct range origins, size_t count, ptrdiff_t stride)
{
    ptrdiff_t *end = stride < 0 ? &origins.low : &origins.high;
    *end = add(survey, *end, multiply(survey, count - 1, stride));
    return origins;
}

/* Widens `range` by [lb, lb + extent] as seen from each of `origins`. */
static void cover(struct survey *survey, struct range *range, struct range origins, ptrdiff_t lb, ptrdiff_t extent)
{
    ptrdiff_t low = add(survey, origins.low, lb), high = add(survey, origins.high, lb + extent);
    if (!range->exists || low < range->low) range->low = low;
    if (!range->exists || high > range->high) range->high = high;
    range->exists = true;
}

static void survey_blocks(struct survey *survey, struct wf_block block, size_t count, ptrdiff_t stride)
{
    struct wf_datatype *type = survey->type;
    const struct wf_datatype *part = block.type;
    type->depth = WF_MAX(type->depth, part->depth + 1);
    if (count == 0 || block.length == 0 || (part->size == 0 && !part->resized)) return;

    struct range origins = {.low = block.offset, .high = block.offset};
    origins = repeat(survey, repeat(survey, origins, block.length, part->extent), count, stride);
    if (part->resized) cover(survey, &survey->markers, origins, part->lb, part->extent);
    if (part->size == 0) return;

    cover(survey, &survey->data, origins, part->true_lb, part->true_extent);
    cover(survey, &survey->extents, origins, part->lb, part->extent);
    type->made_of = type->size == 0 || type->made_of == part->made_of ? part->made_of : NULL;
    ptrdiff_t copies = multiply(survey, count, block.length);
    type->size = add(survey, type->size, multiply(survey, copies, part->size));
    type->basic_elements += copies * part->basic_elements; /* Neither of these exceeds the size. */
    type->external_size += copies * part->external_size;
    type->alignment = WF_MAX(type->alignment, part->alignment);
}

/* Without explicit bounds, the extent is that of the data, rounded up to the strictest alignment in it. */
static void set_bounds(struct survey *survey)
{
    struct wf_datatype *type = survey->type;
    type->true_lb = survey->data.low;
    type->true_extent = width(survey, survey->data);
    type->resized = survey->markers.exists;
    if (type->resized || type->blocks.unpadded) {
        struct range bounds = type->resized ? survey->markers : survey->extents;
        type->lb = bounds.low;
        type->extent = width(survey, bounds);
    } else {
        type->lb = type->true_lb;
        type->extent = add(survey, type->true_extent, -(size_t)type->true_extent & (type->alignment - 1));
        add(survey, type->lb, type->extent);
    }
}

static size_t count_arrays(const struct wf_blocks *blocks)
{
    return !!blocks->lengths + !!blocks->offsets + !!blocks->types;
}

/* Gives the type its own copy of the blocks, with places in bytes. The arrays follow the type in memory. */
static void adopt_blocks(struct survey *survey, const struct wf_blocks *given)
{
    struct wf_blocks *blocks = &survey->type->blocks;
    ptrdiff_t unit = given->in_extents ? given->type->extent : 1;
    size_t count = given->count;
    int64_t *room = (int64_t *)(survey->type + 1);

    *blocks = *given;
    blocks->in_extents = false;
    blocks->first = multiply(survey, given->first, unit);
    blocks->stride = count > 1 ? multiply(survey, given->stride, unit) : 0;
    if (given->lengths) {
        blocks->lengths = memcpy(room, given->lengths, count * sizeof *room);
        room += count;
    }
    if (given->offsets) {
        for (size_t i = 0; i < count; i++) room[i] = multiply(survey, given->offsets[i], unit);
        blocks->offsets = room;
        room += count;
    }
    if (given->types) blocks->types = memcpy(room, given->types, count * sizeof *given->types);
}

static wf_status survey_type(struct wf_datatype *type, const struct wf_blocks *given, const ptrdiff_t *bounds)
{
    struct survey survey = {.type = type};
    const struct wf_blocks *blocks = &type->blocks;
    adopt_blocks(&survey, given);
    if (!wf_blocks_are_regular(blocks))
        for (size_t i = 0; i < blocks->count; i++) survey_blocks(&survey, wf_block_at(blocks, i), 1, 0);
    else if (blocks->count > 0)
        survey_blocks(&survey, wf_block_at(blocks, 0), blocks->count, blocks->stride);
    if (blocks->type) { /* Even if there are no blocks. */
        type->depth = blocks->type->depth + 1;
        type->made_of = blocks->type->made_of;
    }
    if (bounds) survey.markers = (struct range){true, bounds[0], add(&survey, bounds[0], bounds[1])};
    set_bounds(&survey);

    if (survey.overflow) return wf_fail(WF_ERR_COUNT, "the size or bounds of the new datatype overflow 64 bits");
    if (type->depth > WF_DATATYPE_MAX_DEPTH)
        return wf_fail(WF_ERR_TYPE, "datatypes may be nested at most %d deep", WF_DATATYPE_MAX_DEPTH);
    return WF_OK;
}

static void for_each_part(const struct wf_blocks *blocks, void (*visit)(struct wf_datatype *))
{
    if (blocks->type) visit(blocks->type);
    for (size_t i = 0; blocks->types && i < blocks->count; i++) visit(blocks->types[i]);
}

/* `bounds` is NULL, or an lb and an extent. */
static wf_status create(const struct wf_blocks *blocks, const ptrdiff_t *bounds, struct wf_datatype **result)
{
    struct wf_datatype *type = malloc(sizeof *type + count_arrays(blocks) * blocks->count * sizeof(int64_t));
    if (!type) return wf_no_memory();
    *type = (struct wf_datatype){.references = 1, .alignment = 1};
    wf_status status = survey_type(type, blocks, bounds);
    if (status) {
        free(type);
        return status;
    }
    for_each_part(blocks, wf_datatype_hold);
    *result = type;
    return WF_OK;
}

wf_status wf_datatype_new(const struct wf_blocks *blocks, struct wf_datatype **result)
{
    return create(blocks, NULL, result);
}

wf_status wf_datatype_new_resized(const struct wf_blocks *blocks, ptrdiff_t lb, ptrdiff_t extent,
                                  struct wf_datatype **result)
{
    return create(blocks, (ptrdiff_t[]){lb, extent}, result);
}

wf_status wf_datatype_dup(struct wf_datatype *type, struct wf_datatype **result)
{
    wf_status status =
        create(&(struct wf_blocks){.count = 1, .length = 1, .type = type, .unpadded = true}, NULL, result);
    if (status || !type->committed) return status;
    status = wf_datatype_commit(*result);
    if (status) wf_datatype_destroy(*result);
    return status;
}

void wf_datatype_destroy(struct wf_datatype *type)
{
    while (type->bodies) {
        struct wf_body *body = type->bodies;
        type->bodies = body->next;
        free(body);
    }
    for_each_part(&type->blocks, wf_datatype_release);
    free(type->recipe);
    free(type);
}

bool wf_datatype_fits(const struct wf_datatype *type, size_t count)
{
    if (count == 0 || type->size == 0) return true;
    struct survey survey = {.overflow = count > PTRDIFF_MAX};
    multiply(&survey, count, type->size);
    cover(&survey, &survey.data, repeat(&survey, (struct range){0}, count, type->extent), type->true_lb,
          type->true_extent);
    width(&survey, survey.data);
    return !survey.overflow;
}
