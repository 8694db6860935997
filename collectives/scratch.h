/* Blocks of working space for schedules. A few are kept for the next, since the allocator takes longer than a short
 * collective. */
#pragma once

#include <stddef.h>

struct wf_scratch_block;

/* Adds a block to a list, which starts as NULL, and returns its memory. NULL when memory runs out. */
void *wf_scratch_block_add(struct wf_scratch_block **list, size_t bytes);
void wf_scratch_blocks_free(struct wf_scratch_block *list);
