/* The patrol. Watching every rank of the job would cost a connection each, so about once a second it finds the ranks
 * that are awaited and silent, has them watched, and lets go of those that have not been for a while. */
#pragma once

#include "engine/group.h"

/* What it remembers of a peer. */
struct wf_vigil {
    uint32_t packets_seen;
    unsigned spoke_in; /* The last round, or 0. */
    int silent_rounds, calm_rounds;
    bool awaited; /* Since the last round. */
};

/* Passes the baton on. */
wf_status wf_patrol_start(void);
void wf_patrol_stop(void);

/* For probes, which unlike receives leave nothing for the patrol to find. `source` may be WF_ANY_SOURCE. */
void wf_patrol_note_probe(struct wf_group *senders, int source);

/* Gives up the other ranks on the host of one that is cut off. Waiting for each in turn would take a timeout each. */
void wf_patrol_condemn_host(const struct wf_peer *lost);

/* Whether all ranks began together, so that none may leave before the others. */
bool wf_patrol_job_is_whole(void);
