/* Ports, and what passes between the roots of a connect and an accept.
 *
 *     client                          the port's owner
 *     knock, then its SIDE    ->
 *                             <-      QUEUED, unless the verdict is ready at once
 *                             <-      the verdict: its SIDE, NEED_NETWORK or FAILURE
 *     FAREWELL                ->
 *
 * The owner alone decides, and never waits for a client. A client that loses patience sends its farewell early, and
 * still abides by the verdict, so the two agree on whether they are connected. */
#pragma once

#include "collectives/dynamic/letter.h"
#include "collectives/dynamic/port_text.h"
#include "engine/alarm.h"

/* With `for_other_hosts` the network endpoint is opened first, which passes the baton on. */
wf_status wf_port_open(bool for_other_hosts, char text[WF_PORT_TEXT_SIZE]);

/* Refuses the clients that are queued, and fails the accepts that wait. */
wf_status wf_port_close(const char *text);

/* Sent on the context that every port's owner listens to. The rest passes on a line with the ticket as its context. */
struct wf_knock {
    uint64_t port, ticket;
    struct wf_card client;
};

#define WF_KNOCK_CONTEXT UINT64_C(0x6b636f6e6b206100)

/* A root's search for the other side. */
struct wf_search {
    struct wf_port_address port;
    struct wf_group *local;
    struct wf_letter ours;   /* The side of `local`. */
    struct wf_letter excuse; /* The verdict to give if it is withdrawn. */

    /* Runs once, perhaps at once, with the verdict in the box. A side comes with its group if that has been read. */
    void (*ended)(struct wf_search *search);
    struct wf_mailbox verdict;
    struct wf_group *remote;

    struct wf_list waiting; /* A server's, at its port. */
    struct wf_comm *line;   /* A client's. */
    struct wf_alarm patience;
    bool queued, withdrawn, was_slow;
};

/* For two sides that have opened what they can, and still cannot reach each other. */
static inline wf_status wf_no_common_provider(void)
{
    return wf_fail(WF_ERR_PORT, "the two sides have no provider in common that reaches all their processes: "
                                "see to WEFT_PROVIDER and WEFT_IFACE in both");
}

/* For the server. Withdrawing ends the search at once. */
void wf_port_await(struct wf_search *search);
void wf_port_stop_awaiting(struct wf_search *search);

/* For the client, in knock.c. Withdrawing ends the search soon, and perhaps still with success. */
void wf_port_knock(struct wf_search *search);
void wf_port_stop_knocking(struct wf_search *search);
