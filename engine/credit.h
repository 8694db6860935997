/* Credits: how much a peer may send before it knows that there is a receive for it.
 *
 * A link starts with a small allowance, which grows with use. The receiver keeps it topped up for as long as the
 * messages that it holds, and what it has promised, fit its budget. */
#pragma once

#include "providers-glue/base.h"

enum { WF_FRAME_COST = 64 }; /* What a message costs besides its data. */

struct wf_budget {
    int64_t limit;
    int64_t first_allowance;
    int64_t held;     /* Memory in unmatched messages. */
    int64_t promised; /* The growth of all windows. */
};

/* The receiver's view of one link. */
struct wf_allowance {
    int64_t left, window;
};

struct wf_budget wf_budget_new(int64_t limit, int job_size);
bool wf_budget_has_room(const struct wf_budget *budget, size_t bytes);

struct wf_allowance wf_allowance_open(const struct wf_budget *budget);
void wf_allowance_close(struct wf_allowance *allowance, struct wf_budget *budget);

/* Notes an arrival, and says whether a top-up is due. */
static inline bool wf_allowance_spend(struct wf_allowance *allowance, int64_t cost)
{
    allowance->left -= cost;
    return 2 * allowance->left < allowance->window;
}

/* Returns the credit to send to the peer, which is 0 while the budget is spent. */
int64_t wf_allowance_top_up(struct wf_allowance *allowance, struct wf_budget *budget);
