/* Peers: the other processes that this one knows of. Nothing else holds a fabric address. */
#pragma once

#include "engine/card.h"
#include "engine/credit.h"
#include "engine/group.h"
#include "engine/patrol.h"
#include "engine/service.h"
#include "engine/way.h"
#include "providers-glue/list.h"

/* Each direction of a link opens with a hello and ends with a goodbye. After both goodbyes it may open again. */
enum wf_direction { WF_CLOSED, WF_OPEN, WF_PARTED };

struct wf_burst {
    int64_t last_send;
    unsigned epoch, length;
    int tag;         /* Of its first message. */
    unsigned unheld; /* How many sends after the first still leave at once. */
    struct wf_usual_burst {
        int tag;
        unsigned length, repeats;
    } usual; /* The latest burst of several messages. */
};

struct wf_peer {
    /* All that a short message needs. */
    struct wf_ring_writer *writer; /* While the link is open on `ring`. */
    int64_t credit;                /* 0 unless the link is open. */
    size_t whole_bytes;            /* The longest message that goes as one frame. */
    struct wf_list sends;
    struct wf_allowance allowance;
    uint64_t served_in_pass; /* The last in which a frame from it completed a request. */

    /* Sending */
    struct wf_list streams, unfinished, controls;
    struct wf_packet *packet; /* Being filled, or refused by the provider for now. */
    unsigned packets_in_flight;
    int64_t credit_due;
    int64_t kept_credit; /* Beyond the first credit, while a pause has the link closed. */
    struct wf_burst burst;

    /* Receiving */
    struct wf_transfer *pushing;
    struct wf_list transfers, inflows; /* All, and those that are being streamed in the order asked. */
    size_t messages;                   /* Unmatched ones. */
    bool unreadable;                   /* The system does not let us read its memory. */

    /* The link */
    enum wf_direction out, in;
    uint32_t packets_sent, packets_received;
    struct wf_fabric *fabric; /* NULL until a route is chosen. */
    struct fid_ep *sender;    /* On a stock provider, once the link has been opened. */
    fi_addr_t address;        /* FI_ADDR_NOTAVAIL while it is not in the address vector. */
    struct wf_list pending;   /* In wf_peers.pending while the link has work. */
    int64_t stuck_since, next_try;
    bool unwanted; /* The link should close once it is idle. */

    /* The process */
    struct wf_process process;
    int references; /* From groups, if it is of another job. */
    bool has_card, card_asked;
    struct wf_card card;
    struct wf_way way;
    struct wf_vigil vigil;
    bool watched;
    struct wf_service sentinel; /* On a provider that stays on the host. */
    struct wf_list lost;        /* In wf_peers.doomed, then in wf_peers.buried. */
    char *loss;                 /* Why it is lost, or NULL. */
    bool buried, died;          /* It died if it went without a goodbye that was due. */
};

extern struct wf_peers {
    struct wf_list pending, doomed, buried;
    size_t foreign_count;
    struct wf_peer *self;
    struct wf_budget budget;
} wf_peers;

wf_status wf_peers_start(void);
void wf_peers_stop(void);

/* Visits all. The visitor must not add or free peers. */
void wf_peers_each(void (*visit)(struct wf_peer *peer, void *argument), void *argument);

struct wf_peer *wf_peer_find(struct wf_process process);

/* NULL, with the cause recorded, when memory runs out. */
struct wf_peer *wf_peer_resolve(struct wf_group *group, int rank);

static inline struct wf_peer *wf_peer_of(struct wf_group *group, int rank)
{
    return WF_LIKELY(group->peers && group->peers[rank]) ? group->peers[rank] : wf_peer_resolve(group, rank);
}

static inline bool wf_peer_is_foreign(const struct wf_peer *peer)
{
    return peer->process.job != wf_this_process.job;
}

/* Finds or adds the card's owner, and keeps the card unless the one at hand says more. NULL, with the cause recorded,
 * on failure. */
struct wf_peer *wf_peer_meet(const struct wf_card *card);

/* Whether its card is at hand. If not, it has been asked for, and its arrival will be notified. */
bool wf_peer_ask_card(struct wf_peer *peer);

/* Chooses the endpoint that reaches a peer whose card is at hand. If there is none, the peer is lost. */
bool wf_peer_route(struct wf_peer *peer);
const char *wf_peer_fabric_address(const struct wf_peer *peer);

/* For people, of a peer on a network: "by eth0 to 10.0.0.2:40000". Returns `text`. */
const char *wf_peer_path_text(const struct wf_peer *peer, char text[WF_PATH_TEXT_SIZE]);

/* Drops the route, and all that watches the peer along it. */
void wf_peer_forget_route(struct wf_peer *peer);

/* Frees a peer of another job if nothing needs it any more. Its link is idle. */
void wf_peer_reap(struct wf_peer *peer);

/* ---- loss.c ---- */

/* Makes sure that the peer's end will be noticed. */
void wf_peer_watch(struct wf_peer *peer);

/* Opens the link if it is closed, with nothing to say. */
void wf_peer_greet(struct wf_peer *peer);

/* The peer's link has work and does not move. Sets `next_try`. */
void wf_peer_stuck(struct wf_peer *peer);

/* The provider has refused a send with this positive error, and the data is still ours. */
WF_COLD void wf_peer_send_failed(struct wf_peer *peer, int error);

/* Notices a watched peer's end now, though the progress thread has not had its turn. */
void wf_peer_check(struct wf_peer *peer);

/* Gives the peer up, for a positive libfabric error or for a reason in words. Its requests fail a little later, once
 * all that it sent has been read. */
WF_COLD void wf_peer_lose(struct wf_peer *peer, int error);
WF_COLD void wf_peer_lose_because(struct wf_peer *peer, const char *reason);
WF_COLD void wf_peer_lose_on_way(struct wf_peer *peer, int error, const char *paths_and_causes);
void wf_peers_bury(void);

/* The rank of this job whose host was last found not to answer, or NULL. */
const struct wf_peer *wf_peers_last_cut_off(void);

/* WF_ERR_PEER, with the peer's loss as the cause. */
WF_COLD wf_status wf_peer_failure(const struct wf_peer *peer);

/* Fails if no message can come from `source` any more, or if that is WF_ANY_SOURCE and a member has died. Otherwise
 * it watches the members in question who are of other jobs. */
wf_status wf_peers_check_source(struct wf_group *group, int source);

static inline bool wf_peers_may_fail(void)
{
    return wf_peers.foreign_count || !wf_list_is_empty(&wf_peers.buried);
}
