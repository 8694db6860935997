/* The owner's side of a port: it answers knocks whatever the program is doing, and pairs clients with accepts. */
#include "collectives/dynamic/port.h"

#include <stdlib.h>

#include "engine/context.h"
#include "engine/endpoint.h"
#include "engine/engine.h"
#include "engine/group_algebra.h"
#include "engine/message.h"
#include "engine/pause.h"
#include "engine/peer.h"
#include "engine/progress.h"
#include "engine/settings.h"
#include "providers-glue/hash.h"

/* Between events, one of the two queues is empty. */
struct port {
    struct wf_list clients, searches;
};

/* Lasts from its knock to its farewell or death. */
struct client {
    uint64_t port;
    struct wf_peer *peer; /* Held by the line. */
    struct wf_comm *line;
    struct wf_mailbox side, farewell;
    struct wf_list queued;
};

static struct wf_map ports;

static struct {
    struct wf_comm *comm; /* NULL until the first port is opened. */
    struct wf_knock knock;
} door;

static struct wf_map_slot *find_port(uint64_t number)
{
    return wf_map_find(&ports, (struct wf_key){.low = number});
}

static wf_status closed(void)
{
    return wf_fail(WF_ERR_PORT, "the port has been closed");
}

/* ---- Verdicts ---- */

static wf_status tell(struct client *client, const struct wf_letter *letter)
{
    if (letter->head.kind != WF_LETTER_QUEUED) wf_list_remove(&client->queued);
    return wf_letter_post(client->line, WF_TO_CLIENT, letter);
}

static void refuse(struct client *client, wf_status status)
{
    struct wf_letter refusal = {0};
    wf_letter_fail(&refusal, status);
    (void)tell(client, &refusal);
    free(refusal.body);
}

static void end_search(struct wf_search *search)
{
    wf_list_remove(&search->waiting);
    search->ended(search);
}

static void fail_search(struct wf_search *search, wf_status status)
{
    wf_letter_fail(&search->verdict.letter, status);
    end_search(search);
}

static bool could_open_network(const struct wf_side *side)
{
    return !side->reach.stock && !side->tried_network;
}

/* The client is told first, so that both sides open their endpoints at the same time. */
static void ask_for_network(struct wf_search *search, struct client *client)
{
    bool ours = could_open_network(search->ours.body), theirs = could_open_network(client->side.letter.body);
    if (theirs) (void)tell(client, &(struct wf_letter){.head.kind = WF_LETTER_NEED_NETWORK});
    if (ours) {
        wf_letter_reset(&search->verdict.letter, WF_LETTER_NEED_NETWORK);
        end_search(search);
    }
    if (!ours && !theirs) refuse(client, wf_no_common_provider());
}

static wf_status read_group(const struct wf_search *search, const struct client *client, struct wf_group **remote)
{
    wf_status status = wf_letter_group(&client->side.letter, remote);
    if (status || !wf_group_overlap(search->local, *remote)) return status;
    return wf_fail(WF_ERR_PORT, "a process cannot be on both sides of a connection");
}

/* Takes at least one of the two from its queue. Nothing that is wrong with the client ends the search. */
static void introduce(struct wf_search *search, struct client *client)
{
    struct wf_side *ours = search->ours.body, *theirs = client->side.letter.body;
    struct wf_group *remote = NULL;
    if (!wf_reach_provider(ours->reach, theirs->reach)) {
        ask_for_network(search, client);
        return;
    }
    ours->context = theirs->context;
    wf_status status = read_group(search, client, &remote);
    if (status) refuse(client, status);
    if (!status) wf_peer_check(client->peer); /* If it has died, it cannot be told. */
    if (status || tell(client, &search->ours)) {
        wf_group_release(remote);
        return;
    }
    search->remote = remote;
    wf_letter_move(&search->verdict.letter, &client->side.letter);
    end_search(search);
}

static void pair_off(struct port *port)
{
    while (!wf_list_is_empty(&port->clients) && !wf_list_is_empty(&port->searches))
        introduce(WF_CONTAINER(port->searches.next, struct wf_search, waiting),
                  WF_CONTAINER(port->clients.next, struct client, queued));
}

/* ---- Clients ---- */

static void farewell_came(struct wf_mailbox *box)
{
    struct client *client = WF_CONTAINER(box, struct client, farewell);
    if (!wf_list_is_empty(&client->queued)) (void)tell(client, &(struct wf_letter){.head.kind = WF_LETTER_CANCELLED});
    wf_comm_release(client->line);
    free(client->side.letter.body);
    free(client->farewell.letter.body);
    free(client);
}

static void side_came(struct wf_mailbox *box)
{
    struct client *client = WF_CONTAINER(box, struct client, side);
    struct wf_map_slot *slot = find_port(client->port);
    if (!slot) {
        refuse(client, closed());
    } else if (!wf_letter_side(&box->letter)) {
        refuse(client, wf_fail(WF_ERR_PORT, "the port's owner could not take in the client's group"));
    } else {
        struct port *port = slot->value;
        wf_list_append(&port->clients, &client->queued);
        pair_off(port);
    }
    if (!wf_list_is_empty(&client->queued)) (void)tell(client, &(struct wf_letter){.head.kind = WF_LETTER_QUEUED});
    wf_mailbox_receive(&client->farewell, client->line, WF_TO_SERVER, farewell_came);
}

