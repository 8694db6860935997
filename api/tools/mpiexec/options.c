#include "api/tools/mpiexec/options.h"

#include "api/tools/mpiexec/fatal.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char usage[] =
    "usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM [ARGUMENT...]]...\n"
    "Runs programs as the ranks of one job. A job in a Slurm allocation is handed to srun, and\n"
    "one that names other hosts to prterun. Options take one dash or two.\n"
    "\n"
    "For the program that follows:\n"
    "  -n, -np COUNT         how many ranks run it (default 1, or all slots of the hosts)\n"
    "  -env NAME VALUE       set a variable\n"
    "  -wdir DIRECTORY       start there\n"
    "  -path DIRECTORIES     look there before PATH\n"
    "  -host NAME[:SLOTS],...\n"
    "                        run it on these hosts\n"
    "For the whole job:\n"
    "  --hostfile, -f FILE   hosts, one to a line: NAME, NAME:SLOTS or NAME slots=SLOTS\n"
    "  -ppn, -N COUNT        ranks to a host, in place of its slots\n"
    "  --map-by node         deal the ranks to the hosts in turn\n"
    "  -x NAME=VALUE, -genv NAME VALUE\n"
    "                        set a variable; ranks inherit all others\n"
    "  --timeout SECONDS     end the job after this long, with status 124, saying what it waited for\n"
    "  --report FILE         record who sent how much to whom, for 'weft report'\n"
    "  -usize COUNT          MPI_UNIVERSE_SIZE, if not the number of CPUs\n"
    "  --tag-output, -l      begin each line of output with its rank\n"
    "  --bind-to LEVEL       bind each rank to an object of that level, or to \"none\"\n"
    "  --map-by LEVEL[:PE=N] deal the ranks to the objects of that level, N cores each\n"
    "  --interrupt-cpus LIST\n"
    "                        CPUs to use last, or \"none\"; by default the network's\n"
    "  --report-bindings     say where each rank runs\n"
    "  --mca NAME VALUE      a setting for prterun; also --prtemca and --pmixmca\n"
    "  --help, --version\n"
    "\n"
    "LEVEL is hwthread, core, l1cache, l2cache, l3cache, numa or package. Without one, ranks\n"
    "get equal shares of the CPUs that no other job holds. Ranks that do not fit run unbound.\n";

enum option_id {
    COUNT = 256,
    ENV,
    WDIR,
    PATH,
    HOST,
    WORDS,
    AS_STEP,
    HOST_FILE,
    PER_HOST,
    EXPORT,
    GENV,
    TIMEOUT,
    REPORT,
    UNIVERSE_SIZE,
    TAG_OUTPUT,
    BIND_TO,
    MAP_BY,
    INTERRUPT_CPUS,
    REPORT_BINDINGS,
    FOR_PRTERUN,
    HELP,
    VERSION_,
    NEEDLESS,
};

static const struct option table[] = {
    {"n", required_argument, NULL, COUNT},
    {"np", required_argument, NULL, COUNT},
    {"env", required_argument, NULL, ENV},
    {"wdir", required_argument, NULL, WDIR},
    {"wd", required_argument, NULL, WDIR},
    {"path", required_argument, NULL, PATH},
    {"host", required_argument, NULL, HOST},
    {"hosts", required_argument, NULL, HOST},
    {"H", required_argument, NULL, HOST},
    {"words", required_argument, NULL, WORDS}, /* For spawn: the length of a command that may hold a lone colon. */
    {"as-step", no_argument, NULL, AS_STEP},   /* Also for spawn. */
    {"hostfile", required_argument, NULL, HOST_FILE},
    {"machinefile", required_argument, NULL, HOST_FILE},
    {"f", required_argument, NULL, HOST_FILE},
    {"ppn", required_argument, NULL, PER_HOST},
    {"npernode", required_argument, NULL, PER_HOST},
    {"N", required_argument, NULL, PER_HOST},
    {"x", required_argument, NULL, EXPORT},
    {"genv", required_argument, NULL, GENV},
    {"timeout", required_argument, NULL, TIMEOUT},
    {"report", required_argument, NULL, REPORT},
    {"usize", required_argument, NULL, UNIVERSE_SIZE},
    {"tag-output", no_argument, NULL, TAG_OUTPUT},
    {"prepend-rank", no_argument, NULL, TAG_OUTPUT},
    {"l", no_argument, NULL, TAG_OUTPUT},
    {"bind-to", required_argument, NULL, BIND_TO},
    {"map-by", required_argument, NULL, MAP_BY},
    {"interrupt-cpus", required_argument, NULL, INTERRUPT_CPUS},
    {"mca", required_argument, NULL, FOR_PRTERUN},
    {"prtemca", required_argument, NULL, FOR_PRTERUN},
    {"pmixmca", required_argument, NULL, FOR_PRTERUN},
    {"report-bindings", no_argument, NULL, REPORT_BINDINGS},
    {"help", no_argument, NULL, HELP},
    {"h", no_argument, NULL, HELP},
    {"version", no_argument, NULL, VERSION_},
    {"V", no_argument, NULL, VERSION_},
    /* Other launchers need these for what happens here anyway. */
    {"oversubscribe", no_argument, NULL, NEEDLESS},
    {"allow-run-as-root", no_argument, NULL, NEEDLESS},
    {"use-hwthread-cpus", no_argument, NULL, NEEDLESS},
    {"genvall", no_argument, NULL, NEEDLESS},
    {"envall", no_argument, NULL, NEEDLESS},
    {0},
};

