/* Each loop is written once. Inlining it with constant arguments makes a version per direction and class of size. */
#include "engine/datatype/copy.h"

#include <string.h>

#define SPECIALISED static inline __attribute__((always_inline))

enum direction { PACK, UNPACK };

/* A run of up to twice this size is copied inline. Longer ones repay a call of memcpy. */
enum { LARGEST_WORD = 64 };

struct series {
    enum direction direction;
    uintptr_t memory;
    char *packed;
    size_t count, size, packed_stride;
    bool listed; /* By `offsets`; otherwise by `stride`. */
    ptrdiff_t stride;
    const ptrdiff_t *offsets;
};

SPECIALISED void copy(enum direction direction, uintptr_t memory, char *packed, size_t size)
{
    if (direction == PACK)
        memcpy(packed, (const void *)memory, size);
    else
        memcpy((void *)memory, packed, size);
}

/* Any size from `word` to twice that is two moves that overlap. */
SPECIALISED void copy_ends(enum direction direction, uintptr_t memory, char *packed, size_t size, size_t word)
{
    copy(direction, memory, packed, word);
    copy(direction, memory + size - word, packed + size - word, word);
}

SPECIALISED uintptr_t address(const struct series *series, size_t i)
{
    return series->memory + (series->listed ? (uintptr_t)series->offsets[i] : i * series->stride);
}

SPECIALISED void copy_exactly(struct series series, size_t size)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < series.count; i++)
        copy(series.direction, address(&series, i), series.packed + i * series.packed_stride, size);
}

SPECIALISED void copy_by_ends(struct series series, size_t word)
{
    for (size_t i = 0; i < series.count; i++)
        copy_ends(series.direction, address(&series, i), series.packed + i * series.packed_stride, series.size, word);
}

/* Packed bytes are usually bound for another core, so stores to them wait long for their cache lines. Gathering words
 * of 4 or 8 bytes into wide stores lets the store queue reach more lines at a time. */
SPECIALISED void copy_words(struct series series, size_t size)
{
    typedef uint32_t four_words __attribute__((vector_size(16)));
    typedef uint64_t two_words __attribute__((vector_size(16)));
    typedef uint32_t word32 __attribute__((aligned(1), may_alias));
    typedef uint64_t word64 __attribute__((aligned(1), may_alias));

    for (; series.direction == PACK && series.packed_stride == size && series.count >= 4; series.count -= 4) {
        uintptr_t a = address(&series, 0), b = address(&series, 1), c = address(&series, 2), d = address(&series, 3);
        if (size == 4) {
            four_words words = {*(word32 *)a, *(word32 *)b, *(word32 *)c, *(word32 *)d};
            memcpy(series.packed, &words, sizeof words);
        } else {
            two_words low = {*(word64 *)a, *(word64 *)b}, high = {*(word64 *)c, *(word64 *)d};
            memcpy(series.packed, &low, sizeof low);
            memcpy(series.packed + sizeof low, &high, sizeof high);
        }
        series.packed += 4 * size;
        if (series.listed)
            series.offsets += 4;
        else
            series.memory = address(&series, 4);
    }
    copy_exactly(series, size);
}

SPECIALISED void copy_series(struct series series)
{
    switch (series.size) {
    case 1:
        return copy_exactly(series, 1);
    case 2:
        return copy_exactly(series, 2);
    case 3:
        return copy_by_ends(series, 2);
    case 4:
        return copy_words(series, 4);
    case 5 ... 7:
        return copy_by_ends(series, 4);
    case 8:
        return copy_words(series, 8);
    case 9 ... 15:
        return copy_by_ends(series, 8);
    case 16:
        return copy_exactly(series, 16);
    case 17 ... 32:
        return copy_by_ends(series, 16);
    case 33 ... LARGEST_WORD:
        return copy_by_ends(series, 32);
    case LARGEST_WORD + 1 ... 2 * LARGEST_WORD:
        return copy_by_ends(series, LARGEST_WORD);
    default:
        return copy_exactly(series, series.size);
    }
}

SPECIALISED void copy_one(enum direction direction, uintptr_t memory, char *packed, size_t size)
{
    if (size > 64 || size < 4)
        copy(direction, memory, packed, size);
    else if (size > 32)
        copy_ends(direction, memory, packed, size, 32);
    else if (size > 16)
        copy_ends(direction, memory, packed, size, 16);
    else if (size >= 8)
        copy_ends(direction, memory, packed, size, 8);
    else
        copy_ends(direction, memory, packed, size, 4);
}

SPECIALISED void copy_ragged(enum direction direction, uintptr_t memory, char *packed, size_t count,
                             const size_t *starts, const ptrdiff_t *offsets)
{
    for (size_t i = 0; i < count; i++) {
        size_t size = starts[i + 1] - starts[i];
        copy_one(direction, memory + offsets[i], packed, size);
        packed += size;
    }
}

#define DEFINE_COPIER(name, DIRECTION)                                                                                 \
    static void name##_one(uintptr_t memory, char *packed, size_t size)                                                \
    {                                                                                                                  \
        copy_one(DIRECTION, memory, packed, size);                                                                     \
    }                                                                                                                  \
    static void name##_strided(uintptr_t memory, char *packed, size_t count, size_t size, ptrdiff_t stride,            \
                               size_t packed_stride)                                                                   \
    {                                                                                                                  \
        copy_series((struct series){DIRECTION, memory, packed, count, size, packed_stride, .stride = stride});         \
    }                                                                                                                  \
    static void name##_listed(uintptr_t memory, char *packed, size_t count, size_t size, const ptrdiff_t *offsets)     \
    {                                                                                                                  \
        copy_series((struct series){DIRECTION, memory, packed, count, size, size, true, .offsets = offsets});          \
    }                                                                                                                  \
    static void name##_ragged(uintptr_t memory, char *packed, size_t count, const size_t *starts,                      \
                              const ptrdiff_t *offsets)                                                                \
    {                                                                                                                  \
        copy_ragged(DIRECTION, memory, packed, count, starts, offsets);                                                \
    }                                                                                                                  \
    const struct wf_copier name = {name##_one, name##_strided, name##_listed, name##_ragged}

DEFINE_COPIER(wf_packer, PACK);
DEFINE_COPIER(wf_unpacker, UNPACK);
