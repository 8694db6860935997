/* weft top */
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "api/tools/weft/top/rates.h"

#define CLEAR_SCREEN "\033[H\033[J"
#define SPARE_LEASE (10 * WF_SECOND)

enum { UNTIL_THE_END = 0, NOT_GIVEN = -1, MOST_NOTES = 4 };

struct options {
    struct look_options look;
    int64_t interval;
    long count;
};

static error_t take_option(int key, char *value, struct argp_state *state)
{
    const int64_t longest = 3600 * WF_SECOND;
    struct options *options = state->input;
    char *end;
    if (key == ARGP_KEY_INIT) state->child_inputs[0] = &options->look;
    if (key == 'd' && (options->interval = parse_seconds(state, "--interval", value)) > longest)
        argp_error(state, "--interval is at most an hour");
    if (key == 'n' && ((options->count = strtol(value, &end, 10)) < 0 || end == value || *end))
        argp_error(state, "--count takes a whole number, not '%s'", value);
    return key == 'd' || key == 'n' ? 0 : ARGP_ERR_UNKNOWN;
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {.name = "interval", .key = 'd', .arg = "SECONDS", .doc = "the time that each table covers (default 1)"},
            {.name = "count",
             .key = 'n',
             .arg = "N",
             .doc = "how many tables; 0 goes on until the job ends (default 0 on a terminal, otherwise 1)"},
            {0}},
    .parser = take_option,
    .args_doc = "[JOB]",
    .doc = "Shows each rank's traffic and waiting, and marks those that hold the others back.",
    .children = (const struct argp_child[]){{.argp = &look_argp}, {0}},
};

/* ---- The table ---- */

static void print_row(int rank, const struct rates *rates, int host_width)
{
    printf("%c%5d  %-*s  ", rates->straggler ? '*' : ' ', rank, host_width,
           *rates->reply->host ? printable(rates->reply->host) : "-");
    if (rates->known)
        printf("%6s %9s  %6s %9s  %4.0f%%  %9s  %4d %4.0f%%%s\n", count_text(rates->sent),
               bytes_text(rates->sent_bytes), count_text(rates->received), bytes_text(rates->received_bytes),
               100 * rates->waiting, bytes_text((double)rates->unmatched_bytes), rates->core, 100 * rates->cpu,
               rates->paused ? "  paused" : "");
    else
        puts(rates->reply->kind == WF_REPLY_ANSWERED ? "has only just answered" : printable(excuse_text(rates->reply)));
}

static void print_notes(const struct rates *rates, rank_list stragglers)
{
    size_t shown = WF_MIN(stragglers.count, MOST_NOTES);
    if (shown) putchar('\n');
    for (size_t i = 0; i < shown; i++) {
        const struct rates *own = &rates[stragglers.at[i]];
        printf("* rank %d holds the others back%s\n", stragglers.at[i],
               own->rival ? phrase(": it %s", printable(own->rival)) : "");
    }
    rank_list rest = {stragglers.at + shown, stragglers.count - shown};
    if (rest.count) printf("* so %s %s\n", rest.count == 1 ? "does" : "do", ranks_text(rest));
}

static bool stands_out(const struct rates *rates)
{
    return rates->straggler || !rates->known;
}

/* If there is room for only some ranks, those that stand out come first in line. */
static rank_list choose_rows(const struct rates *rates, int size, size_t room)
{
    rank_list rows = {0};
    for (int pass = 0; pass < 2; pass++)
        for (int rank = 0; rank < size && rows.count < room; rank++)
            if (stands_out(&rates[rank]) == (pass == 0)) APPEND(rows, rank);
    ranks_tidy(&rows);
    return rows;
}

static size_t rows_on_screen(rank_list stragglers)
{
    enum { OTHER_LINES = 5, FEWEST = 4 };
    struct winsize screen;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) || !screen.ws_row) return SIZE_MAX;
    int notes = stragglers.count ? 2 * (int)WF_MIN(stragglers.count, MOST_NOTES) + 2 : 0; /* They may wrap. */
    return (size_t)WF_MAX(screen.ws_row - OTHER_LINES - notes, FEWEST);
}

