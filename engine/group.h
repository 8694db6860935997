/* Groups: ordered sets of processes, kept as strided runs. They never change once made. */
#pragma once

#include "providers-glue/status.h"

enum { WF_NOT_MEMBER = -1 };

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
    int rank;               /* Of this process, or WF_NOT_MEMBER. */
    struct wf_peer **peers; /* By group rank, filled in at first use by engine/peer.c. Freed with the group. */
    int references;
    int run_count;
    struct wf_run runs[];
};

/* This process. The engine sets it at start, before any group is made. */
extern struct wf_process wf_this_process;

/* Ranks first, first + 1, ... of a job. NULL when memory runs out. */
struct wf_group *wf_group_of_range(uint64_t job, int first, int count);

struct wf_group *wf_group_hold(struct wf_group *group);
void wf_group_release(struct wf_group *group);

struct wf_process wf_group_member(const struct wf_group *group, int rank);
