/* Making intercommunicators, and merging them.
 *
 * However two groups find each other, the rest is the same: their leaders negotiate over some channel, and each then
 * concludes with its own members. */
#pragma once

#include "collectives/communicators/parcel.h"

/* What a leader brings back. */
struct wf_terms {
    uint64_t context;
    struct wf_group *remote;
    struct wf_parcel parcel; /* The same, as it is passed on. */
};

/* For a leader alone: trades groups, cards and a context with the other leader, in one exchange unless just one side
 * spans jobs. A failure leaves `terms` empty and the members untold, so the leader may try another channel. */
wf_status wf_intercomm_negotiate(struct wf_group *local, const struct wf_channel *channel, struct wf_terms *terms);

/* Collective over `local`. The leader passes its terms, or the failure that all members are to report with the cause
 * in wf_last_error(). The others pass WF_OK and zeroed terms. The terms are used up. */
wf_status wf_intercomm_conclude(struct wf_comm *local, int leader, wf_status status, struct wf_terms *terms,
                                struct wf_comm **made);

/* How a leader reaches the other. Members that do not lead leave it zeroed. */
struct wf_bridge {
    wf_status status;       /* Not WF_OK if the leader's arguments were bad. */
    struct wf_comm *comm;   /* For wf_intercomm_create(): one that holds both leaders. */
    struct wf_group *group; /* For wf_intercomm_create_from_groups(): the other side. */
    int remote_leader;      /* A rank of whichever is given. */
};

/* Both are collective over the two sides, and fail with WF_ERR_GROUP if these overlap. */
wf_status wf_intercomm_create(struct wf_comm *local, int leader, const struct wf_bridge *bridge, int tag,
                              struct wf_comm **made);
wf_status wf_intercomm_create_from_groups(struct wf_group *local, int leader, const struct wf_bridge *bridge,
                                          const char *tag, struct wf_comm **made);

/* The side that is not `high` comes first. If both say the same, the lower of the two first members decides. */
wf_status wf_intercomm_merge(struct wf_comm *inter, bool high, struct wf_comm **made);
