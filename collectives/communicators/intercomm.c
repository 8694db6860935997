#include "collectives/communicators/intercomm.h"

#include <stdlib.h>
#include <string.h>

#include "engine/context.h"
#include "engine/group_algebra.h"
#include "engine/group_wire.h"
#include "providers-glue/hash.h"

/* What precedes the group in a leader's parcel. */
struct offer {
    uint64_t context; /* Between leaders, each one's share of it. */
    uint64_t has_cards;
};

static void drop_terms(struct wf_terms *terms)
{
    wf_group_release(terms->remote);
    free(terms->parcel.bytes);
    *terms = (struct wf_terms){0};
}

static wf_status read_terms(struct wf_terms *terms)
{
    const struct offer *offer = terms->parcel.bytes;
    terms->context = offer->context;
    return wf_group_decode(offer + 1, terms->parcel.size - sizeof *offer, &terms->remote);
}

static wf_status trade(struct wf_group *local, const struct wf_channel *channel, struct offer mine,
                       struct wf_parcel *theirs)
{
    struct wf_parcel out = {0};
    wf_status status = wf_group_encode(local, mine.has_cards, sizeof mine, &out.bytes, &out.size);
    if (!status) memcpy(out.bytes, &mine, sizeof mine);
    status = wf_parcel_swap(channel, status, &out, theirs);
    free(out.bytes);
    if (!status && theirs->size < sizeof mine) return wf_fail(WF_ERR_GROUP, "the remote leader sent no group");
    return status;
}

/* Cards are needed unless everybody is of one job, but a leader knows only its own side and the other leader. If just
 * one of them sees a second job, they trade again. */
static wf_status trade_with_cards_as_needed(struct wf_group *local, const struct wf_channel *channel, uint64_t share,
                                            struct wf_parcel *theirs)
{
    uint64_t remote_job = wf_group_member(channel->comm->remote, channel->to).job;
    struct offer mine = {share, !wf_group_is_within_job(local, remote_job)};
    wf_status status = trade(local, channel, mine, theirs);
    if (status || ((struct offer *)theirs->bytes)->has_cards == mine.has_cards) return status;
    free(theirs->bytes);
    return trade(local, channel, (struct offer){share, true}, theirs);
}

static wf_status check_sides(struct wf_group *local, struct wf_group *remote)
{
    if (remote->size == 0) return wf_fail(WF_ERR_GROUP, "the remote group is empty");
    int shared = wf_group_overlap(local, remote);
    return shared ? wf_fail(WF_ERR_GROUP, "the two groups overlap: %d of their members are in both", shared) : WF_OK;
}

wf_status wf_intercomm_negotiate(struct wf_group *local, const struct wf_channel *channel, struct wf_terms *terms)
{
    uint64_t share = wf_context_draw();
    *terms = (struct wf_terms){0};
    wf_status status = trade_with_cards_as_needed(local, channel, share, &terms->parcel);
    if (!status) {
        ((struct offer *)terms->parcel.bytes)->context += share;
        status = read_terms(terms);
    }
    if (!status) status = check_sides(local, terms->remote);
    if (status) drop_terms(terms);
    return status;
}

wf_status wf_intercomm_conclude(struct wf_comm *local, int leader, wf_status status, struct wf_terms *terms,
                                struct wf_comm **made)
{
    status = wf_parcel_bcast(local, leader, status, &terms->parcel);
    if (!status && local->rank != leader) status = read_terms(terms);
    if (!status) status = wf_comm_make(terms->context, local->local, terms->remote, made);
    drop_terms(terms);
    return status;
}

/* Uses up `line`, a communicator of the leader's own. */
static wf_status negotiate_over(struct wf_comm *line, int remote_leader, int tag, struct wf_group *local,
                                struct wf_terms *terms)
{
    struct wf_channel channel = {.comm = line, .to = remote_leader, .from = remote_leader, .tag = tag};
    wf_status status;
    if (wf_group_find(local, wf_group_member(line->remote, remote_leader)) != WF_NOT_MEMBER) /* It would not answer. */
        status = wf_fail(WF_ERR_GROUP, "the two groups overlap: remote leader %d is in the local group", remote_leader);
    else
        status = wf_intercomm_negotiate(local, &channel, terms);
    wf_comm_release(line);
    return status;
}

wf_status wf_intercomm_create(struct wf_comm *local, int leader, const struct wf_bridge *bridge, int tag,
                              struct wf_comm **made)
{
    struct wf_terms terms = {0};
    wf_status status = bridge->status;
    if (!status && local->rank == leader) {
        struct wf_comm *line;
        status = wf_comm_make_shadow(bridge->comm, "leaders", &line);
        if (!status) status = negotiate_over(line, bridge->remote_leader, tag, local->local, &terms);
    }
    return wf_intercomm_conclude(local, leader, status, &terms, made);
}

wf_status wf_intercomm_create_from_groups(struct wf_group *local, int leader, const struct wf_bridge *bridge,
                                          const char *tag, struct wf_comm **made)
{
    uint64_t seed = wf_hash(1, tag, strlen(tag)), local_context = wf_group_hash(seed, local);
    struct wf_terms terms = {0};
    struct wf_comm *line, *side;
    wf_status status = bridge->status;
    if (!status && local->rank == leader) {
        status = check_sides(local, bridge->group);
        /* The sum is the same seen from either side. */
        if (!status)
            status = wf_comm_make(local_context + wf_group_hash(seed, bridge->group), local, bridge->group, &line);
        if (!status) status = negotiate_over(line, bridge->remote_leader, 0, local, &terms);
    }
    if (wf_comm_make(local_context, local, NULL, &side)) {
        drop_terms(&terms);
        return WF_ERR_NO_MEMORY;
    }
    status = wf_intercomm_conclude(side, leader, status, &terms, made);
    wf_comm_release(side);
    return status;
}
