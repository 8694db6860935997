#include "providers-glue/ring/channel.h"

#include <string.h>
#include <sys/socket.h>

#include "providers-glue/fence.h"

enum {
    PUBLISH_EVERY = WF_RING_SLOTS / 8,
    FETCH_AHEAD = 4,
    POOL_IS_QUICKER = 512,      /* Past this, since a chunk can be warmed and needs no defusing. */
    MOST_WARMED = 128 * WF_KIB, /* Later pieces are written while the reader is busy anyway. */
    WARMED_AT_ONCE = 4 * WF_KIB,
};

/* ---- Both ends ---- */

static size_t slots_for(size_t bytes, unsigned chunk)
{
    return bytes <= WF_RING_SHORT_BYTES || chunk ? 1 : 1 + (bytes + WF_CACHE_LINE - 1) / WF_CACHE_LINE;
}

static void advance(struct wf_ring_end *end, size_t slots)
{
    struct wf_ring_slot *first = end->segment->slots;
    size_t left = WF_RING_SLOTS - (size_t)(end->at.slot - first);
    if (WF_LIKELY(slots < left))
        end->at = (struct wf_ring_cursor){end->at.slot + slots, end->at.position + slots};
    else
        end->at = (struct wf_ring_cursor){first, end->at.position + left};
}

static void start(struct wf_ring_end *end, struct wf_ring_segment *segment)
{
    end->segment = segment;
    end->at = (struct wf_ring_cursor){segment->slots, 0};
    if (wf_fences_available()) return;
    atomic_fetch_or(&segment->reader_bell, WF_BELL_FENCE);
    atomic_fetch_or(&segment->writer_bell, WF_BELL_FENCE);
}

