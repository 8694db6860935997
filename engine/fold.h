/* Reducing a message as it arrives. */
#pragma once

#include "providers-glue/base.h"

/* out[i] = left[i] op right[i]. `out` may be either operand, and none need be aligned. */
typedef void wf_combine(void *out, const void *left, const void *right, size_t count);

/* Makes a receive combine what arrives with `operand`, straight out of the provider's memory, and store the result
 * in its buffer. Both buffers are contiguous, and `element` is a power of two up to 64 bytes. */
struct wf_fold {
    wf_combine *combine;
    const char *operand; /* May be the receive's own buffer. */
    size_t element;
    bool arrival_is_left;
};
