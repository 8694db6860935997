/* The command line, the sweep over benchmarks and sizes, and the table. */
#include <argp.h>
#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

#define WHOLE_SWEEP "0,1..64M"

enum { MOST_SIZES = 1024, LARGEST = 1024 * MIB, LARGEST_OFFSET = 4095, LONGEST_BATCH_MS = 60000 };

struct run run;

static const struct group *const groups[] = {&messages, &collectives, &datatypes,   &communicators, &background,
                                             &scaling,  &native,      &bare_memory, &bare_socket};

static struct {
    char **names;
    int name_count;
    const char *sizes;
    long offset, batch_ms, memory;
    bool csv, batches, list, threads;
} options = {.batch_ms = 10, .memory = 512L * MIB};

/* ---- Sizes ---- */

/* With K, M or G. -1 if it is none, or over `most`. */
static long read_number(const char **text, long most)
{
    static const char units[] = "kmg";
    char *end;
    long number = strtol(*text, &end, 10);
    if (end == *text || number < 0) return -1;
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (unit) end++;
    *text = end + strspn(end, " ");
    return number > most >> shift ? -1 : number << shift;
}

/* Returns how many there are, or 0 if the list is malformed. */
static size_t read_sizes(const char *text, int sizes[MOST_SIZES])
{
    for (size_t count = 0;; text++) {
        long first = read_number(&text, LARGEST), last = first;
        if (strncmp(text, "..", 2) == 0) text += 2, last = read_number(&text, LARGEST);
        if (first < 0 || last < first) return 0;
        for (long size = first; size <= last; size = size ? 2 * size : 1) {
            if (count == MOST_SIZES) return 0;
            sizes[count++] = (int)size;
        }
        if (*text != ',') return *text ? 0 : count;
    }
}

/* ---- Options ---- */

static bool is_named(const char *name, const struct group *group, const struct benchmark *benchmark)
{
    return strcasecmp(name, benchmark->name) == 0 || strcasecmp(name, group->name) == 0 ||
           (strcasecmp(name, "all") == 0 && !benchmark->bare);
}

static size_t each_named(const char *name, void (*act)(const struct benchmark *benchmark))
{
    size_t count = 0;
    for (size_t g = 0; g < LENGTH(groups); g++)
        for (size_t i = 0; i < groups[g]->count; i++)
            if (is_named(name, groups[g], &groups[g]->members[i])) act(&groups[g]->members[i]), count++;
    return count;
}

/* Some implementations are slower with threads allowed, so that is asked for only when needed. */
static void note_needs(const struct benchmark *benchmark)
{
    options.threads |= strcmp(benchmark->name, "threads") == 0;
}

static long number_option(struct argp_state *state, const char *name, const char *text, long most)
{
    const char *rest = text;
    long number = read_number(&rest, most);
    if (number < 0 || *rest) argp_error(state, "--%s takes a number from 0 to %ld, not '%s'", name, most, text);
    return number;
}

