/* Joining over a socket: the ends trade cards, one opens a port, and the other connects to it and tells how that went.
 * Each message has a fixed size, and a failure is passed on, so both ends stop after the same trade. */
#include <stdio.h>

#include "collectives/dynamic/dynamic.h"
#include "collectives/dynamic/port.h"
#include "collectives/dynamic/rendezvous.h"
#include "engine/baton.h"
#include "engine/context.h"
#include "engine/endpoint.h"
#include "engine/engine.h"
#include "engine/pause.h"
#include "engine/progress.h"
#include "providers-glue/stream.h"

/* A port, or the cause of a failure. */
struct note {
    uint32_t failed;
    char text[WF_ERROR_TEXT_SIZE];
};

static wf_status trade(int socket, const void *ours, void *theirs, size_t size)
{
    wf_progress_leave_work();
    wf_baton_give();
    wf_status status = wf_stream_trade(socket, ours, theirs, size);
    wf_baton_take();
    return status;
}

/* Fails if either end has. */
static wf_status trade_notes(int socket, wf_status status, const char *text, struct note *theirs)
{
    struct note ours = {.failed = status != WF_OK};
    snprintf(ours.text, sizeof ours.text, "%s", status ? wf_last_error() : text);
    wf_status traded = trade(socket, &ours, theirs, sizeof ours);
    if (status || traded) return status ? wf_fail(status, "%s", ours.text) : traded;
    theirs->text[sizeof theirs->text - 1] = '\0';
    return theirs->failed ? wf_fail(WF_ERR_PORT, "the other end failed: %s", theirs->text) : WF_OK;
}

static wf_status serve(int socket, struct wf_comm *self, wf_status status, struct wf_comm **made)
{
    char port[WF_PORT_TEXT_SIZE] = "";
    struct wf_rendezvous terms = {.accepting = true,
                                  .tried_network = true,
                                  .port = port,
                                  .deadline = WF_NEVER,
                                  .deliver = wf_rendezvous_store,
                                  .place = made};
    struct wf_request *accept = NULL;
    struct note note;
    if (!status) status = wf_port_open(false, port);
    if (!status) status = wf_rendezvous_start(self, 0, &terms, &accept);
    status = trade_notes(socket, status, port, &note);
    if (!status) status = trade_notes(socket, WF_OK, "", &note);
    if (accept && status) wf_rendezvous_abort(accept, status);
    wf_status accepted = wf_finish(accept, NULL);
    if (*port) (void)wf_port_close(port);
    return status ? status : accepted;
}

static wf_status call(int socket, struct wf_comm *self, wf_status status, struct wf_comm **made)
{
    struct note note;
    if ((status = trade_notes(socket, status, "", &note))) return status;
    status = wf_rendezvous(
        self, 0, (struct wf_rendezvous){.tried_network = true, .port = note.text, .deadline = WF_NEVER}, made);
    return trade_notes(socket, status, "", &note);
}

static wf_status join(int socket, struct wf_comm **made)
{
    struct wf_card ours = wf_own_card, arrived, theirs;
    struct wf_comm *self = NULL;
    *made = NULL;
    wf_status status = trade(socket, &ours, &arrived, sizeof ours);
    if (status) return status;
    if (wf_card_read(&arrived, sizeof arrived, &theirs))
        return wf_fail(WF_ERR_PORT, "the other end cannot join: %s", wf_last_error());
    if (theirs.secret == ours.secret) return wf_fail(WF_ERR_PORT, "both ends of the socket are in this process");

    if (!wf_reach_provider(wf_reach_of_card(&ours), wf_reach_of_card(&theirs))) status = wf_endpoints_open_network();
    if (!status) status = wf_comm_make(wf_context_draw(), wf_engine.self, NULL, &self);
    status = (ours.secret < theirs.secret ? serve : call)(socket, self, status, made);
    if (self) wf_comm_release(self);
    if (status && *made) wf_comm_release(*made);
    if (status) *made = NULL;
    return status;
}

wf_status wf_comm_join(int socket, struct wf_comm **made)
{
    wf_pause_forbid();
    wf_status status = join(socket, made);
    wf_pause_allow();
    return status;
}
