/* The baton: the one lock over the engine and all above it.
 *
 * Every function in engine/ and collectives/ is called with the baton held, unless its comment says otherwise. Waits
 * pass it on and take it back, so other threads run during them. Give it up before calling user code or blocking.
 *
 * A thread that takes it many times running is favoured: it then takes and gives with plain stores, and whoever
 * wants the baton from it pays for a membarrier(2). */
#pragma once

#include <stdatomic.h>

#include "providers-glue/base.h"

struct wf_baton_claim {
    atomic_bool favoured;
    atomic_bool inside; /* Holds the baton by favour, or is about to look whether it may. */
};

extern WF_THREAD_LOCAL struct wf_baton_claim wf_baton_claim;

void wf_baton_take_mutex(void);
void wf_baton_give_mutex(void);

static inline void wf_baton_take(void)
{
    atomic_store_explicit(&wf_baton_claim.inside, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst); /* The other side's membarrier makes this a full fence. */
    if (WF_UNLIKELY(!atomic_load_explicit(&wf_baton_claim.favoured, memory_order_acquire))) wf_baton_take_mutex();
}

static inline void wf_baton_give(void)
{
    if (WF_LIKELY(atomic_load_explicit(&wf_baton_claim.inside, memory_order_relaxed)))
        atomic_store_explicit(&wf_baton_claim.inside, false, memory_order_release);
    else
        wf_baton_give_mutex();
}
