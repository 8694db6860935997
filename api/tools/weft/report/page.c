/* The page has no script and loads nothing. All selections are drawn, and its style sheet shows the chosen one. */
#include <inttypes.h>
#include <string.h>

#include "api/tools/weft/report/charts.h"

enum { MOST_LISTED = 8 };

static const char style[] =
    "body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;background:#fff;max-width:1240px;margin:24px "
    "auto;padding:0 20px}"
    "h1{font-size:24px;margin:0;overflow-wrap:anywhere}h2{font-size:17px;margin:20px 0 4px}"
    "p{margin:4px 0;color:#525c6b}.warning{color:#8a3b00;background:#fff3e3;padding:6px 10px;margin:10px 0}"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;margin:8px 0 16px}"
    "th,td{text-align:right;padding:2px 12px;border-bottom:1px solid #e3e7ed;overflow-wrap:anywhere}"
    ".name{text-align:left}i{display:inline-block;width:11px;height:11px;margin-right:6px;background:var(--c)}"
    "input{position:absolute;opacity:0}"
    "label{display:inline-block;padding:4px 12px;margin:2px 4px 2px 0;border:1px solid "
    "#b8c0cc;border-radius:4px;cursor:pointer}"
    "label[for=m0]{margin-left:24px}input:checked+label{background:#1c2430;color:#fff}"
    "input:focus-visible+label{outline:2px solid #2171b5}"
    "section{display:flex;flex-wrap:wrap;gap:0 32px}section>div{flex:1 1 "
    "440px;max-width:604px}section[id]{display:none}"
    "svg{width:100%}text{font-size:13px;fill:#525c6b;dominant-baseline:central}"
    ".middle,.figure{text-anchor:middle}.end{text-anchor:end}.figure{fill:#1c2430;pointer-events:none}.light{fill:#fff}"
    ".grid{stroke:#e3e7ed}.cell{stroke:#fff}rect,path{fill:var(--c)}"
    ".application{--c:#2171b5}.collective{--c:#e08a1e}.control{--c:#8b95a3}"
    ".s0{--c:#f5f6f8}.s1{--c:#cfe1f2}.s2{--c:#b0d0ea}.s3{--c:#8fbde0}.s4{--c:#6ca8d5}.s5{--c:#4c91c8}.s6{--c:#3178b7}"
    ".s7{--c:#1c5fa0}.s8{--c:#0e4683}.s9{--c:#082c5c}";

/* Nothing that a job has named goes into the page but through this. */
static const char *as_html(const char *text)
{
    char *html = scratch(strlen(text) + 1, sizeof "&#62;"), *end = html;
    for (const char *at = printable(text); *at; at++) end += sprintf(end, strchr("<>&'\"", *at) ? "&#%d;" : "%c", *at);
    return html;
}

/* With a comma between thousands. */
static const char *exact_text(uint64_t number)
{
    return number < 1000 ? phrase("%" PRIu64, number)
                         : phrase("%s,%03" PRIu64, exact_text(number / 1000), number % 1000);
}

static const char *counted(size_t count, const char *noun)
{
    return phrase("%s %s%s", exact_text(count), noun, count == 1 ? "" : "s");
}

/* ---- The head ---- */

static const char *programs_text(const struct report *report)
{
    remark_list names = {0};
    const char *text = NULL;
    EACH (account, report->ranks) APPEND(names, (struct remark){account->rank, account->program, NULL});
    fold_list programs = fold_remarks(names);
    for (size_t i = 0; i < WF_MIN(programs.count, MOST_LISTED); i++)
        text = phrase("%s%s%s", text ? text : "", text ? ", " : "", as_html(programs.at[i].remarks->text));
    return text ? text : "A job";
}

