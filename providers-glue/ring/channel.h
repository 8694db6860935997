/* One direction between two processes: a ring in shared memory with one writer and one reader. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "providers-glue/list.h"
#include "providers-glue/ring/ring.h"

enum {
    WF_RING_SEGMENT_BYTES = 64 * WF_KIB,
    WF_RING_SHORT_BYTES = 32, /* A body that fits in its slot. Longer ones fill the slots that follow. */
    WF_RING_SLACK = WF_RING_INLINE_BYTES / WF_CACHE_LINE, /* The last message of a lap may run on past the end. */
    WF_RING_SLOTS = WF_RING_SEGMENT_BYTES / WF_CACHE_LINE - WF_RING_SLACK - 4,
    WF_RING_CHUNKS = 64,
    WF_RING_POOL_BYTES = WF_RING_CHUNKS * WF_RING_BODY_BYTES,
    WF_RING_CHUNKS_EACH = 16, /* One writer's share of the pool. */
};

struct wf_ring_slot {
    _Atomic uint32_t turn; /* Position + 1, written last. */
    uint16_t bytes;
    uint16_t chunk; /* Index + 1 of the pool chunk that holds the body, or 0. */
    char head[WF_RING_HEAD_BYTES];
    char body[WF_RING_SHORT_BYTES];
};

/* Bits of a bell, which its owner sets and the other side looks at after each store that it might be waiting for. */
enum { WF_BELL_ASLEEP = 1, WF_BELL_FENCE = 2 /* One side has no membarrier, so both use real fences. */ };

/* Pairs of lines, because processors fetch the neighbour of a line too. */
struct wf_ring_segment {
    _Alignas(2 * WF_CACHE_LINE) _Atomic uint64_t consumed; /* The reader's position, published now and then. */
    _Alignas(2 * WF_CACHE_LINE) _Atomic uint32_t reader_bell;
    _Atomic uint32_t writer_bell;
    _Alignas(2 * WF_CACHE_LINE) struct wf_ring_slot slots[WF_RING_SLOTS + WF_RING_SLACK];
};

_Static_assert(WF_RING_CHUNKS == 64, "one word lists the free chunks");
_Static_assert(sizeof(struct wf_ring_slot) == WF_CACHE_LINE, "a short message is one cache line");
_Static_assert(sizeof(struct wf_ring_segment) == WF_RING_SEGMENT_BYTES, "the documented cost of a peer");

/* Positions count slots over all laps. */
struct wf_ring_cursor {
    struct wf_ring_slot *slot;
    uint64_t position;
};

/* What both ends have. The socket carried the segment, and stays as doorbell and death notice. */
struct wf_ring_end {
    struct wf_ring_cursor at;
    struct wf_ring_segment *segment; /* NULL in a reader that awaits its greeting. */
    void *peer;
    int socket;
    bool writes;
    struct wf_list node;
};

struct wf_ring_pool {
    char *memory;
    int descriptor;
    uint64_t free; /* A bit for each chunk. The lowest goes first, so that prefetchers run on from one into the next. */
    uint64_t familiar; /* Others cost page faults and cache, so loans are called in before one is taken. */
    struct wf_list writers;

    /* The latest run of messages that took chunks, which the next is likely to resemble. */
    struct wf_ring_run {
        struct wf_ring_writer *writer; /* Of its last message. NULL when there is nothing more to warm. */
        size_t count, bytes;           /* The bytes of its first. */
        bool over;
        uint64_t cold;     /* The chunks that the next will take, and that are still to be warmed. */
        size_t warm_bytes; /* Of the lowest of those. */
    } run;
};

struct wf_ring_writer {
    struct wf_ring_end end;
    uint64_t limit; /* Slots before this position are known to be free. */
    uint32_t bytes; /* Of the reserved message, as is `chunk`. */
    uint16_t chunk;
    bool starved; /* The last reserve found no room. */
    pid_t pid;
    struct wf_ring_pool *pool;
    unsigned first_loan, loan_count;
    struct {
        uint64_t position;
        uint8_t chunk;
    } loans[WF_RING_CHUNKS_EACH];
};

struct wf_ring_reader {
    struct wf_ring_end end;
    uint64_t published;
    const char *pool;
    bool broken; /* Refused, or not well formed: nothing more is read. */
};

void wf_ring_pool_init(struct wf_ring_pool *pool, char *memory, int descriptor);

void wf_ring_pool_warm(struct wf_ring_pool *pool);

/* The writer joins the pool's list until it stops. */
void wf_ring_writer_start(struct wf_ring_writer *writer, struct wf_ring_segment *segment, struct wf_ring_pool *pool);
void wf_ring_writer_stop(struct wf_ring_writer *writer);
struct wf_ring_space wf_ring_reserve(struct wf_ring_writer *writer, size_t bytes);
struct wf_ring_space wf_ring_reserve_up_to(struct wf_ring_writer *writer, size_t *bytes);
void wf_ring_commit(struct wf_ring_writer *writer);
bool wf_ring_settled(struct wf_ring_writer *writer);

/* Whether the reader has made room since a reserve last failed. */
bool wf_ring_writer_relieved(const struct wf_ring_writer *writer);

void wf_ring_reader_start(struct wf_ring_reader *reader, struct wf_ring_segment *segment, const char *pool);

static inline bool wf_ring_has_message(const struct wf_ring_reader *reader)
{
    const struct wf_ring_cursor *at = &reader->end.at;
    return atomic_load_explicit(&at->slot->turn, memory_order_acquire) == (uint32_t)(at->position + 1);
}

/* Delivers up to a ring's worth of messages, of which there is at least one. Returns whether any was consumed. */
bool wf_ring_read(struct wf_ring_reader *reader, wf_ring_deliver *deliver);