static WF_NOINLINE void ring_bell(const struct wf_ring_end *end, _Atomic uint32_t *bell)
{
    /* A full socket already holds a ring, and a closed one is noticed elsewhere. */
    if (atomic_fetch_and(bell, ~(uint32_t)WF_BELL_ASLEEP) & WF_BELL_ASLEEP)
        (void)send(end->socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* Follows a store that the other side may be waiting for. A sleeper's membarrier orders the two for us. */
static void wake(const struct wf_ring_end *end, _Atomic uint32_t *bell)
{
    atomic_signal_fence(memory_order_seq_cst);
    if (WF_UNLIKELY(atomic_load_explicit(bell, memory_order_relaxed))) ring_bell(end, bell);
}

/* ---- Writing ---- */

void wf_ring_pool_init(struct wf_ring_pool *pool, char *memory, int descriptor)
{
    *pool = (struct wf_ring_pool){
        .memory = memory, .descriptor = descriptor, .free = UINT64_MAX, .familiar = (1U << WF_RING_CHUNKS_EACH) - 1};
    wf_list_init(&pool->writers);
}

void wf_ring_writer_start(struct wf_ring_writer *writer, struct wf_ring_segment *segment, struct wf_ring_pool *pool)
{
    start(&writer->end, segment);
    writer->end.writes = true;
    writer->limit = WF_RING_SLOTS;
    writer->pool = pool;
    wf_list_append(&pool->writers, &writer->end.node);
}

static void return_loans(struct wf_ring_writer *writer, uint64_t consumed)
{
    struct wf_ring_pool *pool = writer->pool;
    while (writer->loan_count && writer->loans[writer->first_loan].position < consumed) {
        pool->free |= UINT64_C(1) << writer->loans[writer->first_loan].chunk;
        writer->first_loan = (writer->first_loan + 1) % WF_RING_CHUNKS_EACH;
        writer->loan_count--;
    }
}

void wf_ring_writer_stop(struct wf_ring_writer *writer)
{
    return_loans(writer, UINT64_MAX);
    if (writer->pool->run.writer == writer) writer->pool->run = (struct wf_ring_run){.over = true};
    wf_list_remove(&writer->end.node);
}

static void catch_up(struct wf_ring_writer *writer)
{
    uint64_t consumed = atomic_load_explicit(&writer->end.segment->consumed, memory_order_acquire);
    writer->limit = consumed + WF_RING_SLOTS;
    return_loans(writer, consumed);
}

static bool has_room(struct wf_ring_writer *writer, size_t slots)
{
    if (writer->end.at.position + slots > writer->limit) catch_up(writer);
    return writer->end.at.position + slots <= writer->limit;
}

static bool has_chunk(struct wf_ring_writer *writer)
{
    struct wf_ring_pool *pool = writer->pool;
    if (writer->loan_count == WF_RING_CHUNKS_EACH) catch_up(writer);
    if (writer->loan_count == WF_RING_CHUNKS_EACH) return false;
    if (pool->free & pool->familiar) return true;
    WF_LIST_EACH (node, &pool->writers) {
        struct wf_ring_writer *other = WF_CONTAINER(node, struct wf_ring_writer, end.node);
        /* A starved writer's limit is how wf_ring_writer_relieved() sees news. */
        if (other->loan_count) return_loans(other, atomic_load(&other->end.segment->consumed));
    }
    return pool->free;
}

static uint64_t but_lowest(uint64_t chunks)
{
    return chunks & (chunks - 1);
}

static char *lowest_chunk(const struct wf_ring_pool *pool, uint64_t chunks)
{
    return pool->memory + (size_t)__builtin_ctzll(chunks) * WF_RING_BODY_BYTES;
}

static void extend_run(struct wf_ring_run *run, struct wf_ring_writer *writer, size_t bytes)
{
    if (run->over) run->count = 0;
    if (run->count++ == 0) run->bytes = bytes;
    run->writer = writer;
    run->over = false;
}

static void end_run(struct wf_ring_pool *pool)
{
    struct wf_ring_run *run = &pool->run;
    size_t count = WF_MIN(WF_MIN(run->count, MOST_WARMED / run->bytes), WF_RING_CHUNKS_EACH / 2);
    if (run->writer->loan_count + run->count > WF_RING_CHUNKS_EACH) catch_up(run->writer);
    uint64_t later = pool->free;
    while (count--) later = but_lowest(later);
    run->cold = pool->free & ~later;
    run->warm_bytes = 0;
    run->over = true;
}

/* A chunk's lines are in its last reader's cache, and between distant cores taking them back is a third of a message's
 * time. Unlike a prefetch, memset does it without fetching the old contents. */
void wf_ring_pool_warm(struct wf_ring_pool *pool)
{
    struct wf_ring_run *run = &pool->run;
    if (WF_LIKELY(!run->writer)) return;
    if (!run->over) end_run(pool);
    if (!run->cold) {
        run->writer = NULL;
        return;
    }
    size_t bytes = WF_MIN(wf_round_up(run->bytes - run->warm_bytes, WF_CACHE_LINE), WARMED_AT_ONCE);
    memset(lowest_chunk(pool, run->cold) + run->warm_bytes, 0, bytes);
    run->warm_bytes += bytes;
    if (run->warm_bytes < run->bytes) return;
    run->cold = but_lowest(run->cold);
    run->warm_bytes = 0;
}

static WF_NOINLINE struct wf_ring_space reserve_long(struct wf_ring_writer *writer, size_t bytes)
{
    struct wf_ring_slot *slot = writer->end.at.slot;
    struct wf_ring_pool *pool = writer->pool;
    bool pooled = bytes > POOL_IS_QUICKER && has_chunk(writer);
    writer->starved = (!pooled && bytes > WF_RING_INLINE_BYTES) || !has_room(writer, slots_for(bytes, pooled));
    if (writer->starved) return (struct wf_ring_space){0};
    if (!pooled)
        return (struct wf_ring_space){slot->head, bytes <= WF_RING_SHORT_BYTES ? slot->body : (char *)(slot + 1)};

    char *body = lowest_chunk(pool, pool->free);
    uint8_t chunk = (uint8_t)__builtin_ctzll(pool->free);
    pool->free = but_lowest(pool->free);
    pool->familiar |= UINT64_C(1) << chunk;
    extend_run(&pool->run, writer, bytes);
    unsigned loan = (writer->first_loan + writer->loan_count++) % WF_RING_CHUNKS_EACH;
    writer->loans[loan].position = writer->end.at.position;
    writer->loans[loan].chunk = chunk;
    writer->chunk = chunk + 1;
    return (struct wf_ring_space){slot->head, body};
}

struct wf_ring_space wf_ring_reserve(struct wf_ring_writer *writer, size_t bytes)
{
    struct wf_ring_slot *slot = writer->end.at.slot;
    writer->bytes = (uint32_t)bytes;
    writer->chunk = 0;
    if (WF_UNLIKELY(bytes > WF_RING_SHORT_BYTES || writer->end.at.position >= writer->limit))
        return reserve_long(writer, bytes);
    return (struct wf_ring_space){slot->head, slot->body};
}

struct wf_ring_space wf_ring_reserve_up_to(struct wf_ring_writer *writer, size_t *bytes)
{
    struct wf_ring_space space = wf_ring_reserve(writer, *bytes);
    if (space.head || writer->loan_count || *bytes <= WF_RING_INLINE_BYTES) return space;
    *bytes = WF_RING_INLINE_BYTES;
    return wf_ring_reserve(writer, *bytes);
}

bool wf_ring_settled(struct wf_ring_writer *writer)
{
    catch_up(writer);
    writer->starved = writer->loan_count > 0;
    return !writer->starved;
}

void wf_ring_commit(struct wf_ring_writer *writer)
{
    struct wf_ring_end *end = &writer->end;
    struct wf_ring_slot *slot = end->at.slot;
    size_t slots = slots_for(writer->bytes, writer->chunk);
    slot->bytes = (uint16_t)writer->bytes;
    slot->chunk = writer->chunk;
    atomic_store_explicit(&slot->turn, (uint32_t)(end->at.position + 1), memory_order_release);
    advance(end, slots);
    wake(end, &end->segment->reader_bell);
    if (slots == 1) wf_prefetch_to_write(end->at.slot + FETCH_AHEAD);
}

bool wf_ring_writer_relieved(const struct wf_ring_writer *writer)
{
    return atomic_load(&writer->end.segment->consumed) + WF_RING_SLOTS != writer->limit;
}

/* ---- Reading ---- */

void wf_ring_reader_start(struct wf_ring_reader *reader, struct wf_ring_segment *segment, const char *pool)
{
    start(&reader->end, segment);
    reader->pool = pool;
}

/* A body's bytes stay where the next lap's turn words will be, and must not pass for them. */
static void defuse(const struct wf_ring_cursor *at, size_t slots)
{
    uint32_t next_turn = (uint32_t)(at->position + WF_RING_SLOTS + 1);
    for (uint32_t i = 1; i < slots; i++)
        if (WF_UNLIKELY(atomic_load_explicit(&at->slot[i].turn, memory_order_relaxed) == next_turn + i))
            atomic_store_explicit(&at->slot[i].turn, next_turn + i - 1, memory_order_relaxed);
}

static void publish(struct wf_ring_reader *reader)
{
    struct wf_ring_end *end = &reader->end;
    reader->published = end->at.position;
    atomic_store_explicit(&end->segment->consumed, end->at.position, memory_order_release);
    wake(end, &end->segment->writer_bell);
}

static const void *find_long_body(const struct wf_ring_reader *reader, size_t bytes, unsigned chunk)
{
    if (!chunk) return bytes <= WF_RING_INLINE_BYTES ? reader->end.at.slot + 1 : NULL;
    if (chunk > WF_RING_CHUNKS || bytes > WF_RING_BODY_BYTES) return NULL;
    return reader->pool + (size_t)(chunk - 1) * WF_RING_BODY_BYTES;
}

/* The hang-up makes both processes attend to it. */
static WF_COLD void cut_off(struct wf_ring_reader *reader)
{
    reader->broken = true;
    shutdown(reader->end.socket, SHUT_RDWR);
}

static WF_INLINE enum wf_ring_verdict read_one(struct wf_ring_reader *reader, wf_ring_deliver *deliver,
                                               const void *body, size_t bytes, unsigned chunk)
{
    struct wf_ring_end *end = &reader->end;
    size_t slots = slots_for(bytes, chunk);
    enum wf_ring_verdict verdict = deliver(&end->peer, end->at.slot->head, body, bytes);
    if (WF_UNLIKELY(verdict == WF_RING_REFUSE || verdict == WF_RING_LATER)) return verdict;
    defuse(&end->at, slots);
    advance(end, slots);
    if (WF_UNLIKELY(chunk || end->at.position - reader->published >= PUBLISH_EVERY)) publish(reader);
    return verdict;
}

static WF_NOINLINE enum wf_ring_verdict read_long(struct wf_ring_reader *reader, wf_ring_deliver *deliver, size_t bytes,
                                                  unsigned chunk)
{
    const void *body = find_long_body(reader, bytes, chunk);
    if (chunk) __builtin_prefetch(reader->end.at.slot + 1); /* It arrives during the copy. */
    return body ? read_one(reader, deliver, body, bytes, chunk) : WF_RING_REFUSE;
}

bool wf_ring_read(struct wf_ring_reader *reader, wf_ring_deliver *deliver)
{
    const struct wf_ring_cursor *at = &reader->end.at;
    uint64_t first = at->position;
    if (WF_UNLIKELY(reader->broken)) return false;
    enum wf_ring_verdict verdict;
    do {
        size_t bytes = at->slot->bytes;
        unsigned chunk = at->slot->chunk;

        if (WF_LIKELY(bytes <= WF_RING_SHORT_BYTES && !chunk))
            verdict = read_one(reader, deliver, at->slot->body, bytes, 0);
        else
            verdict = read_long(reader, deliver, bytes, chunk);
    } while (verdict == WF_RING_NEXT && at->position - first < WF_RING_SLOTS && wf_ring_has_message(reader));
    if (WF_UNLIKELY(verdict == WF_RING_REFUSE)) cut_off(reader);
    return at->position != first;
}
