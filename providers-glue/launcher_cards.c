/* Cards, on their way through the launcher. */
#include "providers-glue/card_board.h"
#include "providers-glue/launcher.h"
#include "providers-glue/mpiexec.h"
#include "providers-glue/pmix_client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FETCH_ROUND_S = 2, FETCH_ROUNDS_BEFORE_WARNING = 30 };

static const pmix_info_t fetch_timeout = {PMIX_TIMEOUT, .value = {PMIX_INT, .data.integer = FETCH_ROUND_S}};

static struct {
    unsigned generation;
    char card_key[32], control_key[32];
    size_t card_bytes;
    int board;
} cards = {.board = -1};

/* ---- The card board ---- */

static int next_local_rank(int after)
{
    while (++after < wf_pmix.size && !wf_launcher_is_local(after)) continue;
    return after;
}

static void open_board(pmix_rank_t maker, const char *reach)
{
    pmix_value_t *address = wf_pmix_get(maker, WF_KEY_BOARD, PMIX_STRING, reach);
    if (address) cards.board = wf_board_open(address->data.string);
    wf_pmix_release(address);
}

/* Our mpiexec makes the board. Under other launchers the host's first rank does, and the rest find it after a fence. */
static void set_up_board(void)
{
    if (wf_launcher_kind() == WF_OWN_MPIEXEC) {
        if (wf_pmix.size > 1) open_board(PMIX_RANK_WILDCARD, PMIX_OPTIONAL);
    } else if ((int)wf_pmix.self.rank == next_local_rank(-1)) {
        char address[WF_BOARD_ADDRESS_SIZE];
        cards.board = wf_board_make(address);
        PMIx_Put(PMIX_LOCAL, WF_KEY_BOARD, &(pmix_value_t){PMIX_STRING, .data.string = address});
    }
}

static bool copy_to_board(int rank)
{
    pmix_proc_t owner = wf_pmix_process((pmix_rank_t)rank);
    pmix_value_t *card = NULL;
    bool found = PMIx_Get(&owner, cards.card_key, &fetch_timeout, 1, &card) == PMIX_SUCCESS && card &&
                 card->type == PMIX_BYTE_OBJECT && card->data.bo.size == cards.card_bytes;
    if (found) wf_board_post(cards.board, rank, cards.card_key, card->data.bo.bytes, cards.card_bytes);
    wf_pmix_release(card);
    return found;
}

/* A fence that collects leaves the cards with each host's server. The host's ranks take turns to copy them out. */
void wf_pmix_cards_share(void)
{
    int first = next_local_rank(-1), turn = 0, turns = 0;
    if (cards.board < 0) open_board((pmix_rank_t)first, PMIX_IMMEDIATE);
    if (cards.board < 0) return;
    for (int rank = first; rank < wf_pmix.size; rank = next_local_rank(rank), turns++)
        if (rank == (int)wf_pmix.self.rank) turn = turns;
    while (turn < wf_pmix.size && copy_to_board(turn)) turn += turns;
}

/* ---- Publishing ---- */

/* PMIx cannot withdraw a card, so each of a rank's cards has a key of its own. The server is asked which are used,
 * since an earlier program of the same script may have been this rank. */
static void choose_card_key(void)
{
    for (;; cards.generation++) {
        snprintf(cards.card_key, sizeof cards.card_key, "weft.card.%u", cards.generation);
        snprintf(cards.control_key, sizeof cards.control_key, "weft.control.%u", cards.generation);
        pmix_value_t *used = wf_pmix_get(wf_pmix.self.rank, cards.card_key, PMIX_BYTE_OBJECT, PMIX_IMMEDIATE);
        if (!used) return;
        wf_pmix_release(used);
    }
}

void wf_pmix_cards_open(void)
{
    choose_card_key();
    set_up_board();
}

void wf_pmix_cards_close(void)
{
    if (cards.board >= 0) close(cards.board);
    cards.board = -1;
}

static wf_status put(const char *key, const void *card, size_t bytes, bool commit)
{
    if (!wf_pmix.connected) return WF_OK;
    pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {(char *)card, bytes}};
    pmix_status_t result = PMIx_Put(PMIX_GLOBAL, key, &value);
    if (result == PMIX_SUCCESS && commit) result = PMIx_Commit();
    if (result == PMIX_SUCCESS) return WF_OK;
    return wf_fail(WF_ERR_SYSTEM, "cannot give this rank's address to the launcher: %s", PMIx_Error_string(result));
}

wf_status wf_launcher_publish(const void *card, size_t bytes)
{
    cards.card_bytes = bytes;
    wf_board_post(cards.board, (int)wf_pmix.self.rank, cards.card_key, card, bytes);
    return put(cards.card_key, card, bytes, true);
}

wf_status wf_launcher_put_control(const void *address, size_t bytes)
{
    return put(cards.control_key, address, bytes, false);
}

wf_status wf_launcher_publish_anew(const void *card, size_t bytes)
{
    snprintf(cards.card_key, sizeof cards.card_key, "weft.card.%u", ++cards.generation);
    return wf_launcher_publish(card, bytes);
}

/* ---- Fetching ---- */

struct fetch {
    int rank, rounds;
    const char *key;
    wf_card_fetched *done;
};

static void finish_fetch(struct fetch *fetch, const pmix_value_t *card)
{
    fetch->done(fetch->rank, card ? card->data.bo.bytes : NULL, card ? card->data.bo.size : 0);
    free(fetch);
}

static void ask(struct fetch *fetch);

/* The server holds a request for a limited time, and a rank may be any amount late. */
static void on_answer(pmix_status_t result, pmix_value_t *value, void *context)
{
    struct fetch *fetch = context;
    if (result == PMIX_ERR_TIMEOUT) {
        if (++fetch->rounds == FETCH_ROUNDS_BEFORE_WARNING)
            wf_warn("rank %u is still waiting for rank %d to initialize", wf_pmix.self.rank, fetch->rank);
        ask(fetch);
        return;
    }
    bool found = result == PMIX_SUCCESS && value;
    finish_fetch(fetch, found && value->type == PMIX_BYTE_OBJECT ? value : NULL);
    /* The standard leaves the value with PMIx, but this release hands it over. */
    if (found && strstr(PMIx_Get_version(), "PMIx 4.2.2")) wf_pmix_release(value);
}

static void ask(struct fetch *fetch)
{
    pmix_proc_t owner = wf_pmix_process((pmix_rank_t)fetch->rank);
    if (!wf_pmix.connected || PMIx_Get_nb(&owner, fetch->key, &fetch_timeout, 1, on_answer, fetch) != PMIX_SUCCESS)
        finish_fetch(fetch, NULL);
}

static void start_fetch(int rank, const char *key, wf_card_fetched *done)
{
    struct fetch *fetch = malloc(sizeof *fetch);
    if (!fetch) {
        done(rank, NULL, 0);
        return;
    }
    *fetch = (struct fetch){.rank = rank, .key = key, .done = done};
    ask(fetch);
}

void wf_launcher_fetch(int rank, wf_card_fetched *done)
{
    char *card = malloc(cards.card_bytes);
    if (card && wf_board_read(cards.board, rank, cards.card_key, card, cards.card_bytes))
        done(rank, card, cards.card_bytes);
    else
        start_fetch(rank, cards.card_key, done);
    free(card);
}

void wf_launcher_fetch_control(int rank, wf_card_fetched *done)
{
    start_fetch(rank, cards.control_key, done);
}
