#include "collectives/communicators/intercomm.h"

#include <stdlib.h>
#include <string.h>

#include "collectives/collectives.h"
#include "collectives/communicators/parcel.h"
#include "engine/cards.h"
#include "engine/context.h"
#include "engine/endpoint.h"
#include "engine/group_algebra.h"
#include "engine/group_wire.h"
#include "providers-glue/hash.h"

/* What precedes the group in a leader's parcel. */
struct offer {
    uint64_t context; /* Between leaders, each one's share of it. */
    uint32_t has_cards;
    uint32_t needs_network; /* As the leader passes it on: not all can reach each other on what they have open. */
    struct wf_reach reach;  /* If it has cards. */
};

/* What a leader brings back. */
struct terms {
    struct wf_parcel parcel; /* The other leader's, amended. */
    struct wf_group *remote;
};

static void drop_terms(struct terms *terms)
{
    wf_group_release(terms->remote);
    free(terms->parcel.bytes);
    *terms = (struct terms){0};
}

static wf_status read_terms(struct terms *terms)
{
    const struct offer *offer = terms->parcel.bytes;
    return wf_group_decode(offer + 1, terms->parcel.size - sizeof *offer, &terms->remote);
}

static wf_status trade(struct wf_group *local, const struct wf_channel *channel, struct offer mine,
                       struct wf_parcel *theirs)
{
    struct wf_parcel out = {0};
    wf_status status = wf_group_encode(local, mine.has_cards, sizeof mine, &out.bytes, &out.size);
    if (!status && mine.has_cards) mine.reach = wf_reach_of_group(local);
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
    struct offer mine = {.context = share, .has_cards = !wf_group_is_within_job(local, remote_job)};
    wf_status status = trade(local, channel, mine, theirs);
    if (status || ((struct offer *)theirs->bytes)->has_cards == mine.has_cards) return status;
    free(theirs->bytes);
    return trade(local, channel, (struct offer){.context = share, .has_cards = true}, theirs);
}

static wf_status check_sides(struct wf_group *local, struct wf_group *remote)
{
    if (remote->size == 0) return wf_fail(WF_ERR_GROUP, "the remote group is empty");
    int shared = wf_group_overlap(local, remote);
    return shared ? wf_fail(WF_ERR_GROUP, "the two groups overlap: %d of their members are in both", shared) : WF_OK;
}

static wf_status negotiate(struct wf_group *local, const struct wf_channel *channel, struct terms *terms)
{
    struct wf_process remote_leader = wf_group_member(channel->comm->remote, channel->to);
    if (wf_group_find(local, remote_leader) != WF_NOT_MEMBER) /* It would not answer. */
        return wf_fail(WF_ERR_GROUP, "the two groups overlap: remote leader %d is in the local group", channel->to);
    uint64_t share = wf_context_draw();
    wf_status status = trade_with_cards_as_needed(local, channel, share, &terms->parcel);
    if (status) return status;
    struct offer *offer = terms->parcel.bytes;
    offer->context += share;
    offer->needs_network = offer->has_cards && !wf_reach_provider(wf_reach_of_group(local), offer->reach);
    status = read_terms(terms);
    return status ? status : check_sides(local, terms->remote);
}

/* Every member opens its network endpoint, and the leader gets their fresh cards. One that cannot open it goes on, and
 * its first message to another host fails. */
static wf_status open_networks(struct wf_comm *local, int leader)
{
    (void)wf_endpoints_open_network();
    struct wf_card card = wf_own_card;
    size_t size = local->rank == leader ? local->local->size * sizeof card : 0;
    void *cards = size ? malloc(size) : NULL;
    struct wf_buffer mine = wf_bytes(&card, sizeof card);
    struct wf_buffers all = wf_buffers_of_bytes(cards, sizeof card);
    wf_status status = size && !cards ? wf_no_memory() : wf_gather(local, &mine, &all, leader, NULL);
    if (!status) status = wf_cards_import(cards, size);
    free(cards);
    return local->rank == leader ? status : WF_OK; /* The leader's word counts. */
}

/* The leader passes a failure that all members are to report, or else a channel to the other leader. */
static wf_status run_round(struct wf_comm *local, int leader, wf_status status, const struct wf_channel *channel,
                           struct terms *terms)
{
    if (!status && channel->comm) status = negotiate(local->local, channel, terms);
    status = wf_parcel_bcast(local, leader, status, &terms->parcel);
    return status || channel->comm ? status : read_terms(terms);
}

/* Uses up the channel's communicator, which only the leader has. */
static wf_status meet(struct wf_comm *local, int leader, wf_status status, struct wf_channel channel,
                      struct wf_comm **made)
{
    struct terms terms = {0};
    status = run_round(local, leader, status, &channel, &terms);
    if (!status && ((struct offer *)terms.parcel.bytes)->needs_network) {
        drop_terms(&terms);
        status = run_round(local, leader, open_networks(local, leader), &channel, &terms);
    }
    if (!status) status = wf_comm_make(((struct offer *)terms.parcel.bytes)->context, local->local, terms.remote, made);
    drop_terms(&terms);
    if (channel.comm) wf_comm_release(channel.comm);
    return status;
}

wf_status wf_intercomm_create(struct wf_comm *local, int leader, const struct wf_bridge *bridge, int tag,
                              struct wf_comm **made)
{
    struct wf_channel channel = {.to = bridge->remote_leader, .from = bridge->remote_leader, .tag = tag};
    wf_status status = bridge->status;
    if (!status && local->rank == leader) status = wf_comm_make_shadow(bridge->comm, "leaders", &channel.comm);
    return meet(local, leader, status, channel, made);
}

wf_status wf_intercomm_create_from_groups(struct wf_group *local, int leader, const struct wf_bridge *bridge,
                                          const char *tag, struct wf_comm **made)
{
    uint64_t seed = wf_hash(1, tag, strlen(tag)), local_context = wf_group_hash(seed, local);
    struct wf_channel channel = {.to = bridge->remote_leader, .from = bridge->remote_leader};
    struct wf_comm *side;
    if (wf_comm_make(local_context, local, NULL, &side)) return WF_ERR_NO_MEMORY;
    wf_status status = bridge->status;
    if (!status && local->rank == leader) {
        status = check_sides(local, bridge->group);
        /* The sum is the same seen from either side. */
        if (!status)
            status =
                wf_comm_make(local_context + wf_group_hash(seed, bridge->group), local, bridge->group, &channel.comm);
    }
    status = meet(side, leader, status, channel, made);
    wf_comm_release(side);
    return status;
}
