#include "engine/datatype/array.h"

struct wf_dimension wf_dimension_dealt(int64_t size, int64_t length, int rank, int ranks)
{
    struct wf_dimension dimension = {.size = size, .length = length};
    if (__builtin_mul_overflow(length, rank, &dimension.first)) dimension.first = size;
    if (__builtin_mul_overflow(length, ranks, &dimension.period)) dimension.period = 0;
    return dimension;
}

/* `whole`, and then `rest` more rows from index `at`. */
static wf_status new_with_rest(const struct wf_blocks *whole, int64_t at, int64_t rest, ptrdiff_t extent,
                               struct wf_datatype **result)
{
    struct wf_datatype *parts[] = {NULL, whole->type};
    wf_status status = wf_datatype_new(whole, &parts[0]);
    if (status) return status;
    struct wf_blocks both = {
        .count = 2, .types = parts, .lengths = (int64_t[]){1, rest}, .stride = at * whole->type->extent};
    status = wf_datatype_new_resized(&both, 0, extent, result);
    wf_datatype_release(parts[0]);
    return status;
}

static wf_status select_rows(struct wf_datatype *row, const struct wf_dimension *dimension, struct wf_datatype **result)
{
    ptrdiff_t extent;
    if (__builtin_mul_overflow(dimension->size, row->extent, &extent))
        return wf_fail(WF_ERR_COUNT, "the extent of the array overflows 64 bits");

    int64_t first = WF_MIN(dimension->first, dimension->size), left = dimension->size - first;
    struct wf_blocks blocks = {
        .count = 1, .length = WF_MIN(dimension->length, left), .first = first, .type = row, .in_extents = true};
    if (dimension->period > 0 && dimension->period < left) {
        blocks.stride = dimension->period;
        blocks.count = (left - blocks.length) / blocks.stride + 1;
        int64_t last = first + (int64_t)(blocks.count - 1) * blocks.stride;
        int64_t rest = dimension->size - last - blocks.stride;
        if (rest > 0) return new_with_rest(&blocks, last + blocks.stride, rest, extent, result);
    }
    return wf_datatype_new_resized(&blocks, 0, extent, result);
}

wf_status wf_datatype_new_array(struct wf_datatype *element, const struct wf_dimension *dimensions, size_t count,
                                struct wf_datatype **result)
{
    struct wf_datatype *type = element;
    wf_datatype_hold(type);
    for (size_t i = 0; i < count; i++) {
        struct wf_datatype *row = type;
        wf_status status = select_rows(row, &dimensions[i], &type);
        wf_datatype_release(row);
        if (status) return status;
    }
    *result = type;
    return WF_OK;
}
