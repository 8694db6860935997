/* weft report */
#include "api/tools/weft/report/report.h"

#include <string.h>
#include <sys/stat.h>

#include "api/tools/weft/look.h"

enum { FROM = 256, ENDING };

struct options {
    struct look_options look; /* Its argument is the file. */
    const char *page, *from;
    enum wf_ending ending;
};

static error_t take_option(int key, char *value, struct argp_state *state)
{
    struct options *options = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = &options->look;
        return 0;
    case 'o':
        options->page = value;
        return 0;
    case FROM:
        options->from = value;
        return 0;
    case ENDING:
        options->ending = strcmp(value, wf_ending_names[WF_ENDING_TIMEOUT]) == 0 ? WF_ENDING_TIMEOUT : WF_ENDING_FAILED;
        return 0;
    case ARGP_KEY_END:
        if (!options->look.job.job) argp_error(state, "the report's file is missing");
        if (options->page && (options->from || options->look.job.json))
            argp_error(state, "--output is for a page, which neither --json nor --save-from makes");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {.name = "output",
             .key = 'o',
             .arg = "PAGE",
             .doc = "where the page goes, if not to FILE.html; - is standard output"},
            {.name = "save-from",
             .key = FROM,
             .arg = "JOB",
             .doc = "make no page, but write FILE from a running job that records a report"},
            {.name = "ending", .key = ENDING, .arg = "HOW", .flags = OPTION_HIDDEN}, /* For mpiexec. */
            {0}},
    .parser = take_option,
    .args_doc = "FILE",
    .doc = "Makes an HTML page of what 'mpiexec --report FILE' has recorded.",
    .children = (const struct argp_child[]){{.argp = &look_argp}, {0}},
};

/* ---- JSON ---- */

static json_t *peer_json(int rank)
{
    return rank == WF_OTHER_JOBS ? json_string("other jobs") : json_integer(rank);
}

static json_t *flow_json(const struct wf_flow *flow)
{
    return json_pack("{so so ss sI sI sI}", "from", peer_json(flow->from), "to", peer_json(flow->to), "kind",
                     wf_traffic_names[flow->kind], "size_from", (json_int_t)smallest_of_class(flow->size_class),
                     "messages", (json_int_t)flow->tally.messages, "bytes", (json_int_t)flow->tally.bytes);
}

static json_t *account_json(const struct rank_account *account)
{
    return json_pack("{si so so sf sf sI}", "rank", account->rank, "host", json_text(account->host), "program",
                     json_text(account->program), "seconds", in_seconds(account->elapsed), "seconds_waiting",
                     in_seconds(account->waited), "uncounted", (json_int_t)account->uncounted);
}

/* An entry at a time, since a large job has millions. */
static void print_report_json(const struct report *report)
{
    char id[WF_JOB_ID_SIZE];
    printf("{\"version\": %d, \"job\": \"%s\", \"size\": %d, \"ending\": \"%s\", \"ranks\": [\n", report->version,
           wf_job_id_text(report->job, id), report->size, wf_ending_names[report->ending]);
    EACH (account, report->ranks) {
        putchar(account == report->ranks.at ? ' ' : ',');
        print_json(account_json(account));
    }
    puts("], \"traffic\": [");
    EACH (flow, report->flows) {
        putchar(flow == report->flows.at ? ' ' : ',');
        print_json(flow_json(flow));
    }
    puts("]}");
}

/* ---- The command ---- */

static bool are_one_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static void make_page(const struct report *report, const char *source, const char *path)
{
    if (strcmp(path, "-") == 0) {
        report_write_page(report, stdout);
        return;
    }
    if (are_one_file(source, path)) die("the page would overwrite the report %s", source);
    FILE *page = fopen(path, "we");
    if (page) report_write_page(report, page);
    if (!page || ferror(page) || fclose(page)) die("cannot write %s: %m", path);
    puts(path);
}

static void save(const struct options *options, const char *path)
{
    struct wf_seen_job *job = job_find(options->from);
    if (wf_report_save(job, path, options->ending, options->look.patience)) die("%s", wf_last_error());
    job_free(job);
}

int command_report(int count, char **words)
{
    struct options options = {.ending = WF_ENDING_NONE_YET};
    argp_parse(&parser, count, words, 0, NULL, &options);
    const char *path = options.look.job.job;
    if (options.from) save(&options, path);
    if (options.from && !options.look.job.json) return EXIT_SUCCESS;
    struct report report = report_read(path);
    if (options.look.job.json)
        print_report_json(&report);
    else
        make_page(&report, path, options.page ? options.page : phrase("%s.html", path));
    return EXIT_SUCCESS;
}