struct parser {
    int count;
    char **words;
    const char *option; /* As the user wrote it. */
    int found;          /* Its place in the table. */
    struct options *options;
    struct wf_program program;
    char **environment;
    int command_length;
};

static _Noreturn WF_PRINTF(1) void mistake(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fputs("mpiexec: ", stderr);
    vfprintf(stderr, format, values);
    fputs(" (see mpiexec --help)\n", stderr);
    va_end(values);
    exit(STATUS_USAGE);
}

static int parse_count(const char *what, const char *text, long most)
{
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > most) mistake("%s takes a whole number from 1 to %ld, not '%s'", what, most, text);
    return (int)count;
}

static double parse_seconds(const char *what, const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (*end || end == text || !(seconds >= 0 && seconds <= 1e9))
        mistake("%s takes a number of seconds, not '%s'", what, text);
    return seconds;
}

static hwloc_obj_type_t parse_level(const char *what, const char *name)
{
    static const struct {
        const char *name;
        hwloc_obj_type_t type;
    } levels[] = {
        {"hwthread", HWLOC_OBJ_PU},     {"core", HWLOC_OBJ_CORE},       {"l1cache", HWLOC_OBJ_L1CACHE},
        {"l2cache", HWLOC_OBJ_L2CACHE}, {"l3cache", HWLOC_OBJ_L3CACHE}, {"numa", HWLOC_OBJ_NUMANODE},
        {"package", HWLOC_OBJ_PACKAGE}, {"socket", HWLOC_OBJ_PACKAGE},
    };
    for (size_t i = 0; i < WF_LENGTH(levels); i++)
        if (strcasecmp(name, levels[i].name) == 0) return levels[i].type;
    mistake("%s takes hwthread, core, l1cache, l2cache, l3cache, numa or package, not '%s'", what, name);
}

static void parse_qualifiers(const char *what, char *rest, struct policy *policy)
{
    while (rest) {
        const char *word = strsep(&rest, ":,");
        if (strncasecmp(word, "pe=", strlen("pe=")) == 0)
            policy->cores_per_rank = parse_count("PE", word + strlen("pe="), MOST_RANKS);
        else if (strcasecmp(word, "oversubscribe") != 0 && strcasecmp(word, "overload-allowed") != 0)
            mistake("%s does not know the qualifier '%s'", what, word);
    }
}

/* The text is cut up in a copy, since ps shows the original. */
static void parse_policy(const char *what, enum option_id id, const char *text, struct options *options)
{
    struct policy *policy = &options->policy;
    char *copy = need(strdup(text)), *rest = copy;
    const char *level = strsep(&rest, ":");
    if (id == BIND_TO) {
        policy->unbound = strcasecmp(level, "none") == 0;
        if (!policy->unbound) policy->bind_to = parse_level(what, level);
    } else if (strcasecmp(level, "ppr") == 0) {
        options->ranks_per_host = parse_count("ppr", rest ? strsep(&rest, ":") : "", MOST_RANKS);
        if (!rest || strcasecmp(strsep(&rest, ":"), "node") != 0)
            mistake("%s knows ppr:COUNT:node, but not '%s'; try -ppn with --map-by LEVEL", what, text);
    } else if (strcasecmp(level, "node") == 0) {
        options->by_host = true;
    } else if (*level && strcasecmp(level, "slot") != 0) {
        policy->map_by = parse_level(what, level);
    }
    parse_qualifiers(what, rest, policy);
    free(copy);
    if (id == BIND_TO || policy->map_by != LEVEL_UNSET || policy->cores_per_rank)
        words_add(&options->placement, new_text("%s=%s", id == BIND_TO ? "-bind-to" : "-map-by", text));
}

static void parse_interrupts(const char *what, const char *text, struct options *options)
{
    hwloc_bitmap_t cpus = options->policy.interrupts = need(hwloc_bitmap_alloc());
    bool is_list = !text[strspn(text, "0123456789,-")] && *text != '-' && strlen(text) < 4096;
    for (const char *at = text; *at; at++) is_list &= strspn(at, "0123456789") <= 5;
    if (strcasecmp(text, "none") != 0 && (!is_list || hwloc_bitmap_list_sscanf(cpus, text) != 0))
        mistake("%s takes CPUs like 0,4-7, or none, not '%s'", what, text);
    words_add(&options->placement, new_text("-interrupt-cpus=%s", text));
}

