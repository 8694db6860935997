#include "collectives/scratch.h"

#include "providers-glue/base.h"
#include "providers-glue/memory.h"

enum { LONGEST_KEPT = 256 * WF_KIB };

struct wf_scratch_block {
    struct wf_scratch_block *next;
    size_t bytes;
    _Alignas(WF_CACHE_LINE) char memory[];
};

static struct wf_scratch_block *kept[4];

/* The shortest that is long enough. */
static struct wf_scratch_block *take_kept(size_t bytes)
{
    struct wf_scratch_block **best = NULL;
    for (struct wf_scratch_block **place = kept; place < kept + WF_LENGTH(kept); place++)
        if (*place && (*place)->bytes >= bytes && (!best || (*place)->bytes < (*best)->bytes)) best = place;
    if (!best) return NULL;
    struct wf_scratch_block *block = *best;
    *best = NULL;
    return block;
}

void *wf_scratch_block_add(struct wf_scratch_block **list, size_t bytes)
{
    struct wf_scratch_block *block = take_kept(bytes);
    if (!block) {
        if (bytes > PTRDIFF_MAX || !(block = wf_memory_allocate(sizeof *block + bytes, 0))) return NULL;
        block->bytes = bytes;
    }
    block->next = *list;
    *list = block;
    return block->memory;
}

/* The longest stay. Returns the one that does not, if any. */
static struct wf_scratch_block *keep(struct wf_scratch_block *block)
{
    if (block->bytes > LONGEST_KEPT) return block;
    for (struct wf_scratch_block **place = kept; block && place < kept + WF_LENGTH(kept); place++) {
        struct wf_scratch_block *other = *place;
        if (other && other->bytes >= block->bytes) continue;
        *place = block;
        block = other;
    }
    return block;
}

void wf_scratch_blocks_free(struct wf_scratch_block *list)
{
    for (struct wf_scratch_block *next; list; list = next) {
        next = list->next;
        wf_memory_free(keep(list));
    }
}
