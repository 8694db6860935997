#include "engine/settings.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "providers-glue/port_range.h"
#include "providers-glue/provider.h"

#define PREFIX "WEFT_"

struct wf_settings wf_settings;

struct setting {
    const char *name;
    enum { CHOICE, NUMBER, SIZE, TEXT } type;
    const char *fallback; /* The default, as a user would type it. */
    const char *help;
    int64_t *number;
    char **text;
    const char *const *choices;
    int64_t least, most;
};

static const struct setting table[] = {
    {"WEFT_PROVIDER", CHOICE, "auto",
     "What carries messages. auto is ring within a host, and verbs or tcp between hosts; any other carries all of a "
     "job's.",
     .number = &wf_settings.provider, .choices = wf_provider_names},
    {"WEFT_IFACE", TEXT, "",
     "The network interfaces: names or subnets, best first, as in 'ib*,10.1.0.0/16'. A leading ^ excludes.",
     .text = &wf_settings.interface},
    {"WEFT_PORT_RANGE", TEXT, "", "The TCP ports to listen on, as in 50000-50999. Allow four for each rank of a host.",
     .text = &wf_settings.port_range},
    {"WEFT_PROGRESS", CHOICE, "borrow",
     "Who moves messages: with borrow, a caller who is waiting anyway; with thread, only the progress thread.",
     .number = &wf_settings.progress, .choices = (const char *const[]){"borrow", "thread", NULL}},
    {"WEFT_SPIN", NUMBER, "5000", "Microseconds that a waiter with a core to itself spins before it sleeps.",
     .number = &wf_settings.spin_us, .most = 1000000000},
    {"WEFT_UNMATCHED_LIMIT", SIZE, "32M",
     "Memory for messages that arrive before their receives. Past it, their data waits at the senders.",
     .number = &wf_settings.unmatched_bytes, .least = 64 * WF_KIB, .most = INT64_C(1) << 40},
    {"WEFT_TIMEOUT", NUMBER, "25",
     "Seconds without an answer from a peer's host before the peer counts as unreachable.",
     .number = &wf_settings.timeout_s, .least = 1, .most = 86400},
    {"WEFT_NAME_DIR", TEXT, "", "The folder for published names, if not ~/.weft/names.",
     .text = &wf_settings.name_folder},
    {"WEFT_REPORT", TEXT, "", "A file in which to record who sent how much to whom, for 'weft report'.",
     .text = &wf_settings.report},
    {"WEFT_CC", TEXT, "", "The compiler that mpicc runs, if not the one that built Weft.",
     .text = &wf_settings.c_compiler},
    {"WEFT_CXX", TEXT, "", "The same for mpicxx.", .text = &wf_settings.cxx_compiler},
    {"WEFT_FC", TEXT, "", "The same for mpifort.", .text = &wf_settings.fortran_compiler},
};

/* Weft sets these itself, for the processes that it starts. */
static const char *const internal_prefix = PREFIX "INTERNAL_";

static const char *what_it_takes(const struct setting *setting, char *text, size_t size)
{
    *text = '\0';
    if (setting->type == TEXT) return "text";
    if (setting->type == NUMBER)
        snprintf(text, size, "a whole number from %" PRId64 " to %" PRId64, setting->least, setting->most);
    if (setting->type == SIZE)
        snprintf(text, size, "a size from %" PRId64 "K to %" PRId64 "G", setting->least >> 10, setting->most >> 30);
    for (const char *const *choice = setting->choices; choice && *choice; choice++) {
        size_t used = strlen(text);
        snprintf(text + used, size - used, "%s%s", !used ? "" : choice[1] ? ", " : " or ", *choice);
    }
    return text;
}

static bool parse_choice(const struct setting *setting, const char *value)
{
    for (int64_t i = 0; setting->choices[i]; i++) {
        if (strcasecmp(value, setting->choices[i]) != 0) continue;
        *setting->number = i;
        return true;
    }
    return false;
}

