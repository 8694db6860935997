#include <stdlib.h>

#include "collectives/collectives.h"
#include "collectives/dynamic/dynamic.h"
#include "engine/peer.h"
#include "engine/progress.h"

/* ---- Draining ---- */

/* Each condition picks up where it last stopped: what it has passed stays finished. */
struct drain {
    struct wf_comm *comm;
    int rank;
    uint32_t request;
};

static bool has_send_on(const struct wf_peer *peer, const struct wf_comm *comm)
{
    WF_LIST_EACH (node, &peer->unfinished)
        if (WF_CONTAINER(node, struct wf_request, send.unfinished)->comm == comm) return true;
    return false;
}

/* A receive that the program still holds is left to it, since its message may never be sent. */
static bool is_drained(void *argument)
{
    struct drain *drain = argument;
    const struct wf_group *remote = drain->comm->remote;
    for (; remote->peers && drain->rank < remote->size; drain->rank++)
        if (remote->peers[drain->rank] && has_send_on(remote->peers[drain->rank], drain->comm)) return false;
    for (const struct wf_request *request; (request = wf_request_at(drain->request)); drain->request++)
        if (request->abandoned && request->comm == drain->comm) return false;
    return true;
}

/* ---- Parting ---- */

struct parting {
    struct wf_process *processes;
    size_t count;
};

static void note_strangers(struct parting *parting, const struct wf_group *group)
{
    for (int rank = 0; rank < group->size; rank++) {
        struct wf_process member = wf_group_member(group, rank);
        if (member.job != wf_this_process.job) parting->processes[parting->count++] = member;
    }
}

static bool has_parted(void *argument)
{
    struct parting *parting = argument;
    for (; parting->count; parting->count--) {
        const struct wf_peer *peer = wf_peer_find(parting->processes[parting->count - 1]);
        if (peer && peer->unwanted && !wf_list_is_empty(&peer->pending)) return false;
    }
    return true;
}

/* Without memory for the list, the links close in the background. */
static void part(struct wf_comm *comm)
{
    struct parting parting = {0};
    bool alone = wf_group_is_within_job(comm->local, wf_this_process.job) &&
                 wf_group_is_within_job(comm->remote, wf_this_process.job);
    if (!alone &&
        (parting.processes = calloc((size_t)comm->local->size + comm->remote->size, sizeof *parting.processes))) {
        note_strangers(&parting, comm->local);
        if (wf_comm_is_inter(comm)) note_strangers(&parting, comm->remote);
    }
    wf_comm_release(comm);
    if (parting.count) wf_wait_until(has_parted, &parting, WF_NEVER);
    free(parting.processes);
}

void wf_comm_disconnect(struct wf_comm *comm)
{
    if (comm->references > 1)
        wf_wait_until(is_drained, &(struct drain){.comm = comm}, WF_NEVER); /* Requests hold it. */
    (void)wf_barrier(comm, NULL);
    part(comm);
}
