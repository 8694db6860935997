/* Runs a plan over any range of packed bytes. Only the two ends of the range search and divide; all that lies between
 * goes to the copier in whole loops. */
#include "engine/datatype/copy.h"
#include "engine/datatype/datatype.h"

/* An array of structs is moved one field at a time, over a tile of structs that stays in the nearest cache. */
enum { TILE_BYTES = 8 * WF_KIB, TILE_MAX_TURNS = 64, TILE_MIN_TURNS = 4 };

static void move_turns(const struct wf_copier *copier, const struct wf_loop *loop, uintptr_t memory, char *packed,
                       size_t turns);

/* Entries [first, last) of a body. `packed` is the place of the first. */
static void move_entries(const struct wf_copier *copier, const struct wf_body *body, uintptr_t memory, char *packed,
                         size_t first, size_t last)
{
    if (body->loops) {
        for (const struct wf_loop *loop = body->loops + first; loop < body->loops + last; loop++) {
            move_turns(copier, loop, memory + loop->offset, packed, loop->count);
            packed += loop->count * loop->size;
        }
    } else if (body->run_size) {
        copier->listed(memory, packed, last - first, body->run_size, body->offsets + first);
    } else {
        copier->ragged(memory, packed, last - first, body->starts + first, body->offsets + first);
    }
}

static void move_by_field(const struct wf_copier *copier, const struct wf_loop *loop, uintptr_t memory, char *packed,
                          size_t turns)
{
    const struct wf_body *body = loop->body;
    size_t tile = WF_MIN(TILE_BYTES / loop->size, TILE_MAX_TURNS);
    for (size_t turn = 0; turn < turns; turn += tile)
        for (size_t i = 0; i < body->count; i++)
            copier->strided(memory + turn * loop->stride + body->offsets[i],
                            packed + turn * loop->size + body->starts[i], WF_MIN(tile, turns - turn),
                            body->starts[i + 1] - body->starts[i], loop->stride, loop->size);
}

/* Whole turns, of which the first is at `memory`. */
static void move_turns(const struct wf_copier *copier, const struct wf_loop *loop, uintptr_t memory, char *packed,
                       size_t turns)
{
    const struct wf_body *body = loop->body;
    if (!body)
        copier->strided(memory, packed, turns, loop->size, loop->stride, loop->size);
    else if (!body->loops && turns >= TILE_MIN_TURNS && loop->size <= TILE_BYTES / TILE_MIN_TURNS &&
             (!body->run_size || body->count < TILE_MAX_TURNS / TILE_MIN_TURNS))
        move_by_field(copier, loop, memory, packed, turns);
    else
        for (size_t turn = 0; turn < turns; turn++)
            move_entries(copier, body, memory + turn * loop->stride, packed + turn * loop->size, 0, body->count);
}

/* The entry that holds packed byte `at` of a turn; the count of entries if that is the turn's end. */
static size_t find_entry(const struct wf_body *body, size_t at)
{
    if (body->run_size) return at / body->run_size;
    size_t low = 0, high = body->count;
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (body->starts[middle] <= at)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void move_range(const struct wf_copier *copier, const struct wf_loop *loop, uintptr_t memory, char *packed,
                       size_t from, size_t to);

/* Bytes [from, to) of a turn, all within one entry of its body. */
static void move_in_entry(const struct wf_copier *copier, const struct wf_body *body, size_t entry, uintptr_t memory,
                          char *packed, size_t from, size_t to)
{
    size_t start = body->starts[entry];
    if (body->loops)
        move_range(copier, &body->loops[entry], memory, packed, from - start, to - start);
    else
        copier->one(memory + body->offsets[entry] + (from - start), packed, to - from);
}

/* Bytes [from, to) of the turn at `memory`. */
static void move_in_turn(const struct wf_copier *copier, const struct wf_body *body, uintptr_t memory, char *packed,
                         size_t from, size_t to)
{
    if (!body) return copier->one(memory + from, packed, to - from);
    size_t first = find_entry(body, from), last = find_entry(body, to);
    if (first == last) return move_in_entry(copier, body, first, memory, packed, from, to);

    const size_t *starts = body->starts;
    if (from > starts[first]) {
        move_in_entry(copier, body, first, memory, packed, from, starts[first + 1]);
        first++;
    }
    move_entries(copier, body, memory, packed + (starts[first] - from), first, last);
    if (to > starts[last]) move_in_entry(copier, body, last, memory, packed + (starts[last] - from), starts[last], to);
}

/* Bytes [from, to) of a loop whose offset counts from `memory`. The loop's own count is not looked at. */
static void move_range(const struct wf_copier *copier, const struct wf_loop *loop, uintptr_t memory, char *packed,
                       size_t from, size_t to)
{
    size_t bytes = to - from, within = from % loop->size;
    memory += loop->offset + from / loop->size * loop->stride;
    if (within > 0) {
        size_t head = WF_MIN(bytes, loop->size - within);
        move_in_turn(copier, loop->body, memory, packed, within, within + head);
        memory += loop->stride;
        packed += head;
        bytes -= head;
    }
    size_t turns = bytes / loop->size, tail = bytes % loop->size;
    if (turns > 0) move_turns(copier, loop, memory, packed, turns);
    if (tail > 0) move_in_turn(copier, loop->body, memory + turns * loop->stride, packed + (bytes - tail), 0, tail);
}

void wf_datatype_pack(const struct wf_datatype *type, const void *base, size_t offset, void *packed, size_t bytes)
{
    if (bytes > 0) move_range(&wf_packer, &type->endless, (uintptr_t)base, packed, offset, offset + bytes);
}

void wf_datatype_unpack(const struct wf_datatype *type, void *base, size_t offset, const void *packed, size_t bytes)
{
    if (bytes > 0) move_range(&wf_unpacker, &type->endless, (uintptr_t)base, (char *)packed, offset, offset + bytes);
}
