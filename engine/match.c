#include "engine/match.h"

enum { SCAN_BEFORE_INDEXING = 8, ANY_SOURCE_BIT = 1, ANY_TAG_BIT = 2 };

void wf_match_queue_init(struct wf_match_queue *queue)
{
    *queue = (struct wf_match_queue){0};
    wf_list_init(&queue->order);
    for (int pattern = 0; pattern < WF_MATCH_PATTERNS; pattern++) queue->last_indexed[pattern] = &queue->order;
}

void wf_match_queue_destroy(struct wf_match_queue *queue)
{
    wf_map_clear(&queue->chains);
    wf_match_queue_init(queue);
}

static struct wf_match_entry *entry_of(struct wf_list *order)
{
    return WF_CONTAINER(order, struct wf_match_entry, order);
}

static struct wf_key key_of(const struct wf_envelope *envelope, int pattern)
{
    uint32_t source = (uint32_t)(pattern & ANY_SOURCE_BIT ? WF_ANY_SOURCE : envelope->source);
    uint32_t tag = (uint32_t)(pattern & ANY_TAG_BIT ? WF_ANY_TAG : envelope->tag);
    return (struct wf_key){envelope->context, (uint64_t)source << 32 | tag};
}

/* Indexes the oldest entry that is not yet, and returns it. When memory runs out the rest are simply scanned. */
static struct wf_match_entry *index_next(struct wf_match_queue *queue, int pattern, size_t chain_offset)
{
    struct wf_list *order = queue->last_indexed[pattern]->next;
    if (order == &queue->order) return NULL;
    struct wf_match_entry *entry = entry_of(order);
    struct wf_list *chain = (struct wf_list *)(void *)((char *)entry + chain_offset);
    struct wf_map_slot *slot = wf_map_claim(&queue->chains, key_of(&entry->envelope, pattern));
    if (!slot) return NULL;
    if (slot->value)
        wf_list_append(slot->value, chain);
    else
        wf_list_init(slot->value = chain);
    entry->indexed |= 1U << pattern;
    queue->last_indexed[pattern] = order;
    return entry;
}

static void unindex(struct wf_match_queue *queue, struct wf_match_entry *entry, int pattern, struct wf_list *chain)
{
    struct wf_map_slot *slot = wf_map_find(&queue->chains, key_of(&entry->envelope, pattern));
    if (wf_list_is_empty(chain))
        wf_map_remove(&queue->chains, slot);
    else if (slot->value == chain)
        slot->value = chain->next;
    wf_list_remove(chain);
    if (queue->last_indexed[pattern] == &entry->order) queue->last_indexed[pattern] = entry->order.previous;
}

/* Looks at up to `most` entries after *cursor, and moves it past them. */
static struct wf_match_entry *scan(struct wf_match_queue *queue, struct wf_list **cursor, size_t most,
                                   const struct wf_envelope *receive, const struct wf_envelope *message)
{
    for (; most && (*cursor)->next != &queue->order; most--) {
        struct wf_match_entry *entry = entry_of(*cursor = (*cursor)->next);
        if (wf_envelope_accepts(receive ? receive : &entry->envelope, message ? message : &entry->envelope))
            return entry;
    }
    return NULL;
}

/* ---- Receives: each is in one chain, under its own envelope, and a message looks under four ---- */

struct wf_posted *wf_posted_search(struct wf_match_queue *queue, const struct wf_envelope *message)
{
    struct wf_list *cursor = &queue->order;
    struct wf_match_entry *entry = scan(queue, &cursor, SCAN_BEFORE_INDEXING, NULL, message);
    if (entry || cursor->next == &queue->order) return (struct wf_posted *)entry;

    while ((entry = index_next(queue, 0, offsetof(struct wf_posted, chain))))
        ((struct wf_posted *)entry)->age = queue->next_age++;
    struct wf_posted *oldest = NULL;
    for (int pattern = 0; pattern < WF_MATCH_PATTERNS; pattern++) {
        struct wf_map_slot *slot = wf_map_find(&queue->chains, key_of(message, pattern));
        struct wf_posted *posted = slot ? WF_CONTAINER(slot->value, struct wf_posted, chain) : NULL;
        if (posted && (!oldest || posted->age < oldest->age)) oldest = posted;
    }
    cursor = queue->last_indexed[0];
    return oldest ? oldest : (struct wf_posted *)scan(queue, &cursor, SIZE_MAX, NULL, message);
}

void wf_posted_unindex(struct wf_match_queue *queue, struct wf_posted *posted)
{
    unindex(queue, &posted->entry, 0, &posted->chain);
}

/* ---- Messages: each is in up to four chains, and a receive looks under one ---- */

struct wf_unmatched *wf_unmatched_find(struct wf_match_queue *queue, const struct wf_envelope *receive)
{
    struct wf_list *cursor = &queue->order;
    struct wf_match_entry *entry = scan(queue, &cursor, SCAN_BEFORE_INDEXING, receive, NULL);
    if (entry || cursor->next == &queue->order) return (struct wf_unmatched *)entry;

    int pattern =
        (receive->source == WF_ANY_SOURCE ? ANY_SOURCE_BIT : 0) | (receive->tag == WF_ANY_TAG ? ANY_TAG_BIT : 0);
    size_t offset = offsetof(struct wf_unmatched, chains) + (size_t)pattern * sizeof(struct wf_list);
    while (index_next(queue, pattern, offset)) {
    }
    struct wf_map_slot *slot = wf_map_find(&queue->chains, key_of(receive, pattern));
    if (slot) return (struct wf_unmatched *)(void *)((char *)slot->value - offset);
    cursor = queue->last_indexed[pattern];
    return (struct wf_unmatched *)scan(queue, &cursor, SIZE_MAX, receive, NULL);
}

void wf_unmatched_remove(struct wf_match_queue *queue, struct wf_unmatched *unmatched)
{
    for (int pattern = 0; unmatched->entry.indexed >> pattern; pattern++)
        if (unmatched->entry.indexed >> pattern & 1)
            unindex(queue, &unmatched->entry, pattern, &unmatched->chains[pattern]);
    wf_list_remove(&unmatched->entry.order);
}