static void print_table(const struct wf_seen_job *job, const struct rates *rates, rank_list stragglers, bool live)
{
    rank_list rows = choose_rows(rates, job->size, live ? rows_on_screen(stragglers) : SIZE_MAX);
    int host_width = (int)strlen("HOST");
    EACH (rank, rows) host_width = WF_MAX(host_width, (int)strlen(rates[*rank].reply->host));
    printf("%s%s\n\n", live ? CLEAR_SCREEN : "", job_title(job));
    printf("%6s  %-*s  %6s %9s  %6s %9s  %5s  %9s  %4s %5s\n", "RANK", host_width, "HOST", "SENT/s", "BYTES/s",
           "RECV/s", "BYTES/s", "WAIT", "UNMATCHED", "CORE", "CPU");
    EACH (rank, rows) print_row(*rank, &rates[*rank], host_width);
    if (rows.count < (size_t)job->size) printf("(%zu more; --count 1 shows all)\n", (size_t)job->size - rows.count);
    print_notes(rates, stragglers);
}

static json_t *rates_json(int rank, const struct rates *rates)
{
    json_t *entry = rank_json(rank, rates->reply);
    if (!rates->known) return entry;
    json_object_update_new(entry,
                           json_pack("{sf sf sf sf sf sI si sf sb sb so}", "sent_per_second", rates->sent,
                                     "sent_bytes_per_second", rates->sent_bytes, "received_per_second", rates->received,
                                     "received_bytes_per_second", rates->received_bytes, "waiting", rates->waiting,
                                     "unmatched_bytes", (json_int_t)rates->unmatched_bytes, "core", rates->core, "cpu",
                                     rates->cpu, "paused", rates->paused, "straggler", rates->straggler, "rival",
                                     rates->rival ? json_text(rates->rival) : json_null()));
    return entry;
}

static void print_rates_json(const struct wf_seen_job *job, const struct rates *rates)
{
    char id[WF_JOB_ID_SIZE];
    json_t *ranks = json_array();
    for (int rank = 0; rank < job->size; rank++) json_array_append_new(ranks, rates_json(rank, &rates[rank]));
    print_json(json_pack("{ss so}", "job", wf_job_id_text(job->id, id), "ranks", ranks));
}

/* ---- Watching ---- */

/* The ranks stop counting by themselves, however this command ends. */
static struct wf_reply *read_meters(const struct wf_seen_job *job, const struct options *options)
{
    int64_t lease = options->interval + 4 * options->look.patience + SPARE_LEASE;
    return job_ask(job, (struct wf_query){.topic = WF_TOPIC_RATES, .body = &lease, .bytes = sizeof lease},
                   options->look.patience);
}

static bool any_is_missing(const struct wf_reply *replies, int size)
{
    for (int rank = 0; rank < size; rank++)
        if (replies[rank].kind <= WF_REPLY_UNASKED) return true;
    return false;
}

static void show(const struct wf_seen_job *job, struct rates *rates, const struct options *options, bool live)
{
    rank_list stragglers = mark_stragglers(rates, job->size);
    find_rivals(job, stragglers, options->look.patience, rates);
    if (options->look.job.json)
        print_rates_json(job, rates);
    else
        print_table(job, rates, stragglers, live);
}

/* Returns how many tables it has shown. */
static long watch(struct wf_seen_job **job, const struct options *options, bool live)
{
    int size = (*job)->size;
    long shown = 0;
    struct wf_reply *before = read_meters(*job, options);
    for (int64_t read_at = wf_now(); options->count == UNTIL_THE_END || shown < options->count; shown++) {
        sleep_for(read_at + options->interval - wf_now());
        struct wf_reply *after = read_meters(*job, options), *older = before;
        read_at = wf_now();
        bool ended = any_is_missing(after, size) && !job_refresh(job);
        if (!ended && shown && !live && !options->look.job.json) putchar('\n');
        if (!ended) show(*job, compare_readings(before, after, size), options, live);
        before = after;
        wf_replies_free(older, size);
        scratch_clear();
        if (ended || fflush(stdout)) break;
    }
    wf_replies_free(before, size);
    return shown;
}

int command_top(int count, char **words)
{
    static char screen[64 * WF_KIB]; /* Written at once, so that it does not flicker. */
    struct options options = {.interval = WF_SECOND, .count = NOT_GIVEN};
    argp_parse(&parser, count, words, 0, NULL, &options);
    bool on_terminal = isatty(STDOUT_FILENO) && !options.look.job.json;
    if (options.count == NOT_GIVEN) options.count = on_terminal ? UNTIL_THE_END : 1;
    setvbuf(stdout, screen, _IOFBF, sizeof screen);
    struct wf_seen_job *job = job_find(options.look.job.job);
    long shown = watch(&job, &options, on_terminal && options.count != 1);
    job_free(job);
    if (!shown) die("the job has ended");
    return EXIT_SUCCESS;
}
