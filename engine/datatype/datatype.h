/* Datatypes: where the bytes of one element lie in memory.
 *
 * A derived type is a sequence of blocks of older types, which answers questions about its type map. Committing it
 * compiles a plan, which knows only bytes and does the packing. */
#pragma once

#include "engine/datatype/plan.h"
#include "engine/datatype/predefined.h"
#include "providers-glue/status.h"

/* Each constructor adds one level, and each dimension of an array at most two. Walks recurse this deep. */
enum { WF_DATATYPE_MAX_DEPTH = 4096 };

/* Block i is `length` elements of `type` at `first + i * stride`. An array that is not NULL replaces its scalar. */
struct wf_blocks {
    size_t count;
    int64_t length, first, stride;
    struct wf_datatype *type;
    const int64_t *lengths, *offsets;
    struct wf_datatype *const *types;
    bool in_extents; /* Places count extents of `type`, not bytes. False once the blocks belong to a type. */
    bool unpadded;   /* The extent spans those of the blocks, and is not rounded up for alignment. */
};

struct wf_block {
    size_t length;
    ptrdiff_t offset;
    struct wf_datatype *type;
};

static inline struct wf_block wf_block_at(const struct wf_blocks *blocks, size_t i)
{
    return (struct wf_block){.length = blocks->lengths ? blocks->lengths[i] : blocks->length,
                             .offset =
                                 blocks->offsets ? blocks->offsets[i] : blocks->first + (int64_t)i * blocks->stride,
                             .type = blocks->types ? blocks->types[i] : blocks->type};
}

/* Such blocks may be billions, so nothing visits them one by one unless it moves their data. */
static inline bool wf_blocks_are_regular(const struct wf_blocks *blocks)
{
    return !blocks->lengths && !blocks->offsets && !blocks->types;
}

struct wf_datatype {
    size_t size; /* Bytes of data in one element. */
    ptrdiff_t lb, extent, true_lb, true_extent;
    bool committed;
    bool dense;      /* Any number of elements is one run of bytes in order, starting at true_lb. Set by commit. */
    bool predefined; /* Lives for ever, and counts no references. */
    bool resized;    /* It or a part of it has explicit bounds, which then alone decide lb and extent. */
    int references;
    struct wf_datatype *made_of; /* The one predefined type of all its data, or NULL. */

    struct wf_loop plan;    /* For one element. */
    struct wf_loop endless; /* For any number of them; its count means nothing. */
    bool compiled;          /* Also without a commit, as part of a committed type. */
    struct wf_body *bodies; /* Those that compiling this type allocated. */

    struct wf_blocks blocks; /* None in a basic type; two in a predefined pair. */
    size_t basic_elements, external_size, alignment;
    int depth;
    void *recipe; /* An interface's record of the constructor's arguments. Given to free() with the type. */

    /* Of predefined types only. */
    const char *name;
    enum wf_family family;
    enum wf_scalar scalar;
};

extern struct wf_datatype wf_predefined_types[WF_PREDEFINED_TYPES];

/* WF_DATATYPE(DOUBLE) */
#define WF_DATATYPE(name) (&wf_predefined_types[WF_TYPE_##name])

static inline bool wf_datatype_is_basic(const struct wf_datatype *type)
{
    return type->predefined && type->blocks.count == 0;
}

/* The new type has one reference, copies the arrays and holds the older types. No length is negative. */
wf_status wf_datatype_new(const struct wf_blocks *blocks, struct wf_datatype **result);

/* The same, with explicit bounds. */
wf_status wf_datatype_new_resized(const struct wf_blocks *blocks, ptrdiff_t lb, ptrdiff_t extent,
                                  struct wf_datatype **result);

/* A new type with the same type map, committed if `type` is. */
wf_status wf_datatype_dup(struct wf_datatype *type, struct wf_datatype **result);

wf_status wf_datatype_commit(struct wf_datatype *type);

void wf_datatype_destroy(struct wf_datatype *type);

static inline void wf_datatype_hold(struct wf_datatype *type)
{
    if (!type->predefined) type->references++;
}

static inline void wf_datatype_release(struct wf_datatype *type)
{
    if (!type->predefined && --type->references == 0) wf_datatype_destroy(type);
}

/* Nothing below needs the baton. */

/* Whether the size of `count` elements, and the distances between their bytes, fit in a ptrdiff_t. */
bool wf_datatype_fits(const struct wf_datatype *type, size_t count);

/* The basic elements in the first `bytes` of packed data. False if the bytes end inside one. */
bool wf_datatype_count_elements(const struct wf_datatype *type, size_t bytes, size_t *elements);

/* The inverse. False if the type is empty or the bytes overflow. */
bool wf_datatype_count_bytes(const struct wf_datatype *type, size_t elements, size_t *bytes);

/* Move bytes [offset, offset + bytes) of the packed form of the elements at `base`. The range may start and end
 * anywhere. */
void wf_datatype_pack(const struct wf_datatype *type, const void *base, size_t offset, void *packed, size_t bytes);
void wf_datatype_unpack(const struct wf_datatype *type, void *base, size_t offset, const void *packed, size_t bytes);

/* Convert `count` elements to and from external32, in which each takes `external_size` bytes. As the standard asks,
 * a long or wchar_t that is too large for it keeps only its low bytes. */
void wf_datatype_export(const struct wf_datatype *type, const void *base, size_t count, void *external);
void wf_datatype_import(const struct wf_datatype *type, void *base, size_t count, const void *external);
