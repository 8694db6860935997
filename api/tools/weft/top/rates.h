/* What each rank did between two readings of its meter, and who holds the others back. */
#pragma once

#include "api/tools/weft/look.h"

struct rates {
    const struct wf_reply *reply;
    bool known, paused;                                /* The rest is 0 unless the rank gave both readings. */
    double sent, sent_bytes, received, received_bytes; /* Per second. */
    double waiting, cpu;                               /* Shares of the time. */
    uint64_t unmatched_bytes;
    int core;
    bool straggler;
    const char *rival; /* What a straggler shares its core with, or NULL. */
};

/* By rank, in scratch memory. */
struct rates *compare_readings(const struct wf_reply *before, const struct wf_reply *after, int size);

/* Returns them. */
rank_list mark_stragglers(struct rates *rates, int size);

/* Has the first few look at their cores, which takes a moment. */
void find_rivals(const struct wf_seen_job *job, rank_list stragglers, int64_t patience, struct rates *rates);
