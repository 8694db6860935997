#include "engine/comm.h"

#include <stdlib.h>

#include "providers-glue/hash.h"

struct wf_list wf_comms = WF_LIST_EMPTY(wf_comms);

struct wf_comm *wf_comm_new(uint64_t context, struct wf_group *local, struct wf_group *remote)
{
    struct wf_comm *comm = malloc(sizeof *comm);
    if (!comm) return NULL;
    *comm = (struct wf_comm){.context = context & ~WF_CONTEXT_COLLECTIVE, .rank = local->rank, .references = 1};
    /* Both sides get the same context for this, which is safe because they share no member. */
    if (remote && !(comm->side = wf_comm_new(wf_hash(comm->context, "side", 4), local, NULL))) {
        free(comm);
        return NULL;
    }
    comm->local = wf_group_hold(local);
    comm->remote = wf_group_hold(remote ? remote : local);
    wf_list_append(&wf_comms, &comm->node);
    return comm;
}

void wf_comm_destroy(struct wf_comm *comm)
{
    wf_list_remove(&comm->node);
    if (comm->free_owner) comm->free_owner(comm->owner);
    if (comm->side) comm->side->name = NULL;
    if (comm->side) wf_comm_release(comm->side);
    wf_group_release(comm->local);
    wf_group_release(comm->remote);
    free(comm);
}
