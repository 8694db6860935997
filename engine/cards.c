#include "engine/cards.h"

#include <stdlib.h>

#include "engine/peer.h"
#include "engine/progress.h"

static bool card_is_settled(void *argument)
{
    const struct wf_peer *peer = argument;
    return peer->has_card || peer->loss;
}

static wf_status copy_cards(struct wf_group *group, struct wf_card *cards)
{
    /* Ask for all before waiting for any. */
    for (int rank = 0; rank < group->size; rank++) {
        struct wf_peer *peer = wf_peer_of(group, rank);
        if (!peer) return WF_ERR_NO_MEMORY;
        if (peer != wf_peers.self) wf_peer_ask_card(peer);
    }
    for (int rank = 0; rank < group->size; rank++) {
        struct wf_peer *peer = group->peers[rank];
        if (peer != wf_peers.self && !peer->has_card) wf_wait_until(card_is_settled, peer, WF_NEVER);
        if (peer != wf_peers.self && !peer->has_card) return wf_peer_failure(peer);
        cards[rank] = peer == wf_peers.self ? wf_own_card : peer->card;
    }
    return WF_OK;
}

wf_status wf_cards_export(const struct wf_group *group, void **bytes, size_t *size)
{
    struct wf_card *cards = calloc((size_t)group->size + 1, sizeof *cards);
    /* Only the group's cache of peers changes. */
    wf_status status = cards ? copy_cards((struct wf_group *)group, cards) : wf_no_memory();
    if (status) {
        free(cards);
        return status;
    }
    *bytes = cards;
    *size = (size_t)group->size * sizeof *cards;
    return WF_OK;
}

wf_status wf_cards_import(const void *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(struct wf_card)) {
        struct wf_card card;
        wf_status status = wf_card_read((const char *)bytes + at, WF_MIN(size - at, sizeof card), &card);
        if (status) return status;
        if (!wf_peer_meet(&card)) return WF_ERR_NO_MEMORY;
    }
    return WF_OK;
}

struct wf_reach wf_reach_of_group(const struct wf_group *group)
{
    struct wf_reach all = wf_reach_of_card(&wf_own_card);
    for (int rank = 0; rank < group->size; rank++) {
        if (rank == group->rank) continue;
        const struct wf_card *card = &group->peers[rank]->card;
        if (card->neighbourhood != all.neighbourhood) all.neighbourhood = 0;
        if (card->local != all.local) all.local = 0;
        if (card->stock != all.stock) all.stock = 0;
    }
    return all;
}
