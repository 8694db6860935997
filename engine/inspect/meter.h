/* Counting traffic and time spent waiting. It is off, and costs a message one branch at each end, unless the job
 * records a report or somebody watches its rates. */
#pragma once

#include "engine/group.h"

enum wf_traffic_kind { WF_TRAFFIC_APPLICATION, WF_TRAFFIC_COLLECTIVE, WF_TRAFFIC_CONTROL, WF_TRAFFIC_KINDS };

/* Class 0 is for empty messages, and class n for those from 2^(n-1) bytes. The last has no upper end. */
enum { WF_SIZE_CLASSES = 36, WF_OTHER_JOBS = -1 };

struct wf_tally {
    uint64_t messages, bytes;
};

static inline void wf_tally_add(struct wf_tally *sum, struct wf_tally more)
{
    sum->messages += more.messages;
    sum->bytes += more.bytes;
}

extern struct wf_meter {
    bool on;      /* For either purpose. */
    bool watched; /* Arrivals are counted too. */
    struct wf_tally received;
} wf_meter;

void wf_meter_count_send(const struct wf_peer *to, unsigned flags, size_t bytes);

/* `flags` are the message's. */
static inline void wf_meter_send(const struct wf_peer *to, unsigned flags, size_t bytes)
{
    if (WF_UNLIKELY(wf_meter.on)) wf_meter_count_send(to, flags, bytes);
}

static inline void wf_meter_arrival(size_t bytes)
{
    if (WF_UNLIKELY(wf_meter.watched)) wf_tally_add(&wf_meter.received, (struct wf_tally){1, bytes});
}

/* The protocol's own frames are counted where they arrive, since there they all pass one place. */
void wf_meter_control(const struct wf_peer *from, size_t bytes);

/* ---- Rates: the question is an int64_t, for how long to go on counting ---- */

struct wf_reading {
    int64_t now, watched_since; /* Two readings can be compared if the second of these is the same. */
    int64_t waited, cpu_time;
    struct wf_tally sent, received;
    uint64_t unmatched_bytes;
    int32_t core, paused;
};

/* ---- Recording who sent how much to whom ---- */

struct wf_flow {
    int32_t from, to; /* Ranks, or WF_OTHER_JOBS. */
    uint32_t kind, size_class;
    struct wf_tally tally;
};

struct wf_account {
    int64_t elapsed, waited;
    uint64_t uncounted; /* Messages, for want of memory. */
    char host[64], program[64];
    struct wf_flow flows[];
};

wf_status wf_meter_record(void);
void wf_meter_end_recording(void);

/* What has been recorded, in memory from malloc. */
wf_status wf_meter_account(struct wf_account **account, size_t *bytes);

void wf_meter_start(void);
void wf_meter_stop(void);
