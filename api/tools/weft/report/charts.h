/* The page's pictures, as inline SVG whose colours come from its style sheet. */
#pragma once

#include "api/tools/weft/report/report.h"

enum { ALL_KINDS = WF_TRAFFIC_KINDS, SHADES = 9 };

/* Which traffic, and by which measure. */
struct selection {
    unsigned kind; /* Or ALL_KINDS. */
    bool by_bytes;
};

static inline uint64_t amount_of(struct selection selection, const struct wf_flow *flow)
{
    if (selection.kind != ALL_KINDS && selection.kind != flow->kind) return 0;
    return selection.by_bytes ? flow->tally.bytes : flow->tally.messages;
}

static inline const char *amount_text(struct selection selection, double amount)
{
    return selection.by_bytes ? bytes_text(amount) : count_text(amount);
}

/* How many neighbouring ranks share a row of the heat map, or a bar of waiting. */
int ranks_per_block(const struct report *report);

void draw_heat_map(FILE *to, const struct report *report, struct selection selection);
void draw_histogram(FILE *to, const struct report *report, struct selection selection);
void draw_waiting(FILE *to, const struct report *report);

static inline double share_waiting(const struct rank_account *account)
{
    return account->elapsed ? WF_MIN((double)account->waited / (double)account->elapsed, 1) : 0;
}
