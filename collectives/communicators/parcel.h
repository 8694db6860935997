/* Parcels: messages whose size the receiver does not know, and in whose place a failure can be sent.
 *
 * A process that has failed still takes part, passing its status. Its partners then fail with that status and cause,
 * and do not wait for ever. */
#pragma once

#include "engine/comm.h"

struct wf_parcel {
    void *bytes; /* From malloc(). */
    size_t size;
};

struct wf_channel {
    struct wf_comm *comm;
    int to, from; /* Ranks. */
    int tag;
};

/* Sends `out`, or `status` if that is a failure, and receives *in, which is empty unless both ends succeed. */
wf_status wf_parcel_swap(const struct wf_channel *channel, wf_status status, const struct wf_parcel *out,
                         struct wf_parcel *in);

/* Collective over an intracommunicator: gives all members the root's parcel or failure. The others pass WF_OK and an
 * empty parcel. Everybody frees the parcel afterwards, whatever the result. */
wf_status wf_parcel_bcast(struct wf_comm *comm, int root, wf_status status, struct wf_parcel *parcel);
