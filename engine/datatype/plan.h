/* Plans: the compiled form of a datatype, as nested loops over runs of bytes.
 *
 * A plan shares the bodies of its parts' plans, so it takes memory in proportion to the constructors' arguments,
 * whatever the counts and however often a part is used. No loop, body or run in it is empty. */
#pragma once

#include "providers-glue/base.h"

/* `count` turns of `size` packed bytes. Turn i has its first byte at `offset + i * stride`. */
struct wf_loop {
    ptrdiff_t offset, stride;
    size_t count, size;
    const struct wf_body *body; /* NULL if a turn is one run. */
};

/* What one turn moves: `count` loops, or else `count` runs. Offsets count from the turn's first byte. */
struct wf_body {
    size_t count;
    const struct wf_loop *loops;
    const ptrdiff_t *offsets; /* Of the runs. */
    const size_t *starts;     /* Entry i is packed bytes [starts[i], starts[i + 1]) of the turn. */
    size_t run_size;          /* Not 0 if the entries are runs that all have this size. */
    struct wf_body *next;     /* In the list of the type that owns it. */
};

static inline bool wf_loop_is_run(const struct wf_loop *loop)
{
    return loop->count == 1 && !loop->body;
}
