#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "api/tools/weft/commands.h"
#include "api/tools/weft/report/report.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\r\n"

enum { LONGEST_LINE = 1024 };

struct reader {
    FILE *file;
    const char *path;
    long line_number;
    char line[LONGEST_LINE], *rest;
    uint64_t sum;
    struct wf_tally total;
};

/* ---- Words ---- */

static _Noreturn void refuse(const struct reader *reader, const char *why)
{
    die("%s is damaged at line %ld: %s", reader->path, reader->line_number, why);
}

/* The first word of the next line that has one, or NULL at the end. */
static const char *next_line(struct reader *reader)
{
    while (fgets(reader->line, sizeof reader->line, reader->file)) {
        bool marked =
            reader->line_number++ == 0 && strncmp(reader->line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
        if (reader->line_number > 1 && !strchr(reader->line, '\n') && !feof(reader->file))
            refuse(reader, "it is not a line of text");
        const char *word = strtok_r(reader->line + (marked ? strlen(BYTE_ORDER_MARK) : 0), SPACES, &reader->rest);
        if (word) return word;
    }
    if (ferror(reader->file)) die("cannot read %s: %m", reader->path);
    return NULL;
}

static char *next_word(struct reader *reader)
{
    char *word = strtok_r(NULL, SPACES, &reader->rest);
    if (!word) refuse(reader, "the line is cut short");
    return word;
}

static void end_line(struct reader *reader)
{
    if (strtok_r(NULL, SPACES, &reader->rest)) refuse(reader, "the line has too many words");
}

static uint64_t read_bits(struct reader *reader)
{
    char *word = next_word(reader), *end;
    errno = 0;
    uint64_t bits = strtoull(word, &end, 10);
    if (*end || errno) refuse(reader, "a number is malformed");
    reader->sum += bits;
    return bits;
}

static int64_t read_number(struct reader *reader, int64_t least, int64_t most)
{
    int64_t number = (int64_t)read_bits(reader);
    if (number < least || number > most) refuse(reader, "a number is out of range");
    return number;
}

static const char *read_name(struct reader *reader)
{
    char *name = next_word(reader), *to = name;
    for (const char *at = name; *at; at++) {
        bool escaped = *at == '\\' && strspn(at + 1, "01234567") >= 3;
        *to++ = (char)(escaped ? (at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0') : *at);
        if (escaped) at += 3;
    }
    *to = '\0';
    return phrase("%s", name);
}

static int find_name(const struct reader *reader, const char *word, const char *const names[])
{
    for (int i = 0; names[i]; i++)
        if (strcmp(word, names[i]) == 0) return i;
    refuse(reader, "a word is unknown");
}

/* ---- Lines ---- */

static const char *line_that_must_come(struct reader *reader)
{
    const char *word = next_line(reader);
    if (!word) die("%s is cut short after line %ld", reader->path, reader->line_number);
    return word;
}

static void read_head(struct reader *reader, struct report *report)
{
    const char *word = next_line(reader);
    if (!word || strcmp(word, "weft-report") != 0)
        die("%s is not a report; 'mpiexec --report FILE' records one", reader->path);
    report->version = (int)read_number(reader, 1, INT32_MAX);
    if (report->version > WF_REPORT_VERSION)
        die("%s has format version %d, and this Weft reads up to version %d", reader->path, report->version,
            WF_REPORT_VERSION);
    end_line(reader);
    reader->sum = 0;
    find_name(reader, line_that_must_come(reader), (const char *const[]){"job", NULL});
    report->job = read_bits(reader);
    report->size = (int)read_number(reader, 1, WF_GROUP_MAX_SIZE);
    report->ending = find_name(reader, next_word(reader), wf_ending_names);
    end_line(reader);
}

static void read_rank(struct reader *reader, struct report *report)
{
    struct rank_account account;
    int earliest = report->ranks.count ? report->ranks.at[report->ranks.count - 1].rank + 1 : 0;
    account.rank = (int)read_number(reader, earliest, report->size - 1);
    account.elapsed = read_number(reader, 0, INT64_MAX);
    account.waited = read_number(reader, 0, INT64_MAX);
    account.uncounted = read_number(reader, 0, INT64_MAX);
    account.host = read_name(reader);
    account.program = read_name(reader);
    APPEND(report->ranks, account);
}

static void read_flow(struct reader *reader, const char *kind, struct report *report)
{
    struct wf_flow flow = {.kind = (uint32_t)find_name(reader, kind, wf_traffic_names)};
    flow.from = (int32_t)read_number(reader, WF_OTHER_JOBS, report->size - 1);
    flow.to = (int32_t)read_number(reader, WF_OTHER_JOBS, report->size - 1);
    flow.size_class = (uint32_t)read_number(reader, 0, WF_SIZE_CLASSES - 1);
    reader->total.messages += flow.tally.messages = read_number(reader, 0, INT64_MAX - (int64_t)reader->total.messages);
    reader->total.bytes += flow.tally.bytes = read_number(reader, 0, INT64_MAX - (int64_t)reader->total.bytes);
    APPEND(report->flows, flow);
}

static void read_end(struct reader *reader)
{
    uint64_t sum = reader->sum;
    if (read_bits(reader) != sum) refuse(reader, "the file's numbers do not add up to its check sum");
    end_line(reader);
    if (next_line(reader)) refuse(reader, "there is more after the end");
}

/* ---- The whole ---- */

static int compare_flows(const void *left, const void *right)
{
    const struct wf_flow *a = left, *b = right;
    return a->from != b->from   ? ORDER(a->from, b->from)
           : a->to != b->to     ? ORDER(a->to, b->to)
           : a->kind != b->kind ? ORDER(a->kind, b->kind)
                                : ORDER(a->size_class, b->size_class);
}

/* Both ends count some of the control traffic. */
static void merge_flows(struct report *report)
{
    size_t kept = 0;
    SORT(report->flows, compare_flows);
    EACH (flow, report->flows) {
        struct wf_flow *last = kept ? &report->flows.at[kept - 1] : NULL;
        if (last && compare_flows(last, flow) == 0)
            wf_tally_add(&last->tally, flow->tally);
        else
            report->flows.at[kept++] = *flow;
    }
    report->flows.count = kept;
}

struct report report_read(const char *path)
{
    struct report report = {0};
    struct reader reader = {.file = fopen(path, "re"), .path = path};
    if (!reader.file) die("cannot read %s: %m", path);
    read_head(&reader, &report);
    for (const char *word; strcmp(word = line_that_must_come(&reader), "end") != 0; end_line(&reader)) {
        if (strcmp(word, "rank") == 0)
            read_rank(&reader, &report);
        else
            read_flow(&reader, word, &report);
    }
    read_end(&reader);
    fclose(reader.file);
    if (report.ending == WF_ENDING_UNKNOWN)
        die("%s has no counts: its job is still running, or was killed before it could write them", path);
    merge_flows(&report);
    return report;
}
