/* Matching receives with messages, in MPI's order and in constant time.
 *
 * Both sides wait in queues, oldest first. Most programs match at the head, which needs no hashing. When a search
 * gets past the first few entries, the queue is indexed; an entry is indexed at most once for each kind of search. */
#pragma once

#include "engine/map.h"
#include "providers-glue/list.h"

enum { WF_ANY_SOURCE = -1, WF_ANY_TAG = -1 };

/* A message's, or with wildcards a receive's. */
struct wf_envelope {
    uint64_t context;
    int32_t source, tag;
};

static inline void wf_envelope_assign(struct wf_envelope *to, const struct wf_envelope *from)
{
    to->context = from->context;
    to->source = from->source;
    to->tag = from->tag;
}

enum { WF_MATCH_PATTERNS = 4 }; /* Exact, any source, any tag, and both. */

struct wf_match_entry {
    struct wf_envelope envelope;
    struct wf_list order;
    unsigned indexed; /* A bit for each chain that it is in. */
};

struct wf_posted {
    struct wf_match_entry entry;
    struct wf_list chain;
    uint64_t age;
};

struct wf_unmatched {
    struct wf_match_entry entry;
    struct wf_list chains[WF_MATCH_PATTERNS];
};

struct wf_match_queue {
    struct wf_list order;
    struct wf_list *last_indexed[WF_MATCH_PATTERNS];
    struct wf_map chains; /* From an envelope to the oldest in a circle of the entries that it finds. */
    uint64_t next_age;
};

void wf_match_queue_init(struct wf_match_queue *queue);
void wf_match_queue_destroy(struct wf_match_queue *queue);

static inline bool wf_envelope_accepts(const struct wf_envelope *receive, const struct wf_envelope *message)
{
    return WF_LIKELY(receive->context == message->context) &&
           (WF_LIKELY(receive->source == message->source) || receive->source == WF_ANY_SOURCE) &&
           (WF_LIKELY(receive->tag == message->tag) || receive->tag == WF_ANY_TAG);
}

static inline void wf_match_append(struct wf_match_queue *queue, struct wf_match_entry *entry)
{
    entry->indexed = 0;
    wf_list_append(&queue->order, &entry->order);
}

struct wf_posted *wf_posted_search(struct wf_match_queue *queue, const struct wf_envelope *message);
void wf_posted_unindex(struct wf_match_queue *queue, struct wf_posted *posted);

static inline void wf_posted_remove(struct wf_match_queue *queue, struct wf_posted *posted)
{
    if (WF_UNLIKELY(posted->entry.indexed)) wf_posted_unindex(queue, posted);
    wf_list_remove(&posted->entry.order);
}

/* Removes and returns the oldest receive that accepts the message, if any. */
static inline struct wf_posted *wf_posted_take(struct wf_match_queue *queue, const struct wf_envelope *message)
{
    if (wf_list_is_empty(&queue->order)) return NULL;
    struct wf_posted *posted = WF_CONTAINER(queue->order.next, struct wf_posted, entry.order);
    if (WF_UNLIKELY(!wf_envelope_accepts(&posted->entry.envelope, message)) &&
        !(posted = wf_posted_search(queue, message)))
        return NULL;
    wf_posted_remove(queue, posted);
    return posted;
}

/* The oldest message that the receive accepts, if any. */
struct wf_unmatched *wf_unmatched_find(struct wf_match_queue *queue, const struct wf_envelope *receive);
void wf_unmatched_remove(struct wf_match_queue *queue, struct wf_unmatched *unmatched);
