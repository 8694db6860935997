/* The innermost loops of packing: many runs at a time, with the choice of instructions made once for all of them. */
#pragma once

#include "providers-glue/base.h"

/* One direction's loops. The user's memory is named by integers, since a type may count from address 0. */
struct wf_copier {
    void (*one)(uintptr_t memory, char *packed, size_t size);
    /* Run i is at memory + i * stride, and at packed + i * packed_stride. */
    void (*strided)(uintptr_t memory, char *packed, size_t count, size_t size, ptrdiff_t stride, size_t packed_stride);
    /* Run i is at memory + offsets[i]. */
    void (*listed)(uintptr_t memory, char *packed, size_t count, size_t size, const ptrdiff_t *offsets);
    /* The same, and has starts[i + 1] - starts[i] bytes. */
    void (*ragged)(uintptr_t memory, char *packed, size_t count, const size_t *starts, const ptrdiff_t *offsets);
};

extern const struct wf_copier wf_packer, wf_unpacker;