static void write_warnings(FILE *to, const struct report *report)
{
    static const char *const endings[] = {[WF_ENDING_NONE_YET] = "The job was still running",
                                          [WF_ENDING_FAILED] = "The job failed or was interrupted",
                                          [WF_ENDING_TIMEOUT] = "The job was ended at its timeout"};
    rank_list missing = {0}, short_of_memory = {0};
    const struct rank_account *next = report->ranks.at, *end = next + report->ranks.count;
    for (int rank = 0; rank < report->size; rank++) {
        if (next == end || next->rank != rank)
            APPEND(missing, rank);
        else if (next++->uncounted)
            APPEND(short_of_memory, rank);
    }
    if (endings[report->ending])
        fprintf(to, "<p class='warning'>%s. These are its counts until then.</p>\n", endings[report->ending]);
    if (missing.count) fprintf(to, "<p class='warning'>There are no counts from %s.</p>\n", ranks_text(missing));
    if (short_of_memory.count)
        fprintf(to, "<p class='warning'>Memory ran out in %s, so some messages were not counted.</p>\n",
                ranks_text(short_of_memory));
}

static void write_summary(FILE *to, const struct report *report)
{
    char id[WF_JOB_ID_SIZE];
    remark_list hosts = {0};
    int64_t longest = 0;
    EACH (account, report->ranks) {
        APPEND(hosts, (struct remark){account->rank, account->host, NULL});
        longest = WF_MAX(longest, account->elapsed);
    }
    fprintf(to, "<h1>%s</h1>\n<p>Job %s: %s on %s, for %s.</p>\n", programs_text(report),
            wf_job_id_text(report->job, id), counted((size_t)report->size, "rank"),
            counted(fold_remarks(hosts).count, "host"), as_html(duration_text(longest)));
    write_warnings(to, report);
}

static void write_total(FILE *to, const char *label, struct wf_tally total)
{
    fprintf(to, "<tr><td class='name'>%s<td>%s<td>%s<td>%s\n", label, exact_text(total.messages),
            exact_text(total.bytes), bytes_text((double)total.bytes));
}

static void write_totals(FILE *to, const struct report *report)
{
    struct wf_tally totals[WF_TRAFFIC_KINDS] = {0}, foreign = {0};
    EACH (flow, report->flows) {
        wf_tally_add(&totals[flow->kind], flow->tally);
        if (flow->from < 0 || flow->to < 0) wf_tally_add(&foreign, flow->tally);
    }
    fputs("<table><tr><th class='name'>Traffic<th>Messages<th>Bytes<th>\n", to);
    for (int kind = 0; kind < WF_TRAFFIC_KINDS; kind++)
        write_total(to, phrase("<i class='%s'></i>%s", wf_traffic_names[kind], wf_traffic_names[kind]), totals[kind]);
    if (foreign.messages) write_total(to, "of these, with other jobs", foreign);
    fputs("</table>\n", to);
}

/* ---- Traffic ---- */

struct pair {
    int from, to;
    uint64_t amount;
    struct wf_tally tally;
};

static void keep_if_heavy(struct pair heaviest[MOST_LISTED], struct pair pair)
{
    for (int i = 0; i < MOST_LISTED; i++) {
        if (pair.amount <= heaviest[i].amount) continue;
        memmove(&heaviest[i + 1], &heaviest[i], (size_t)(MOST_LISTED - 1 - i) * sizeof pair);
        heaviest[i] = pair;
        return;
    }
}

static const char *peer_text(int rank)
{
    return rank == WF_OTHER_JOBS ? "other jobs" : phrase("%d", rank);
}

static void write_heaviest_pairs(FILE *to, const struct report *report, struct selection selection)
{
    struct pair heaviest[MOST_LISTED] = {0}, pair = {0};
    EACH (flow, report->flows) {
        if (flow->from != pair.from || flow->to != pair.to) {
            keep_if_heavy(heaviest, pair);
            pair = (struct pair){.from = flow->from, .to = flow->to};
        }
        pair.amount += amount_of(selection, flow);
        if (selection.kind == ALL_KINDS || selection.kind == flow->kind) wf_tally_add(&pair.tally, flow->tally);
    }
    keep_if_heavy(heaviest, pair);
    if (!heaviest->amount) return;
    fputs("<h2>Heaviest pairs</h2>\n<table><tr><th>Sender<th>Receiver<th>Messages<th>Bytes\n", to);
    for (const struct pair *at = heaviest; at < heaviest + MOST_LISTED && at->amount; at++)
        fprintf(to, "<tr><td>%s<td>%s<td>%s<td>%s\n", peer_text(at->from), peer_text(at->to),
                exact_text(at->tally.messages), exact_text(at->tally.bytes));
    fputs("</table>\n", to);
}

