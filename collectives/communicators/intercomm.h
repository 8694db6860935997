/* Making intercommunicators, and merging them.
 *
 * The two leaders trade groups, cards and a context, and each tells its own members. If processes of different jobs
 * turn out to need the network, all open their endpoints and there is a second round. */
#pragma once

#include "engine/comm.h"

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
