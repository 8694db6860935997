/* external32: big-endian, unaligned, with fixed sizes, and with long double as IEEE binary128. */
#include <endian.h>
#include <string.h>

#include "engine/datatype/datatype.h"

/* A number in both of its places. */
struct number {
    const struct wf_datatype *type;
    size_t width, external_width;
    unsigned char *native, *external;
};

/* Copies a number between the machine's byte order and big-endian. */
static inline void reorder(unsigned char *to, const unsigned char *from, size_t width)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < width; i++) to[i] = from[BYTE_ORDER == BIG_ENDIAN ? i : width - 1 - i];
}

static inline void reorder_each(unsigned char *restrict to, const unsigned char *restrict from, size_t count,
                                size_t width)
{
    for (size_t i = 0; i < count; i++) reorder(to + i * width, from + i * width, width);
}

/* The common widths are constants, so that each number takes one instruction. */
static void reorder_all(unsigned char *to, const unsigned char *from, size_t count, size_t width)
{
    if (width == 1)
        memcpy(to, from, count);
    else if (width == 4)
        reorder_each(to, from, count, 4);
    else if (width == 8)
        reorder_each(to, from, count, 8);
    else
        reorder_each(to, from, count, width);
}

static unsigned char *low_bytes(const struct number *at)
{
    return at->native + (BYTE_ORDER == BIG_ENDIAN ? at->width - at->external_width : 0);
}

static bool is_just_reordered(const struct number *at)
{
    return at->width == at->external_width && at->type->scalar != WF_SCALAR_LONG_DOUBLE &&
           at->type->family != WF_FAMILY_LOGICAL;
}

/* Outside, any bit may stand for true. Compilers know only 1. */
static void copy_truth(unsigned char *to, size_t lowest, const unsigned char *from, size_t width)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < width; i++) bits |= from[i];
    memset(to, 0, width);
    to[lowest] = bits != 0;
}

static void export_one(const struct number *at)
{
    if (at->type->family == WF_FAMILY_LOGICAL) {
        copy_truth(at->external, at->width - 1, at->native, at->width);
    } else if (at->type->scalar == WF_SCALAR_LONG_DOUBLE) {
        long double value;
        memcpy(&value, at->native, sizeof value);
        wf_quad wide = value;
        reorder(at->external, (const unsigned char *)&wide, sizeof wide);
    } else {
        reorder(at->external, low_bytes(at), at->external_width);
    }
}

static void import_one(const struct number *at)
{
    if (at->type->family == WF_FAMILY_LOGICAL) {
        copy_truth(at->native, BYTE_ORDER == BIG_ENDIAN ? at->width - 1 : 0, at->external, at->width);
    } else if (at->type->scalar == WF_SCALAR_LONG_DOUBLE) {
        wf_quad wide;
        reorder((unsigned char *)&wide, at->external, sizeof wide);
        long double value = (long double)wide;
        memcpy(at->native, &value, WF_LONG_DOUBLE_BYTES);
    } else {
        bool negative = at->type->scalar <= WF_SCALAR_INT128 && at->external[0] >= 0x80;
        memset(at->native, negative ? 0xff : 0, at->width);
        reorder(low_bytes(at), at->external, at->external_width);
    }
}

static void convert_basic(const struct wf_datatype *type, uintptr_t memory, size_t count, unsigned char *external,
                          bool exporting)
{
    size_t parts = type->family == WF_FAMILY_COMPLEX ? 2 : 1;
    struct number at = {type, type->size / parts, type->external_size / parts, (unsigned char *)memory, external};
    count *= parts;
    if (is_just_reordered(&at))
        return reorder_all(exporting ? at.external : at.native, exporting ? at.native : at.external, count, at.width);
    for (; count > 0; count--, at.native += at.width, at.external += at.external_width)
        (exporting ? export_one : import_one)(&at);
}

/* Follows the type map, since a plan has forgotten which numbers its bytes are. */
static void convert(const struct wf_datatype *type, uintptr_t memory, size_t count, unsigned char *external,
                    bool exporting)
{
    if (count == 0 || type->size == 0) return;
    if (wf_datatype_is_basic(type)) return convert_basic(type, memory, count, external, exporting);
    for (; count > 0; count--, memory += type->extent) {
        for (size_t i = 0; i < type->blocks.count; i++) {
            struct wf_block block = wf_block_at(&type->blocks, i);
            convert(block.type, memory + block.offset, block.length, external, exporting);
            external += block.length * block.type->external_size;
        }
    }
}

void wf_datatype_export(const struct wf_datatype *type, const void *base, size_t count, void *external)
{
    convert(type, (uintptr_t)base, count, external, true);
}

void wf_datatype_import(const struct wf_datatype *type, void *base, size_t count, const void *external)
{
    convert(type, (uintptr_t)base, count, (unsigned char *)external, false);
}
