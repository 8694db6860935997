/* A snapshot: what a rank says of its waits at one moment. It holds facts only; the asker draws the conclusions.
 *
 * The question is a list of contexts, whose communicators are to be described too. The answer is a wf_snapshot_head,
 * followed by the arrays of its parts in order. Ranks are those of the job, and times are nanoseconds. */
#pragma once

#include "engine/group.h"

enum { WF_CALL_NAME_SIZE = 40, WF_PEER_ANY = -1, WF_PEER_FOREIGN = -2 };

enum wf_snapshot_part { WF_WAITS, WF_NEEDS, WF_LINKS, WF_HELD, WF_COMMS, WF_RUNS, WF_SNAPSHOT_PARTS };

struct wf_snapshot_head {
    uint64_t counts[WF_SNAPSHOT_PARTS];
    int64_t now;
    uint32_t completions, meetings;
    uint32_t awake_threads;   /* That may make calls, and neither wait here nor sleep until another thread acts. */
    uint8_t paused;           /* Or on its way to or from a pause. */
    uint8_t busy;             /* A matched message is still coming in, or user code is due to run. */
    uint8_t pending_left_out; /* Some needs of nonblocking collectives are not listed. */
    uint64_t thread_switches; /* Of the threads that sleep so. While it stands still, they have not run. */
    char loss[256];           /* Why a peer has been given up, if one has. */
};

enum wf_wait_kind {
    WF_WAIT_ALL,     /* For all of its needs. */
    WF_WAIT_ANY,     /* For one of them. */
    WF_WAIT_MEETING, /* For all ranks to have entered as many meetings. */
    WF_WAIT_POLLING, /* No wait, but a loop of tests. Its needs are whatever the rank has under way. */
    WF_WAIT_NOBODY,  /* No wait either: the needs of nonblocking collectives, which advance by themselves. */
};

struct wf_wait_fact {
    char call[WF_CALL_NAME_SIZE];
    int64_t since;
    uint32_t kind;
    uint32_t open_ended; /* It may end though none of its needs is met. */
    uint32_t first_need, need_count;
    uint64_t left_out; /* Needs past the limit. */
};

enum wf_need_kind { WF_NEED_MESSAGE, WF_NEED_RECEIVE, WF_NEED_UNKNOWN };

struct wf_need_fact {
    uint64_t context;
    int32_t peer, tag;
    uint32_t kind;
    uint32_t moving;              /* It is matched or still being sent, so only the engines have more to do. */
    char call[WF_CALL_NAME_SIZE]; /* That began its collective, if that is a nonblocking one. */
};

/* By rising peer. A link that is not listed is closed. */
struct wf_link_fact {
    int32_t peer;
    uint8_t out_open, in_open, busy, unused;
    uint32_t packets_sent, packets_received; /* 0 where a frame can be read as soon as it is written. */
    uint64_t unmatched;
};

/* The oldest unmatched message of the program's from each sender on each communicator. */
struct wf_held_fact {
    uint64_t context;
    int32_t peer, tag;
};

struct wf_comm_fact {
    uint64_t context;
    char name[128];
    uint32_t collectives; /* How many this rank has begun. */
    uint32_t size;
    /* Its struct wf_run: first those of the processes that ranks name, and then, in an intercommunicator, those of the
     * local side. There are none if they are too many. */
    uint32_t first_run, remote_runs, local_runs;
};

static const size_t wf_fact_sizes[WF_SNAPSHOT_PARTS] = {sizeof(struct wf_wait_fact), sizeof(struct wf_need_fact),
                                                        sizeof(struct wf_link_fact), sizeof(struct wf_held_fact),
                                                        sizeof(struct wf_comm_fact), sizeof(struct wf_run)};

struct wf_question;
void wf_snapshot_answer(struct wf_question *question);