static const char *second_value(struct parser *parser)
{
    if (optind >= parser->count) mistake("%s takes a name and a value", parser->option);
    return parser->words[optind++];
}

/* Takes NAME=VALUE, or NAME and then the value if `paired`. NAME alone asks for what ranks inherit anyway. */
static void add_variable(struct parser *parser, char ***list, bool paired)
{
    char *variable = optarg;
    if (strcspn(variable, "=") == 0) mistake("%s takes a variable's name, not '%s'", parser->option, variable);
    if (!strchr(variable, '=')) {
        if (!paired) return;
        variable = new_text("%s=%s", variable, second_value(parser));
    }
    char **longer = need(wf_environment_merge(*list, (char *[]){variable, NULL}));
    free(*list);
    *list = longer;
}

static void apply(struct parser *parser, enum option_id id)
{
    struct options *options = parser->options;
    switch (id) {
    case COUNT:
        parser->program.count = parse_count(parser->option, optarg, MOST_CLUSTER_RANKS);
        break;
    case ENV:
        add_variable(parser, &parser->environment, true);
        break;
    case WDIR:
        parser->program.directory = optarg;
        break;
    case PATH:
        parser->program.path = optarg;
        break;
    case HOST:
        parser->program.host = parser->program.host ? new_text("%s,%s", parser->program.host, optarg) : optarg;
        break;
    case HOST_FILE:
        if (options->host_file && strcmp(options->host_file, optarg) != 0) mistake("a job has one host file");
        options->host_file = optarg;
        break;
    case PER_HOST:
        options->ranks_per_host = parse_count(parser->option, optarg, MOST_RANKS);
        break;
    case AS_STEP:
        options->as_step = true;
        break;
    case WORDS:
        parser->command_length = parse_count(parser->option, optarg, parser->count);
        break;
    case EXPORT:
    case GENV:
        add_variable(parser, &options->environment, id == GENV);
        break;
    case TIMEOUT:
        options->timeout = parse_seconds(parser->option, optarg);
        break;
    case REPORT:
        if (!*optarg) mistake("--report takes a file's name");
        options->report = optarg;
        break;
    case UNIVERSE_SIZE:
        options->universe_size = parse_count(parser->option, optarg, MOST_CLUSTER_RANKS);
        break;
    case TAG_OUTPUT:
        options->tag_output = true;
        break;
    case BIND_TO:
    case MAP_BY:
        parse_policy(parser->option, id, optarg, options);
        break;
    case INTERRUPT_CPUS:
        parse_interrupts(parser->option, optarg, options);
        break;
    case REPORT_BINDINGS:
        options->policy.report = true;
        break;
    case HELP:
    case VERSION_:
        fputs(id == HELP ? usage : "mpiexec (" PACKAGE_NAME ") " PACKAGE_VERSION "\n", stdout);
        exit(EXIT_SUCCESS);
    case FOR_PRTERUN:
        WORDS_ADD(&options->for_prterun, new_text("--%s", table[parser->found].name), optarg, second_value(parser));
        break;
    case NEEDLESS:
        break;
    }
}

/* Returns the index of the word that ends the command: a colon, or the NULL after the last word. */
static int find_command_end(const struct parser *parser)
{
    if (parser->command_length) return WF_MIN(optind + parser->command_length, parser->count);
    int end = optind;
    while (end < parser->count && strcmp(parser->words[end], ":") != 0) end++;
    return end;
}

/* Reads options and one command, which follow words[0]. Returns the index of the word that ends them. */
static int parse_program(int count, char **words, struct options *options)
{
    struct parser parser = {.count = count, .words = words, .options = options};
    optind = 0; /* Starts getopt afresh. */
    for (;;) {
        parser.option = words[WF_MAX(optind, 1)];
        int id = getopt_long_only(count, words, "+:", table, &parser.found);
        if (id == -1) break;
        if (id == ':') mistake("%s takes a value", parser.option);
        if (id == '?') mistake("unknown option %s", parser.option);
        apply(&parser, (enum option_id)id);
    }
    int end = find_command_end(&parser);
    if (end <= optind) mistake("the program to run is missing");

    parser.program.command = words[optind];
    parser.program.arguments = &words[optind + 1];
    parser.program.environment = parser.environment;
    options->programs[options->program_count++] = parser.program;
    return end;
}

void options_parse(int count, char **words, struct options *options)
{
    *options = (struct options){
        .programs = need(calloc(count + 1, sizeof *options->programs)),
        .policy = {.map_by = LEVEL_UNSET, .bind_to = LEVEL_UNSET},
    };
    int at = 0;
    do {
        int end = at + parse_program(count - at, words + at, options);
        if (at > 0) words[at] = NULL; /* The colon ends the arguments of the program before it. */
        at = end;
    } while (at < count);
}
