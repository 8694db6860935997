#include "api/tools/weft/why/table.h"

#include <string.h>

#include "engine/match.h"

enum { MOST_ROWS = 24, MOST_NEEDS_SHOWN = 4 };

/* One thread's wait, or a rank that has none. */
struct entry {
    const struct view *view;
    const struct wf_wait_fact *wait; /* Or NULL. */
    int rank, size;
};

/* ---- Wording ---- */

/* Ranks that all wait for their neighbours fold only when peers are named by their distance, round the job. */
static const char *peer_text(const struct entry *entry, int peer, bool relative)
{
    if (peer < 0) return peer == WF_PEER_ANY ? "any rank" : "another job";
    if (!relative) return phrase("rank %d", peer);
    int distance = (peer - entry->rank + entry->size) % entry->size;
    return distance ? phrase("rank%+d", 2 * distance > entry->size ? distance - entry->size : distance) : "itself";
}

static const char *need_text(const struct entry *entry, const struct wf_need_fact *need, bool relative)
{
    if (need->kind == WF_NEED_UNKNOWN) return "a request";
    const char *comm = comm_name(entry->view, need->context), *peer = peer_text(entry, need->peer, relative);
    if (is_of_collective(need)) return phrase("%s on %s", *need->call ? need->call : "the collective", comm);
    const char *tag = need->tag == WF_ANY_TAG ? "any tag" : phrase("tag %d", need->tag);
    return phrase("%s %s, %s, on %s%s", need->kind == WF_NEED_MESSAGE ? "a message from" : "a send to", peer, tag, comm,
                  need->moving ? " (under way)" : "");
}

static bool continues_collective(const struct wf_need_fact *need)
{
    return is_of_collective(need) && need->context == need[-1].context && need->tag == need[-1].tag;
}

/* A line for each need. */
static const char *needs_text(const struct entry *entry, bool relative)
{
    const struct wf_wait_fact *wait = entry->wait;
    const char *text = wait->kind == WF_WAIT_MEETING ? "the other ranks" : "";
    uint64_t shown = 0, more = wait->left_out;
    EACH_NEED (need, entry->view, wait) {
        if (shown && continues_collective(need)) continue;
        if (shown == MOST_NEEDS_SHOWN)
            more++;
        else
            text = phrase("%s%s%s", text,
                          !shown++                    ? ""
                          : wait->kind == WF_WAIT_ALL ? "\nand "
                                                      : "\nor ",
                          printable(need_text(entry, need, relative)));
    }
    return more ? phrase("%s\n(and %ju more)", text, (uintmax_t)more) : text;
}

static const char *call_text(const struct entry *entry)
{
    if (!entry->wait) return "-";
    return phrase("%s%s", printable(entry->wait->call), wait_blocks(entry->wait) ? "" : " loop");
}

static const char *wants_text(const struct entry *entry, bool relative)
{
    if (!entry->view->head) return printable(excuse_text(entry->view->reply));
    return entry->wait ? needs_text(entry, relative) : "nothing: it is running";
}

static struct remark remark_on(const struct entry *entry, bool relative)
{
    return (struct remark){entry->rank, phrase("%s\t%s", call_text(entry), wants_text(entry, relative)), entry};
}

/* ---- Rows ---- */

struct row {
    const char *ranks, *age, *call, *wants;
    int first_rank;
};

typedef LIST(struct row) row_list;

static const char *age_text(const struct fold *fold)
{
    int64_t least = WF_NEVER, most = 0;
    for (size_t i = 0; i < fold->count; i++) {
        const struct entry *entry = fold->remarks[i].detail;
        if (!entry->wait) return "-";
        least = WF_MIN(least, entry->view->head->now - entry->wait->since);
        most = WF_MAX(most, entry->view->head->now - entry->wait->since);
    }
    const char *from = duration_text(least), *to = duration_text(most);
    return most - least < most / 10 || strcmp(from, to) == 0 ? from : phrase("%s to %s", from, to);
}

static void add_row(row_list *rows, const struct fold *fold, bool relative)
{
    const struct entry *entry = fold->remarks->detail;
    APPEND(*rows, (struct row){ranges_text(fold->ranks), age_text(fold), call_text(entry), wants_text(entry, relative),
                               entry->rank});
}

static void add_entry(remark_list *remarks, struct entry entry)
{
    APPEND(*remarks, remark_on(memcpy(scratch(1, sizeof entry), &entry, sizeof entry), false));
}

