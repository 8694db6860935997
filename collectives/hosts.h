/* Which members of a group share a host. */
#pragma once

#include "engine/group.h"

/* Hosts are numbered in the order of their lowest members. */
struct wf_hosts {
    int references;
    struct wf_group *group; /* Held. */
    const int *job_hosts;   /* What this was worked out from. */
    int count;
    bool in_order; /* Each host's members are consecutive. */
    int *host_of;  /* By member. */
    int *leaders;  /* By host: its lowest member. */
    int *here;     /* The members on this process's host, in order. */
    int here_count;
};

/* A held description of a group that lies in this job, whose rank r runs on host job_hosts[r], a number below the job's
 * size. NULL when memory runs out. */
struct wf_hosts *wf_hosts_of(struct wf_group *group, const int *job_hosts);
void wf_hosts_release(struct wf_hosts *hosts);
