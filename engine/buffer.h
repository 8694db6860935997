/* A message's place in memory, seen as a run of packed bytes. */
#pragma once

#include <string.h>

#include "engine/datatype/datatype.h"

struct wf_buffer {
    char *base;
    size_t bytes;
    struct wf_datatype *layout; /* NULL if the bytes lie together from `base`. */
};

/* Assigning a whole structure loads it in wide pieces. If it was just stored in narrow ones, those loads wait for all
 * older stores, which on a busy ring are cache misses. */
static inline void wf_buffer_assign(struct wf_buffer *to, const struct wf_buffer *from)
{
    to->base = from->base;
    to->bytes = from->bytes;
    to->layout = from->layout;
}

static inline struct wf_buffer wf_bytes(const void *base, size_t bytes)
{
    return (struct wf_buffer){.base = (char *)base, .bytes = bytes};
}

/* `type` is committed, and the caller has made sure that count * size does not overflow. */
static inline struct wf_buffer wf_buffer_of(const void *base, size_t count, struct wf_datatype *type)
{
    if (WF_LIKELY(type->dense)) return wf_bytes((char *)((uintptr_t)base + type->true_lb), count * type->size);
    return (struct wf_buffer){.base = (char *)base, .bytes = count * type->size, .layout = type};
}

/* A call to memcpy would cost as much as the rest of sending one number. */
static inline void wf_copy(char *to, const char *from, size_t bytes)
{
    if (WF_LIKELY(bytes >= 8 && bytes <= 16)) {
        memcpy(to, from, 8);
        memcpy(to + bytes - 8, from + bytes - 8, 8);
    } else if (bytes == 4) {
        memcpy(to, from, 4);
    } else {
        memcpy(to, from, bytes);
    }
}

static inline void wf_buffer_read(const struct wf_buffer *buffer, size_t offset, void *packed, size_t bytes)
{
    if (WF_UNLIKELY(bytes == 0)) return;
    if (WF_UNLIKELY(buffer->layout))
        wf_datatype_pack(buffer->layout, buffer->base, offset, packed, bytes);
    else
        wf_copy(packed, buffer->base + offset, bytes);
}

static inline void wf_buffer_write(const struct wf_buffer *buffer, size_t offset, const void *packed, size_t bytes)
{
    if (WF_UNLIKELY(bytes == 0)) return;
    if (WF_UNLIKELY(buffer->layout))
        wf_datatype_unpack(buffer->layout, buffer->base, offset, packed, bytes);
    else
        wf_copy(buffer->base + offset, packed, bytes);
}

/* Copies the first `bytes` of one buffer to another, whatever their layouts. Needs no baton. */
void wf_buffer_copy(const struct wf_buffer *to, const struct wf_buffer *from, size_t bytes);
