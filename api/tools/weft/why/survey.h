/* A survey: two snapshots of every rank, the second asked for only once all of the first had come. What is the same in
 * both was so at one moment in all ranks, though they share no clock. */
#pragma once

#include "api/tools/weft/look.h"
#include "engine/comm.h"
#include "engine/inspect/snapshot.h"

/* A snapshot that has been checked: its indexes and ranks are in range, and its texts end. */
struct view {
    const struct wf_reply *reply;
    const struct wf_snapshot_head *head; /* NULL if the rank gave none, and the lists are then empty. */
    LIST(const struct wf_wait_fact) waits;
    LIST(const struct wf_need_fact) needs;
    LIST(const struct wf_link_fact) links;
    LIST(const struct wf_held_fact) held;
    LIST(const struct wf_comm_fact) comms;
    LIST(const struct wf_run) runs;
};

struct survey {
    uint64_t job;
    int size;
    struct view *before, *after; /* By rank. */
};

#define EACH_NEED(need, view, wait)                                                                                    \
    for (const struct wf_need_fact *(need) = (view)->needs.at + (wait)->first_need,                                    \
                                   *need##_end = (need) + (wait)->need_count;                                          \
         (need) < need##_end; (need)++)

struct survey survey_take(const struct wf_seen_job *job, int64_t patience);
void survey_free(struct survey *survey);

static inline bool wait_blocks(const struct wf_wait_fact *wait)
{
    return wait->kind != WF_WAIT_POLLING && wait->kind != WF_WAIT_NOBODY;
}

static inline bool is_of_collective(const struct wf_need_fact *need)
{
    return need->context & WF_CONTEXT_COLLECTIVE;
}

/* Whether a wait or polling loop of the second snapshot is in the first too. */
bool wait_has_lasted(const struct survey *survey, int rank, const struct wf_wait_fact *wait);

/* Whether nothing was on its way between two ranks, in either direction, and nothing arrived during the survey. */
bool link_is_quiet(const struct survey *survey, int a, int b);

/* Whether what one rank has sent to another host failed to arrive all through the survey. */
bool link_is_stalled(const struct survey *survey, int from, int to);

/* Takes either of its contexts. NULL if the rank has no such communicator. */
const struct wf_comm_fact *view_comm(const struct view *view, uint64_t context);
const char *comm_name(const struct view *view, uint64_t context);

/* Adds the job's ranks among the first `run_count` runs of a communicator. False if there are others too. */
bool add_members(const struct survey *survey, const struct view *view, const struct wf_comm_fact *comm,
                 size_t run_count, rank_list *members);
