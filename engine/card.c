#include "engine/card.h"

#include <string.h>

#include "engine/frame.h"

struct wf_card wf_own_card;

static bool has_valid_address(const struct wf_card *card)
{
    const struct wf_provider *stock = wf_provider_find(card->stock, 0);
    if (!stock) return !card->stock;
    if (stock->has_contact) return wf_contact_is_valid(&card->contact);
    return stock->one_host && memchr(card->stock_address, '\0', sizeof card->stock_address);
}

wf_status wf_card_read(const void *bytes, size_t size, struct wf_card *card)
{
    uint16_t version = WF_WIRE_VERSION;
    if (size >= sizeof version) memcpy(&version, bytes, sizeof version);
    if (version != WF_WIRE_VERSION)
        return wf_fail(WF_ERR_PEER,
                       "the other process speaks version %u of Weft's wire protocol, and this one version %d", version,
                       WF_WIRE_VERSION);
    if (size != sizeof *card) return wf_fail(WF_ERR_PEER, "an address card has %zu bytes, not %zu", size, sizeof *card);
    memcpy(card, bytes, size);
    if (!card->job || card->rank < 0 || card->pid <= 0 || card->first_credit < 0 || !has_valid_address(card))
        return wf_fail(WF_ERR_PEER, "an address card is malformed");
    card->host[sizeof card->host - 1] = '\0';
    for (char *letter = card->host; *letter; letter++)
        if (*letter < ' ' || *letter > '~') *letter = '?';
    return WF_OK;
}

static const struct wf_provider *common_stock(struct wf_reach a, struct wf_reach b)
{
    return a.stock == b.stock ? wf_provider_find(a.stock, 0) : NULL;
}

static bool are_neighbours(struct wf_reach a, struct wf_reach b)
{
    return a.neighbourhood && a.neighbourhood == b.neighbourhood;
}

enum wf_provider_id wf_reach_provider(struct wf_reach a, struct wf_reach b)
{
    if (are_neighbours(a, b) && a.local && a.local == b.local) return a.local;
    const struct wf_provider *stock = common_stock(a, b);
    return stock && !stock->one_host ? stock->id : 0;
}

enum wf_provider_id wf_card_provider(const struct wf_card *card)
{
    struct wf_reach ours = wf_reach_of_card(&wf_own_card), theirs = wf_reach_of_card(card);
    const struct wf_provider *stock = common_stock(ours, theirs);
    bool own_job = stock && stock->one_job && card->job == wf_own_card.job && are_neighbours(ours, theirs);
    return own_job ? stock->id : wf_reach_provider(ours, theirs);
}