static error_t take_option(int key, char *text, struct argp_state *state)
{
    int sizes[MOST_SIZES];
    switch (key) {
    case 's':
        if (!read_sizes(options.sizes = text, sizes))
            argp_error(state, "--sizes takes up to %d sizes of up to 1G, as in 0,100,1K..4M, not '%s'", MOST_SIZES,
                       text);
        return 0;
    case 'o':
        options.offset = number_option(state, "offset", text, LARGEST_OFFSET);
        return 0;
    case 't':
        options.batch_ms = number_option(state, "time", text, LONGEST_BATCH_MS);
        return 0;
    case 'm':
        options.memory = number_option(state, "memory", text, INT_MAX);
        return 0;
    case 'b':
        options.batches = options.csv = true;
        return 0;
    case 'c':
        options.csv = true;
        return 0;
    case 'l':
        options.list = true;
        return 0;
    case ARGP_KEY_ARGS:
        options.names = state->argv + state->next;
        options.name_count = state->argc - state->next;
        for (int i = 0; i < options.name_count; i++)
            if (!each_named(options.names[i], note_needs))
                argp_error(state, "there is no benchmark '%s'; --list shows them", options.names[i]);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp parser = {
    .options =
        (const struct argp_option[]){
            {"list", 'l', NULL, 0, "list the benchmarks and their groups", 0},
            {"sizes", 's', "LIST", 0, "as in 0,100,1K..4M, where a range doubles (default " WHOLE_SWEEP " bytes)", 0},
            {"offset", 'o', "BYTES", 0, "start the buffers so far into a page", 0},
            {"time", 't', "MS", 0, "the least time of each of the 7 batches (default 10)", 0},
            {"memory", 'm', "BYTES", 0, "skip sizes that need a larger buffer than this (default 512M)", 0},
            {"csv", 'c', NULL, 0, "print comma-separated values", 0},
            {"batches", 'b', NULL, 0, "the same, with a line for each batch in place of their median", 0},
            {0}},
    .parser = take_option,
    .args_doc = "[BENCHMARK | GROUP | all]...",
    .doc = "Times MPI, and checks every payload. Run it under mpiexec, on any number of ranks. With no names it only "
           "starts and ends, which shows how long that takes."};

static void list(void)
{
    for (size_t g = 0; g < LENGTH(groups); g++) {
        if (groups[g]->count) printf("%s\n", groups[g]->name);
        for (const struct benchmark *each = groups[g]->members; each < groups[g]->members + groups[g]->count; each++)
            printf(each->summary ? "  %-14s%s\n" : "  %s\n", each->name, each->summary);
    }
}

/* ---- The table ---- */

static void print_heading(void)
{
    if (options.csv)
        puts("benchmark,ranks,size,figure,unit,cores");
    else
        printf("%-22s %10s %12s %-4s %12s %12s  %s\n", "benchmark", "size", "each", "", "per second", "MB/s", "cores");
}

static void print_row(const struct benchmark *benchmark, struct batch batch)
{
    const char *unit = benchmark->unit ? benchmark->unit : "us";
    if (options.csv) {
        printf("%s,%d,%d,%.5g,%s,%s\n", benchmark->name, run.ranks, run.size, batch.figure, unit, batch.cores);
        return;
    }
    char rate[32] = "", bandwidth[32] = "";
    if (benchmark->step) snprintf(rate, sizeof rate, "%.0f", 1e6 / batch.figure);
    if (benchmark->step && benchmark->kind == BYTES)
        snprintf(bandwidth, sizeof bandwidth, "%.0f", run.size / batch.figure);
    printf("%-22s %10d %12.3f %-4s %12s %12s  %s\n", benchmark->name, run.size, batch.figure, unit, rate, bandwidth,
           batch.cores);
}

static void print_batches(const struct benchmark *benchmark, const struct batch *batches, size_t count)
{
    double figures[BATCHES];
    const char *cores = batches[0].cores;
    for (size_t i = 0; i < count; i++) {
        if (options.batches) print_row(benchmark, batches[i]);
        figures[i] = batches[i].figure;
        if (strcmp(cores, batches[i].cores) != 0) cores = "moved";
    }
    if (!options.batches) print_row(benchmark, (struct batch){median(figures, count), cores});
    fflush(stdout);
}

/* ---- The sweep ---- */

static const char *obstacle(const struct benchmark *benchmark, size_t buffer_bytes)
{
    if (benchmark->bare && run.ranks != 2) return "it takes just two ranks";
    if (benchmark->paired && run.ranks < 2) return "it needs two ranks";
    return buffer_bytes > (size_t)options.memory ? "its buffers would exceed --memory" : NULL;
}

static void run_one_size(const struct benchmark *benchmark)
{
    size_t bytes = benchmark->kind == BYTES ? (size_t)run.size * (benchmark->blocks ? benchmark->blocks() : 1) : 0;
    const char *reason = obstacle(benchmark, bytes);
    if (reason && run.rank == 0) fprintf(stderr, "%s %d skipped: %s\n", benchmark->name, run.size, reason);
    if (reason) return;
    struct batch batches[BATCHES];
    char *out = allocate(bytes + (size_t)options.offset + LINE), *in = allocate(bytes + (size_t)options.offset + LINE);
    run.out = out + options.offset;
    run.in = in + options.offset;
    if (benchmark->prepare) benchmark->prepare();
    size_t count = time_benchmark(benchmark, 1e-3 * (double)options.batch_ms, batches);
    if (benchmark->finish) benchmark->finish();
    free(out);
    free(in);
    if (run.rank == 0) print_batches(benchmark, batches, count);
}

static void sweep(const struct benchmark *benchmark)
{
    int sizes[MOST_SIZES];
    const char *usual = benchmark->sizes ? benchmark->sizes : WHOLE_SWEEP;
    size_t count = read_sizes(benchmark->kind == NO_SIZE ? "0" : options.sizes ? options.sizes : usual, sizes);
    for (size_t i = 0; i < count; i++) {
        run.size = sizes[i];
        run_one_size(benchmark);
    }
}

int main(int argc, char **argv)
{
    int provided;
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    if (options.list) return list(), EXIT_SUCCESS;
    MPI_Init_thread(&argc, &argv, options.threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    if (serve_parent()) return MPI_Finalize();
    run.program = argv[0];
    MPI_Comm_rank(WORLD, &run.rank);
    MPI_Comm_size(WORLD, &run.ranks);
    run.peer = run.rank ^ 1;
    require(!options.threads || provided == MPI_THREAD_MULTIPLE, "this MPI lacks MPI_THREAD_MULTIPLE");
    if (run.rank == 0) print_heading();
    for (int i = 0; i < options.name_count; i++) each_named(options.names[i], sweep);
    MPI_Barrier(WORLD);
    return MPI_Finalize();
}