/* A size may end in K, M or G, which are powers of 1,024, and then in B or iB. */
static bool parse_number(const struct setting *setting, const char *value)
{
    static const char units[] = "kmg";
    char *end;
    int64_t number = strtoll(value, &end, 10);
    if (end == value || number < 0) return false;
    int shift = 0;
    if (setting->type == SIZE) {
        end += strspn(end, " ");
        const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
        if (unit) shift = 10 * (int)(unit - units + 1), end++;
        if (strcasecmp(end, "b") == 0 || (unit && strcasecmp(end, "ib") == 0)) end += strlen(end);
    }
    if (*end || number > setting->most >> shift || number << shift < setting->least) return false;
    *setting->number = number << shift;
    return true;
}

/* Without the spaces and carriage returns that files of variables leave around a value. Empty counts as not set. */
static char *read_value(const struct setting *setting)
{
    const char *value = getenv(setting->name);
    while (value && isspace((unsigned char)*value)) value++;
    if (!value || !*value) value = setting->fallback;
    size_t length = strlen(value);
    while (length && isspace((unsigned char)value[length - 1])) length--;
    return strndup(value, length);
}

static wf_status load(const struct setting *setting)
{
    char takes[128];
    char *value = read_value(setting);
    wf_status status = WF_OK;
    if (!value) return wf_no_memory();
    if (setting->type == TEXT) {
        free(*setting->text);
        *setting->text = *value ? value : NULL;
        if (*value) return WF_OK;
    } else if (!(setting->type == CHOICE ? parse_choice : parse_number)(setting, value)) {
        status = wf_fail(WF_ERR_SETTING, "%s is '%.100s', but takes %s", setting->name, value,
                         what_it_takes(setting, takes, sizeof takes));
    }
    free(value);
    return status;
}

static size_t edit_distance(const char *typed, size_t length, const char *name)
{
    size_t row[32], width = WF_MIN(strlen(name), WF_LENGTH(row) - 1);
    for (size_t j = 0; j <= width; j++) row[j] = j;
    for (size_t i = 1; i <= length; i++) {
        size_t diagonal = row[0];
        row[0] = i;
        for (size_t j = 1; j <= width; j++) {
            size_t replace = diagonal + (toupper((unsigned char)typed[i - 1]) != name[j - 1]);
            diagonal = row[j];
            row[j] = WF_MIN(replace, WF_MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[width];
}

static void warn_if_unknown(const char *variable)
{
    if (strncasecmp(variable, PREFIX, strlen(PREFIX)) != 0 ||
        strncmp(variable, internal_prefix, strlen(internal_prefix)) == 0)
        return;
    size_t length = WF_MIN(strcspn(variable, "="), 100), shortest = SIZE_MAX;
    const char *nearest = NULL;
    for (size_t i = 0; i < WF_LENGTH(table); i++) {
        size_t distance = edit_distance(variable, length, table[i].name);
        if (distance == 0 && strncmp(variable, table[i].name, length) == 0) return;
        if (distance < shortest) shortest = distance, nearest = table[i].name;
    }
    wf_warn("%.*s is not a setting and is ignored; the nearest is %s", (int)length, variable, nearest);
}

wf_status wf_settings_load(bool warn)
{
    wf_status status = WF_OK;
    for (char **variable = environ; warn && variable && *variable; variable++) warn_if_unknown(*variable);
    for (size_t i = 0; i < WF_LENGTH(table) && !status; i++) status = load(&table[i]);
    return status ? status : wf_port_range_set(wf_settings.port_range);
}

void wf_settings_print(FILE *to)
{
    for (const struct setting *setting = table; setting < table + WF_LENGTH(table); setting++) {
        char takes[128];
        char *value = read_value(setting);
        if (!value) return;
        fprintf(to, "  %s=%s  (%s", setting->name, value, what_it_takes(setting, takes, sizeof takes));
        if (*setting->fallback) fprintf(to, "; default %s", setting->fallback);
        fprintf(to, ")\n      %s\n", setting->help);
        free(value);
    }
}