static void write_selection(FILE *to, const struct report *report, struct selection selection)
{
    const char *measure = selection.by_bytes ? "Bytes" : "Messages";
    int ranks = ranks_per_block(report);
    fprintf(to, "<section id='v%u%d'><div><h2>%s from rank to rank</h2>\n<p>%sThe shades are logarithmic.</p>\n",
            selection.kind, selection.by_bytes, measure,
            ranks > 1 ? phrase("A cell adds up %d senders and %d receivers. ", ranks, ranks) : "");
    draw_heat_map(to, report, selection);
    fputs("</div><div><h2>Messages by size</h2>\n", to);
    draw_histogram(to, report, (struct selection){selection.kind, false});
    fputs("<h2>Bytes by message size</h2>\n", to);
    draw_histogram(to, report, (struct selection){selection.kind, true});
    fputs("</div><div>", to);
    write_heaviest_pairs(to, report, selection);
    fputs("</div></section>\n", to);
}

static void write_choice(FILE *to, char group, int number, const char *label, bool chosen)
{
    fprintf(to, "<input type='radio' name='%c' id='%c%d'%s><label for='%c%d'>%s</label>", group, group, number,
            chosen ? " checked" : "", group, number, label);
}

static struct selection selection_number(int number)
{
    return (struct selection){(unsigned)number / 2, number % 2};
}

enum { SELECTIONS = 2 * (ALL_KINDS + 1) };

static void write_traffic(FILE *to, const struct report *report)
{
    write_choice(to, 'k', ALL_KINDS, "all", true);
    for (int kind = 0; kind < WF_TRAFFIC_KINDS; kind++) write_choice(to, 'k', kind, wf_traffic_names[kind], false);
    write_choice(to, 'm', 0, "messages", false);
    write_choice(to, 'm', 1, "bytes", true);
    for (int i = 0; i < SELECTIONS; i++) write_selection(to, report, selection_number(i));
}

/* ---- Waiting ---- */

static int compare_waiting(const void *left, const void *right)
{
    const struct rank_account *a = left, *b = right;
    return share_waiting(a) != share_waiting(b) ? ORDER(share_waiting(a), share_waiting(b)) : ORDER(a->rank, b->rank);
}

static void write_waiting(FILE *to, const struct report *report)
{
    int ranks = ranks_per_block(report);
    fprintf(to, "<section><div><h2>Share of time spent waiting</h2>\n<p>%s</p>\n",
            ranks > 1 ? phrase("A bar covers %d ranks: dark up to the least, light up to the most.", ranks) : "");
    draw_waiting(to, report);
    LIST(struct rank_account) sorted = {0};
    EACH (account, report->ranks) APPEND(sorted, *account);
    SORT(sorted, compare_waiting);
    sorted.count = WF_MIN(sorted.count, MOST_LISTED);
    fputs("</div><div><h2>Ranks that waited least</h2>\n<p>If they stand out, the others were waiting for them.</p>\n"
          "<table><tr><th>Rank<th class='name'>Host<th>Ran<th>Waited<th>Share\n",
          to);
    EACH (account, sorted)
        fprintf(to, "<tr><td>%d<td class='name'>%s<td>%s<td>%s<td>%.1f%%\n", account->rank, as_html(account->host),
                as_html(duration_text(account->elapsed)), as_html(duration_text(account->waited)),
                100 * share_waiting(account));
    fputs("</table></div></section>\n", to);
}

void report_write_page(const struct report *report, FILE *to)
{
    fprintf(to,
            "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\n"
            "<meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
            "<meta name='viewport' content='width=device-width,initial-scale=1'>\n"
            "<title>%s: Weft report</title>\n<style>%s\n",
            programs_text(report), style);
    for (int i = 0; i < SELECTIONS; i++) {
        struct selection shown = selection_number(i);
        fprintf(to, "#k%u:checked~#m%d:checked~#v%u%d{display:flex}\n", shown.kind, shown.by_bytes, shown.kind,
                shown.by_bytes);
    }
    fputs("</style></head><body>\n", to);
    write_summary(to, report);
    write_totals(to, report);
    write_traffic(to, report);
    write_waiting(to, report);
    fputs("</body></html>\n", to);
}
