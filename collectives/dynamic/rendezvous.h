/* Accepting and connecting: collectives that advance in the background.
 *
 * In a round the root gathers the members' cards, searches for the other side, and spreads the verdict. If the sides
 * turn out to need the network, the members open their endpoints and there is a second round. */
#pragma once

#include "engine/request.h"

struct wf_rendezvous {
    bool accepting;
    bool tried_network; /* The members have opened what they can, so no second round could help. */

    /* These matter only at the root. */
    wf_status status; /* If its arguments were bad: all members fail with this, and its wf_last_error(). */
    const char *port;
    int64_t deadline; /* For finding the other side. It gives WF_ERR_TIMEOUT. */

    /* Takes over the intercommunicator just before the request completes, under the rules for on_done. */
    wf_status (*deliver)(struct wf_comm *made, void *place);
    void *place;
};

/* Cancelling the root's request cancels all members', unless the other side has been found. */
wf_status wf_rendezvous_start(struct wf_comm *comm, int root, const struct wf_rendezvous *terms,
                              struct wf_request **request);

/* Like cancelling, but all fail with this status and wf_last_error(). */
void wf_rendezvous_abort(struct wf_request *request, wf_status status);

/* A `deliver` whose place is a struct wf_comm *. */
wf_status wf_rendezvous_store(struct wf_comm *made, void *place);

/* Starts one that delivers to *made, and waits for it. */
wf_status wf_rendezvous(struct wf_comm *comm, int root, struct wf_rendezvous terms, struct wf_comm **made);
