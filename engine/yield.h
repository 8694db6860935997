/* Yielding the core, and what that shows about who else wants it. Another waiter hands it back soon, so yielding at
 * once pays. A *hog*, which computes there, keeps it for a whole time slice, and only waking from sleep takes it back.
 */
#pragma once

#include "providers-glue/base.h"

extern struct wf_core {
    bool is_shared;     /* The last yield ran somebody else. */
    int64_t hog_until;  /* No yield should be tried before this. */
    int64_t turn_began; /* When a thread of this process last got the core back. */
} wf_core;

/* Passes the baton on meanwhile. Returns whether other ranks seem to have done real work. */
bool wf_yield(int64_t now);
