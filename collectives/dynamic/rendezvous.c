#include "collectives/dynamic/rendezvous.h"

#include <stdlib.h>

#include "collectives/collectives.h"
#include "collectives/communicators/derive.h"
#include "collectives/dynamic/port.h"
#include "engine/baton.h"
#include "engine/endpoint.h"
#include "engine/engine.h"
#include "engine/group_wire.h"
#include "engine/pause.h"
#include "engine/progress.h"

struct meeting {
    struct wf_list node;
    struct wf_request *request;
    struct wf_rendezvous terms;
    struct wf_comm *team; /* A private copy of the caller's communicator. */
    int root;
    struct wf_card card;
    struct wf_errand errand;
    struct wf_search search; /* The other members use only its verdict. */

    /* The root's */
    struct wf_card *cards;
    struct wf_alarm timeout;
    bool searching, excused;
};

static struct wf_list meetings = WF_LIST_EMPTY(meetings);

static void begin_round(struct meeting *meeting);
static void give_up(struct meeting *meeting, wf_status status);

static bool is_root(const struct meeting *meeting)
{
    return meeting->team->rank == meeting->root;
}

/* ---- The end of a round ---- */

static void finish(struct meeting *meeting, wf_status status)
{
    struct wf_request *request = meeting->request;
    request->outcome.cancelled = meeting->search.verdict.letter.head.kind == WF_LETTER_CANCELLED;
    wf_list_remove(&meeting->node);
    wf_group_release(meeting->search.remote);
    wf_comm_release(meeting->team);
    free(meeting->search.ours.body);
    free(meeting->search.excuse.body);
    free(meeting->search.verdict.letter.body);
    free(meeting->cards);
    free(meeting);
    wf_pause_allow();
    wf_request_complete(request, status);
}

static wf_status join_sides(struct meeting *meeting)
{
    struct wf_search *search = &meeting->search;
    const struct wf_letter *verdict = &search->verdict.letter;
    struct wf_comm *made;
    wf_status status = search->remote ? WF_OK : wf_letter_group(verdict, &search->remote);
    if (!status) status = wf_comm_make(wf_letter_side(verdict)->context, search->local, search->remote, &made);
    return status ? status : meeting->terms.deliver(made, meeting->terms.place);
}

/* A failure shows on this member's card, and the client is refused. Only a client's root can say why. */
static void open_network(struct wf_errand *errand)
{
    struct meeting *meeting = WF_CONTAINER(errand, struct meeting, errand);
    wf_baton_take();
    if (wf_endpoints_open_network() && !meeting->terms.accepting)
        give_up(meeting, wf_fail(WF_ERR_PORT, "the other side needs the network: %s", wf_last_error()));
    begin_round(meeting);
    wf_progress_leave_work();
    wf_baton_give();
}

static void verdict_came(struct wf_mailbox *box)
{
    struct meeting *meeting = WF_CONTAINER(box, struct meeting, search.verdict);
    enum wf_letter_kind kind = box->letter.head.kind;
    if (kind == WF_LETTER_NEED_NETWORK && !meeting->terms.tried_network) {
        meeting->terms.tried_network = true;
        meeting->errand.run = open_network;
        wf_errand_post(&meeting->errand); /* It takes too long to be done while making progress. */
    } else if (kind == WF_LETTER_FAILURE || kind == WF_LETTER_CANCELLED) {
        finish(meeting, wf_letter_status(&box->letter));
    } else {
        finish(meeting, join_sides(meeting));
    }
}

static void spread_verdict(struct wf_search *search)
{
    struct meeting *meeting = WF_CONTAINER(search, struct meeting, search);
    meeting->searching = false;
    wf_alarm_clear(&meeting->timeout);
    wf_mailbox_spread(&search->verdict, meeting->team, meeting->root, verdict_came);
}

/* ---- Giving up, at the root ---- */

/* The first excuse stands. WF_OK is for cancelling. */
static void give_up(struct meeting *meeting, wf_status status)
{
    struct wf_search *search = &meeting->search;
    if (!is_root(meeting) || meeting->excused || (meeting->searching && search->withdrawn)) return;
    meeting->excused = true;
    if (status)
        wf_letter_fail(&search->excuse, status);
    else
        wf_letter_reset(&search->excuse, WF_LETTER_CANCELLED);
    if (meeting->searching) (meeting->terms.accepting ? wf_port_stop_awaiting : wf_port_stop_knocking)(search);
    wf_progress_leave_pending();
}

static void time_out(struct wf_alarm *alarm)
{
    struct meeting *meeting = WF_CONTAINER(alarm, struct meeting, timeout);
    give_up(meeting,
            wf_fail(WF_ERR_TIMEOUT, meeting->terms.accepting ? "no client connected before the timeout"
                                                             : "the port's owner did not accept before the timeout"));
}

static void cancel(struct wf_request *request)
{
    give_up(request->state, WF_OK);
}

