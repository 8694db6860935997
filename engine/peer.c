#include "engine/peer.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "engine/endpoint.h"
#include "engine/engine.h"
#include "engine/link.h"
#include "engine/progress.h"
#include "engine/rdma.h"
#include "engine/receive.h"
#include "engine/send.h"
#include "engine/settings.h"

struct wf_peers wf_peers = {.pending = WF_LIST_EMPTY(wf_peers.pending),
                            .doomed = WF_LIST_EMPTY(wf_peers.doomed),
                            .buried = WF_LIST_EMPTY(wf_peers.buried)};

static struct wf_map table;

/* ---- The table ---- */

static struct wf_key key_of(struct wf_process process)
{
    return (struct wf_key){process.job, (uint64_t)process.rank};
}

struct wf_peer *wf_peer_find(struct wf_process process)
{
    struct wf_map_slot *slot = wf_map_find(&table, key_of(process));
    return slot ? slot->value : NULL;
}

static struct wf_peer *find_or_add(struct wf_process process)
{
    struct wf_peer *peer = wf_peer_find(process);
    if (peer) return peer;
    struct wf_map_slot *slot = (peer = malloc(sizeof *peer)) ? wf_map_claim(&table, key_of(process)) : NULL;
    if (!slot) {
        free(peer);
        (void)wf_no_memory();
        return NULL;
    }
    slot->value = peer;
    *peer = (struct wf_peer){.process = process,
                             .address = FI_ADDR_NOTAVAIL,
                             .sentinel.descriptor = -1,
                             .allowance = wf_allowance_open(&wf_peers.budget)};
    struct wf_list *lists[] = {&peer->sends,     &peer->streams, &peer->unfinished, &peer->controls,
                               &peer->transfers, &peer->inflows, &peer->pending,    &peer->lost};
    for (size_t i = 0; i < WF_LENGTH(lists); i++) wf_list_init(lists[i]);
    wf_peers.foreign_count += wf_peer_is_foreign(peer);
    return peer;
}

static void destroy(struct wf_peer *peer, void *unused WF_UNUSED)
{
    wf_peers.foreign_count -= wf_peer_is_foreign(peer);
    wf_peer_forget_route(peer);
    wf_list_remove(&peer->pending);
    wf_list_remove(&peer->lost);
    free(peer->loss);
    free(peer);
}

void wf_peer_reap(struct wf_peer *peer)
{
    if (!wf_peer_is_foreign(peer) || peer->references || (peer->loss && !peer->buried)) return;
    /* A peer that left in good order and was never in a group may have written to a communicator still being made. */
    if (peer->messages && peer->buried && (peer->unwanted || peer->died)) wf_messages_discard(peer);
    if (peer->messages || peer->out || peer->in || !wf_list_is_empty(&peer->unfinished) ||
        !wf_list_is_empty(&peer->transfers))
        return;
    wf_map_remove(&table, wf_map_find(&table, key_of(peer->process)));
    destroy(peer, NULL);
}

void wf_peers_each(void (*visit)(struct wf_peer *peer, void *argument), void *argument)
{
    for (size_t i = 0; i < table.capacity; i++)
        if (table.slots[i].value) visit(table.slots[i].value, argument);
}

/* ---- Groups ---- */

struct wf_peer *wf_peer_resolve(struct wf_group *group, int rank)
{
    if (!group->peers && !(group->peers = calloc((size_t)group->size, sizeof *group->peers))) {
        (void)wf_no_memory();
        return NULL;
    }
    return group->peers[rank] = find_or_add(wf_group_member(group, rank));
}

/* Returns how many members of other jobs are unknown. */
static int add_references(const struct wf_group *group, int change)
{
    int unknown = 0;
    for (const struct wf_run *run = group->runs; run < group->runs + group->run_count; run++) {
        for (int i = 0; i < run->count && run->job != wf_this_process.job; i++) {
            struct wf_peer *peer = wf_peer_find((struct wf_process){run->job, run->first + i * run->stride});
            unknown += !peer;
            if (!peer || !change) continue;
            peer->references += change;
            peer->unwanted = peer->references == 0;
            if (peer->unwanted) wf_link_needs_tending(peer);
        }
    }
    return unknown;
}

wf_status wf_peers_hold(const struct wf_group *group)
{
    if (add_references(group, 0))
        return wf_fail(WF_ERR_GROUP, "a group names a process of another job without its address");
    add_references(group, 1);
    return WF_OK;
}

void wf_peers_release(const struct wf_group *group)
{
    add_references(group, -1);
    wf_progress_leave_pending();
}

/* ---- Cards ---- */

struct wf_peer *wf_peer_meet(const struct wf_card *card)
{
    struct wf_peer *peer = find_or_add((struct wf_process){card->job, card->rank});
    if (!peer || peer == wf_peers.self) return peer;
    if (!wf_peer_is_foreign(peer) && card->pauses != wf_own_card.pauses) return peer;
    if (!peer->has_card || (card->secret == peer->card.secret && card->stock)) peer->card = *card;
    if (!peer->has_card || wf_peer_is_foreign(peer)) wf_link_needs_tending(peer);
    peer->has_card = true;
    return peer;
}

