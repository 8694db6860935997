/* Groups: ordered sets of processes, kept as strided runs. They never change once made, and the same members in the
 * same order always give the same runs. */
#pragma once

#include "providers-glue/status.h"

enum { WF_NOT_MEMBER = -1, WF_GROUP_MAX_SIZE = 1 << 24 };

struct wf_process {
    uint64_t job;
    int rank; /* In its job. */
};

struct wf_run {
    uint64_t job;
    int first, stride, count; /* Ranks in that job. */
    int start;                /* The group rank of the run's first member. */
};

struct wf_group {
    int size;
    int rank;                     /* Of this process, or WF_NOT_MEMBER. */
    struct wf_peer **peers;       /* By group rank, filled in at first use by engine/peer.c. Freed with the group. */
    struct wf_index_entry *index; /* The members in sorted order, made at the first search of a group of many runs. */
    bool watched;                 /* The end of any member of another job will be noticed. */
    unsigned patrolled;           /* The last round of the patrol that found any member awaited. */
    int references;
    int run_count;
    struct wf_run runs[];
};

/* This process. The engine sets it at start, before any group is made. */
extern struct wf_process wf_this_process;

/* Every group calls these when it is made and destroyed, so that links to other jobs can be counted. */
wf_status wf_peers_hold(const struct wf_group *group);
void wf_peers_release(const struct wf_group *group);

/* Ranks first, first + 1, ... of a job. NULL when memory runs out. */
struct wf_group *wf_group_of_range(uint64_t job, int first, int count);

struct wf_group *wf_group_hold(struct wf_group *group);
void wf_group_release(struct wf_group *group); /* Takes NULL too. */

struct wf_process wf_group_member(const struct wf_group *group, int rank);

/* The process's rank in the group, or WF_NOT_MEMBER. */
int wf_group_find(struct wf_group *group, struct wf_process process);

bool wf_group_is_within_job(const struct wf_group *group, uint64_t job);

/* Whether both have the same members in the same order. */
bool wf_group_equals(const struct wf_group *a, const struct wf_group *b);

/* Equal groups hash alike in all processes. */
uint64_t wf_group_hash(uint64_t seed, const struct wf_group *group);

/* Collects members in order. It starts zeroed, and keeps any failure for wf_group_build() to report. */
struct wf_group_builder {
    struct wf_group *group;
    int capacity;
    wf_status status;
};

void wf_group_add(struct wf_group_builder *builder, struct wf_process process);
void wf_group_add_run(struct wf_group_builder *builder, struct wf_run run);
void wf_group_add_all(struct wf_group_builder *builder, const struct wf_group *members);

/* Both use up the builder. The first trusts that nobody was added twice; the second gives WF_ERR_RANK if so. */
wf_status wf_group_build(struct wf_group_builder *builder, struct wf_group **group);
wf_status wf_group_build_checked(struct wf_group_builder *builder, struct wf_group **group);