void wf_rendezvous_abort(struct wf_request *request, wf_status status)
{
    if (!request->done) give_up(request->state, status);
}

static void give_up_all(void)
{
    while (!wf_list_is_empty(&meetings)) {
        struct meeting *meeting = WF_CONTAINER(meetings.next, struct meeting, node);
        wf_list_remove(&meeting->node);
        give_up(meeting, wf_fail(WF_ERR_STATE, "the root has finalised"));
    }
}

/* ---- The start of a round ---- */

static wf_status describe_side(struct meeting *meeting)
{
    struct wf_search *search = &meeting->search;
    size_t size;
    wf_letter_reset(&search->ours, WF_LETTER_SIDE);
    wf_status status = WF_OK;
    if (meeting->cards) status = wf_cards_import(meeting->cards, search->local->size * sizeof *meeting->cards);
    if (!status) status = wf_group_encode(search->local, true, sizeof(struct wf_side), &search->ours.body, &size);
    if (status) return status;
    search->ours.head.size = size;
    *wf_letter_side(&search->ours) =
        (struct wf_side){.reach = wf_reach_of_group(search->local), .tried_network = meeting->terms.tried_network};
    return WF_OK;
}

/* A search that is overdue is still begun, so that a timeout of 0 finds a partner who is there already. */
static void search_for_other_side(struct meeting *meeting, wf_status status)
{
    struct wf_search *search = &meeting->search;
    if (!status && !meeting->excused) status = describe_side(meeting);
    if (status || meeting->excused) {
        give_up(meeting, status);
        wf_letter_move(&search->verdict.letter, &search->excuse);
        spread_verdict(search);
        return;
    }
    meeting->searching = true;
    wf_alarm_set(&meeting->timeout, meeting->terms.deadline, time_out);
    (meeting->terms.accepting ? wf_port_await : wf_port_knock)(search);
}

static void go_on(struct meeting *meeting, wf_status status)
{
    if (is_root(meeting))
        search_for_other_side(meeting, status);
    else
        spread_verdict(&meeting->search);
}

static void cards_gathered(struct wf_request *gather)
{
    struct meeting *meeting = gather->listener;
    go_on(meeting, wf_request_collect(gather));
}

static void begin_round(struct meeting *meeting)
{
    struct wf_buffer mine = wf_bytes(&meeting->card, sizeof meeting->card);
    struct wf_buffers all = wf_buffers_of_bytes(meeting->cards, sizeof meeting->card);
    struct wf_later later = {0};
    meeting->card = wf_own_card;
    wf_status status =
        meeting->team->local->size > 1 ? wf_gather(meeting->team, &mine, &all, meeting->root, &later) : WF_OK;
    if (later.request)
        wf_request_then(later.request, cards_gathered, meeting);
    else
        go_on(meeting, status);
}

static wf_status prepare(struct meeting *meeting, struct wf_comm *comm)
{
    static const struct wf_request_ops ops = {.cancel = cancel};
    bool gathers = comm->rank == meeting->root && comm->local->size > 1;
    if (gathers && !(meeting->cards = calloc((size_t)comm->local->size, sizeof *meeting->cards))) return wf_no_memory();
    wf_status status = wf_comm_dup(comm, &meeting->team);
    if (status || (meeting->request = wf_request_new(comm, &ops, meeting))) return status;
    wf_comm_release(meeting->team);
    return WF_ERR_NO_MEMORY;
}

wf_status wf_rendezvous_start(struct wf_comm *comm, int root, const struct wf_rendezvous *terms,
                              struct wf_request **request)
{
    static struct wf_closer closer = {.run = give_up_all};
    struct meeting *meeting = malloc(sizeof *meeting);
    if (!meeting) return wf_no_memory();
    *meeting =
        (struct meeting){.terms = *terms, .root = root, .search = {.local = comm->local, .ended = spread_verdict}};
    wf_status status = prepare(meeting, comm);
    if (status) {
        free(meeting->cards);
        free(meeting);
        return status;
    }
    wf_pause_forbid();
    *request = meeting->request;
    wf_list_append(&meetings, &meeting->node);
    wf_engine_at_stop(&closer);
    if (is_root(meeting)) status = terms->status ? terms->status : wf_port_read(terms->port, &meeting->search.port);
    if (status) give_up(meeting, status);
    begin_round(meeting);
    return WF_OK;
}

wf_status wf_rendezvous_store(struct wf_comm *made, void *place)
{
    *(struct wf_comm **)place = made;
    return WF_OK;
}

wf_status wf_rendezvous(struct wf_comm *comm, int root, struct wf_rendezvous terms, struct wf_comm **made)
{
    struct wf_request *request;
    terms.deliver = wf_rendezvous_store;
    terms.place = made;
    *made = NULL;
    wf_status status = wf_rendezvous_start(comm, root, &terms, &request);
    return status ? status : wf_finish(request, NULL);
}
