/* A process's card: all that another needs in order to reach it. */
#pragma once

#include "providers-glue/fabric.h"
#include "providers-glue/ring/ring.h"

struct wf_card {
    uint16_t wire_version; /* First, so that every version can tell. */
    uint8_t local, stock;  /* The enum wf_provider_id of each endpoint that is open, or 0. */
    int32_t rank;
    uint64_t job;
    uint64_t secret;        /* Links that do not show it are refused. */
    uint64_t neighbourhood; /* See wf_neighbourhood_key(). */
    int32_t pid;
    int32_t first_credit;
    char local_address[WF_RING_ADDRESS_BYTES];
    union {
        char stock_address[WF_FABRIC_ADDRESS_BYTES];
        struct wf_contact contact; /* If the provider has one. */
    };
    struct wf_rdma_address rdma;
    char host[34];   /* For error messages. */
    uint16_t pauses; /* How often its job has paused, which changes the addresses. It may wrap. */
};

extern struct wf_card wf_own_card;

/* Checks bytes from outside. Fails with WF_ERR_PEER. */
wf_status wf_card_read(const void *bytes, size_t size, struct wf_card *card);

/* The fields of their cards on which some processes all agree. The others are 0. */
struct wf_reach {
    uint64_t neighbourhood;
    uint32_t local, stock;
};

static inline struct wf_reach wf_reach_of_card(const struct wf_card *card)
{
    return (struct wf_reach){card->neighbourhood, card->local, card->stock};
}

/* The provider on which all of one set reach all of the other, or 0 if there is none. */
enum wf_provider_id wf_reach_provider(struct wf_reach a, struct wf_reach b);

/* The one on which this process reaches the card's owner, or 0. */
enum wf_provider_id wf_card_provider(const struct wf_card *card);