/* The launcher hands over cards in a thread of its own, which must not wait for the baton. */
struct fetched {
    struct fetched *next;
    int rank;
    size_t bytes;
    char card[];
};

static pthread_mutex_t inbox_lock = PTHREAD_MUTEX_INITIALIZER;
static struct fetched *inbox;
static struct wf_service inbox_service = {.descriptor = -1};

static void card_fetched(int rank, const void *card, size_t bytes)
{
    struct fetched *fetched;
    if (!card) bytes = 0;
    while (!(fetched = malloc(sizeof *fetched + bytes))) usleep(1000); /* There is nobody to tell. */
    pthread_mutex_lock(&inbox_lock);
    *fetched = (struct fetched){inbox, rank, bytes};
    if (bytes) memcpy(fetched->card, card, bytes);
    inbox = fetched;
    if (inbox_service.descriptor >= 0) eventfd_write(inbox_service.descriptor, 1);
    pthread_mutex_unlock(&inbox_lock);
}

static void read_inbox(struct wf_service *service)
{
    pthread_mutex_lock(&inbox_lock);
    eventfd_read(service->descriptor, &(eventfd_t){0});
    struct fetched *next = inbox;
    inbox = NULL;
    pthread_mutex_unlock(&inbox_lock);
    for (struct fetched *fetched = next; fetched; fetched = next) {
        struct wf_peer *peer = wf_peer_find((struct wf_process){wf_this_process.job, fetched->rank});
        struct wf_card card;
        if (peer && !peer->has_card && !fetched->bytes)
            wf_peer_lose_because(peer, "has no address with the launcher");
        else if (peer && !peer->has_card &&
                 (wf_card_read(fetched->card, fetched->bytes, &card) || !wf_peer_meet(&card)))
            wf_peer_lose_because(peer, wf_last_error());
        next = fetched->next;
        free(fetched);
    }
    wf_progress_notify();
}

bool wf_peer_ask_card(struct wf_peer *peer)
{
    if (peer->has_card) return true;
    if (!peer->card_asked) wf_launcher_fetch(peer->process.rank, card_fetched);
    peer->card_asked = true;
    return false;
}

/* ---- Routes ---- */

bool wf_peer_route(struct wf_peer *peer)
{
    if (peer->fabric) return true;
    bool neighbour = peer->card.neighbourhood == wf_own_card.neighbourhood;
    enum wf_provider_id provider = wf_card_provider(&peer->card);
    if (provider) peer->fabric = provider == wf_own_card.local ? &wf_endpoints.local : wf_rdma_or_stock(peer);
    if (peer->fabric) return true;
    wf_peer_lose_because(
        peer, neighbour ? "uses another provider: set WEFT_PROVIDER alike in both"
                        : "is on another host, and WEFT_PROVIDER gives the two no network provider in common");
    return false;
}

const char *wf_peer_fabric_address(const struct wf_peer *peer)
{
    if (peer->fabric == &wf_endpoints.local) return peer->card.local_address;
    if (peer->fabric == &wf_endpoints.rdma) return (const char *)&peer->card.rdma;
    return peer->fabric->provider->has_contact ? (const char *)&peer->way.address : peer->card.stock_address;
}

const char *wf_peer_path_text(const struct wf_peer *peer, char text[WF_PATH_TEXT_SIZE])
{
    union wf_socket_address address =
        peer->fabric == &wf_endpoints.rdma ? wf_rdma_address_socket(&peer->card.rdma) : peer->way.address;
    return wf_path_text(&address, text);
}

void wf_peer_forget_route(struct wf_peer *peer)
{
    wf_service_close(&peer->sentinel);
    wf_way_end_calls(&peer->way);
    peer->way = (struct wf_way){0};
    peer->vigil = (struct wf_vigil){0};
    peer->watched = false;
    peer->fabric = NULL;
    peer->sender = NULL;
}

/* ---- Start and stop ---- */

wf_status wf_peers_start(void)
{
    wf_peers.budget = wf_budget_new(wf_settings.unmatched_bytes, wf_engine.job.size);
    wf_own_card.first_credit = (int32_t)wf_peers.budget.first_allowance;
    if (!(wf_peers.self = find_or_add(wf_this_process))) return WF_ERR_NO_MEMORY;
    pthread_mutex_lock(&inbox_lock);
    inbox_service.ready = read_inbox;
    wf_status status = wf_service_adopt(&inbox_service, eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    pthread_mutex_unlock(&inbox_lock);
    return status;
}

void wf_peers_stop(void)
{
    wf_peers_each(destroy, NULL);
    wf_map_clear(&table);
    wf_peers.self = NULL;
    if (inbox_service.descriptor >= 0) read_inbox(&inbox_service);
    pthread_mutex_lock(&inbox_lock);
    wf_service_close(&inbox_service);
    pthread_mutex_unlock(&inbox_lock);
}
