/* The shapes in which algorithms see their data. */
#pragma once

#include "collectives/schedule.h"

#define WF_NO_DATA ((struct wf_buffer){0})

/* The same block for everybody. */
static inline struct wf_buffers wf_buffers_repeating(struct wf_buffer buffer)
{
    return (struct wf_buffers){.first = buffer};
}

/* A cutting of packed bytes: at the offsets in `starts` or, if that is NULL, every `each` bytes while they last. */
struct wf_pieces {
    const size_t *starts;
    size_t each, bytes;
};

static inline struct wf_pieces wf_pieces_of_size(size_t each, int count)
{
    return (struct wf_pieces){.each = each, .bytes = each * (size_t)count};
}

/* At most `count` pieces, cut at multiples of `unit`. */
static inline struct wf_pieces wf_pieces_evenly(size_t bytes, size_t unit, int count)
{
    return (struct wf_pieces){.each = (bytes / unit + (size_t)count - 1) / (size_t)count * unit, .bytes = bytes};
}

static inline size_t wf_piece_start(const struct wf_pieces *pieces, int index)
{
    return pieces->starts ? pieces->starts[index] : WF_MIN(pieces->each * (size_t)index, pieces->bytes);
}

/* Pieces [first, end) of the bytes at `base`. */
static inline struct wf_buffer wf_piece_run(const char *base, const struct wf_pieces *pieces, int first, int end)
{
    size_t start = wf_piece_start(pieces, first);
    return wf_bytes((char *)((uintptr_t)base + start), wf_piece_start(pieces, end) - start);
}

static inline struct wf_buffer wf_piece(const char *base, const struct wf_pieces *pieces, int index)
{
    return wf_piece_run(base, pieces, index, index + 1);
}

/* Where to work on a buffer's packed bytes: in the buffer itself if they lie together, otherwise in scratch memory. */
static inline char *wf_packed_room(struct wf_schedule *s, struct wf_buffer buffer)
{
    return WF_UNLIKELY(buffer.layout) ? wf_scratch(s, buffer.bytes) : buffer.base;
}

/* Such a place, holding the buffer's bytes. */
static inline char *wf_pack(struct wf_schedule *s, struct wf_buffer buffer)
{
    char *packed = wf_packed_room(s, buffer);
    if (WF_UNLIKELY(buffer.layout)) wf_step_copy(s, wf_bytes(packed, buffer.bytes), buffer);
    return packed;
}

/* Brings a buffer up to date with its wf_packed_room(). */
static inline void wf_unpack(struct wf_schedule *s, struct wf_buffer buffer, const char *packed)
{
    if (WF_UNLIKELY(buffer.layout)) wf_step_copy(s, buffer, wf_bytes(packed, buffer.bytes));
}

static inline struct wf_buffer wf_operand(const struct wf_schedule *s, const void *base, size_t count)
{
    return wf_buffer_of(base, count, s->reduction->type);
}

/* The packed operands of a reduction. `result` may be `input`. */
struct wf_vector {
    const char *input;
    char *result;
    size_t bytes;
};

/* To be ended by wf_unpack() of its result. */
static inline struct wf_vector wf_vector_of(struct wf_schedule *s, struct wf_buffer send, struct wf_buffer receive)
{
    const char *input = wf_pack(s, send);
    return (struct wf_vector){input, wf_packed_room(s, receive), send.bytes};
}
