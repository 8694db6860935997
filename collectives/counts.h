/* A caller's array of counts or displacements, read in place whether its elements have 32 bits or 64. */
#pragma once

#include "providers-glue/base.h"

struct wf_counts {
    const void *values;
    bool is_wide;
};

#define WF_COUNTS(array) ((struct wf_counts){.values = (array), .is_wide = sizeof *(array) == sizeof(int64_t)})

static inline int64_t wf_counts_at(struct wf_counts counts, size_t index)
{
    return counts.is_wide ? ((const int64_t *)counts.values)[index] : ((const int32_t *)counts.values)[index];
}