/* A client that gets no answer gives up by itself. */
static void admit(const struct wf_knock *knock)
{
    struct wf_card card;
    struct wf_comm *line;
    struct wf_peer *peer = wf_card_read(&knock->client, sizeof card, &card) ? NULL : wf_peer_meet(&card);
    if (!peer || wf_line_open(knock->ticket, peer->process, &line)) return;
    struct client *client = malloc(sizeof *client);
    if (!client) {
        wf_comm_release(line);
        return;
    }
    *client = (struct client){.port = knock->port, .peer = peer, .line = line, .queued = WF_LIST_EMPTY(client->queued)};
    wf_mailbox_receive(&client->side, line, WF_TO_SERVER, side_came);
}

static void shut_door(void)
{
    wf_comm_release(door.comm);
    door.comm = NULL;
}

static wf_status listen_at_door(struct wf_request **receive)
{
    struct wf_buffer buffer = wf_bytes(&door.knock, sizeof door.knock);
    wf_status status = wf_receive(door.comm, &buffer, WF_ANY_SOURCE, WF_TO_SERVER, 0, NULL, receive);
    if (status) shut_door();
    return status;
}

/* The door stays open until the engine stops, so that a knock at a closed port is refused at once. */
static void answer_door(struct wf_request *receive)
{
    while (receive->done) {
        bool whole = receive->outcome.bytes == sizeof door.knock;
        wf_status status = wf_request_collect(receive);
        if (status == WF_ERR_STATE) shut_door();
        if (!status && whole) admit(&door.knock);
        if (status == WF_ERR_STATE || listen_at_door(&receive)) return;
    }
    receive->on_done = answer_door;
}

static wf_status open_door(void)
{
    struct wf_request *receive;
    if (door.comm) return WF_OK;
    wf_status status = wf_comm_make(WF_KNOCK_CONTEXT, wf_engine.self, NULL, &door.comm);
    if (!status) status = listen_at_door(&receive);
    if (!status) answer_door(receive);
    return status;
}

/* ---- Ports ---- */

static void destroy(struct port *port)
{
    while (!wf_list_is_empty(&port->clients)) refuse(WF_CONTAINER(port->clients.next, struct client, queued), closed());
    while (!wf_list_is_empty(&port->searches))
        fail_search(WF_CONTAINER(port->searches.next, struct wf_search, waiting), closed());
    free(port);
    wf_pause_allow();
}

static void close_all(void)
{
    struct wf_map all = ports;
    ports = (struct wf_map){0};
    for (size_t i = 0; i < all.capacity; i++)
        if (all.slots[i].value) destroy(all.slots[i].value);
    wf_map_clear(&all);
}

/* A port that serves this host is better than none, unless the user has asked for an interface or for ports. */
static wf_status open_network(void)
{
    wf_status status = wf_endpoints_open_network();
    return wf_settings.interface || wf_settings.port_range ? status : WF_OK;
}

static wf_status open_port(bool for_other_hosts, char text[WF_PORT_TEXT_SIZE])
{
    static struct wf_closer closer = {.run = close_all};
    wf_status status = for_other_hosts ? open_network() : WF_OK;
    if (!status) status = open_door();
    if (status) return status;
    struct wf_port_address address = {wf_own_card, wf_random()};
    struct port *port = malloc(sizeof *port);
    struct wf_map_slot *slot = port ? wf_map_claim(&ports, (struct wf_key){.low = address.number}) : NULL;
    if (!slot) {
        free(port);
        return wf_no_memory();
    }
    *port = (struct port){WF_LIST_EMPTY(port->clients), WF_LIST_EMPTY(port->searches)};
    slot->value = port;
    wf_engine_at_stop(&closer);
    wf_port_write(&address, text);
    return WF_OK;
}

wf_status wf_port_open(bool for_other_hosts, char text[WF_PORT_TEXT_SIZE])
{
    wf_pause_forbid();
    wf_status status = open_port(for_other_hosts, text);
    if (status) wf_pause_allow();
    return status;
}

static wf_status find_own_port(const struct wf_port_address *address, struct wf_map_slot **slot)
{
    const struct wf_card *owner = &address->owner;
    if (owner->job != wf_this_process.job || owner->rank != wf_this_process.rank)
        return wf_fail(WF_ERR_PORT, "the port belongs to process %d on %s, not to this one", owner->pid, owner->host);
    return (*slot = find_port(address->number)) ? WF_OK : closed();
}

wf_status wf_port_close(const char *text)
{
    struct wf_port_address address;
    struct wf_map_slot *slot;
    wf_status status = wf_port_read(text, &address);
    if (!status) status = find_own_port(&address, &slot);
    if (status) return status;
    struct port *port = slot->value;
    wf_map_remove(&ports, slot);
    destroy(port);
    wf_progress_leave_pending();
    return WF_OK;
}

void wf_port_await(struct wf_search *search)
{
    struct wf_map_slot *slot;
    wf_list_init(&search->waiting);
    wf_status status = find_own_port(&search->port, &slot);
    if (status) {
        fail_search(search, status);
        return;
    }
    struct port *port = slot->value;
    wf_list_append(&port->searches, &search->waiting);
    pair_off(port);
}

void wf_port_stop_awaiting(struct wf_search *search)
{
    wf_letter_move(&search->verdict.letter, &search->excuse);
    end_search(search);
}
