#include <stdlib.h>

#include "collectives/communicators/intercomm.h"
#include "collectives/communicators/parcel.h"
#include "engine/context.h"

static bool precedes(struct wf_process a, struct wf_process b)
{
    return a.job != b.job ? a.job < b.job : a.rank < b.rank;
}

/* For each side's first member: turns its wish to be high into the decision. */
static wf_status settle_order(struct wf_comm *inter, bool high, struct wf_parcel *decision)
{
    struct wf_channel channel = {0};
    wf_status status = wf_comm_make_shadow(inter, "merge", &channel.comm);
    if (status) return status;
    status = wf_parcel_swap(&channel, WF_OK, &(struct wf_parcel){&high, sizeof high}, decision);
    wf_comm_release(channel.comm);
    if (status) return status;
    if (decision->size != sizeof high) return wf_fail(WF_ERR_PEER, "the remote leader sent no order for the merge");

    char *answer = decision->bytes;
    bool tied = (*answer != 0) == high;
    *answer = (char)(tied ? precedes(wf_group_member(inter->remote, 0), wf_this_process) : high);
    return WF_OK;
}

wf_status wf_intercomm_merge(struct wf_comm *inter, bool high, struct wf_comm **made)
{
    uint64_t context = wf_context_derive(inter, 0);
    struct wf_parcel decision = {0};
    wf_status status = inter->rank == 0 ? settle_order(inter, high, &decision) : WF_OK;
    status = wf_parcel_bcast(inter->side, 0, status, &decision);
    if (!status) high = *(char *)decision.bytes;
    free(decision.bytes);
    if (status) return status;

    struct wf_group_builder builder = {0};
    struct wf_group *both;
    wf_group_add_all(&builder, high ? inter->remote : inter->local);
    wf_group_add_all(&builder, high ? inter->local : inter->remote);
    status = wf_group_build(&builder, &both);
    if (status) return status;
    status = wf_comm_make(context, both, NULL, made);
    wf_group_release(both);
    return status;
}