static remark_list list_entries(const struct survey *survey)
{
    remark_list remarks = {0};
    for (int rank = 0; rank < survey->size; rank++) {
        const struct view *view = &survey->after[rank];
        size_t before = remarks.count;
        EACH (wait, view->waits)
            if (wait->kind != WF_WAIT_NOBODY) add_entry(&remarks, (struct entry){view, wait, rank, survey->size});
        if (remarks.count == before) add_entry(&remarks, (struct entry){view, NULL, rank, survey->size});
    }
    return remarks;
}

static int compare_rows(const void *a, const void *b)
{
    return ORDER(((const struct row *)a)->first_rank, ((const struct row *)b)->first_rank);
}

/* What does not fold as it is gets a second chance with relative peers, if the table would otherwise be long. */
static row_list make_rows(const struct survey *survey)
{
    enum { SHORT_TABLE = 8 };
    row_list rows = {0};
    remark_list lone = {0};
    fold_list folds = fold_remarks(list_entries(survey));
    EACH (fold, folds) {
        if (fold->count > 1 || folds.count <= SHORT_TABLE)
            add_row(&rows, fold, false);
        else
            APPEND(lone, remark_on(fold->remarks->detail, true));
    }
    folds = fold_remarks(lone);
    EACH (fold, folds) add_row(&rows, fold, fold->ranks.count > 1);
    SORT(rows, compare_rows);
    return rows;
}

static void print_row(const struct row *row, const int widths[3])
{
    int indent = printf("%-*s  %-*s  %-*s  ", widths[0], row->ranks, widths[1], row->age, widths[2], row->call);
    for (const char *at = *row->wants ? row->wants : "-"; *at; at++)
        if (putchar(*at) == '\n') printf("%*s", indent, "");
    putchar('\n');
}

void print_table(const struct survey *survey, bool all)
{
    row_list rows = make_rows(survey), shown = {0};
    APPEND(shown, (struct row){"RANKS", "FOR", "IN", "WAITING FOR", 0});
    /* Ranks that are not waiting are the likeliest cause, so they stay in a table that is cut short. */
    EACH (row, rows)
        if (all || shown.count <= MOST_ROWS || strcmp(row->call, "-") == 0) APPEND(shown, *row);
    int widths[3] = {0};
    EACH (row, shown) {
        const char *cells[] = {row->ranks, row->age, row->call};
        for (size_t i = 0; i < WF_LENGTH(cells); i++) widths[i] = WF_MAX(widths[i], (int)strlen(cells[i]));
    }
    EACH (row, shown) print_row(row, widths);
    if (shown.count <= rows.count) printf("(%zu more rows; --all shows them)\n", rows.count + 1 - shown.count);
}

/* ---- JSON ---- */

static json_t *need_json(const struct view *view, const struct wf_need_fact *need)
{
    if (need->kind == WF_NEED_UNKNOWN) return json_pack("{ss}", "kind", "other");
    json_t *peer =
        need->peer >= 0 ? json_integer(need->peer) : json_string(need->peer == WF_PEER_ANY ? "any" : "other job");
    json_t *tag = is_of_collective(need)    ? json_null()
                  : need->tag == WF_ANY_TAG ? json_string("any")
                                            : json_integer(need->tag);
    return json_pack("{ss so so so sb sb}", "kind", need->kind == WF_NEED_MESSAGE ? "receive" : "send", "peer", peer,
                     "tag", tag, "communicator", json_text(comm_name(view, need->context)), "collective",
                     is_of_collective(need), "under_way", need->moving);
}

static json_t *wait_json(const struct view *view, const struct wf_wait_fact *wait)
{
    static const char *const kinds[] = {
        [WF_WAIT_ALL] = "all", [WF_WAIT_ANY] = "any", [WF_WAIT_MEETING] = "all ranks", [WF_WAIT_POLLING] = "polling"};
    json_t *needs = json_array();
    EACH_NEED (need, view, wait) json_array_append_new(needs, need_json(view, need));
    return json_pack("{so sf ss so}", "call", json_text(wait->call), "seconds",
                     in_seconds(view->head->now - wait->since), "for", kinds[wait->kind], "needs", needs);
}

json_t *table_json(const struct survey *survey)
{
    json_t *ranks = json_array();
    for (int rank = 0; rank < survey->size; rank++) {
        const struct view *view = &survey->after[rank];
        json_t *entry = rank_json(rank, view->reply), *waits = json_array();
        EACH (wait, view->waits)
            if (wait->kind != WF_WAIT_NOBODY) json_array_append_new(waits, wait_json(view, wait));
        json_object_set_new(entry, "waits", waits);
        json_array_append_new(ranks, entry);
    }
    return ranks;
}
