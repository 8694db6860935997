#include "api/tools/mpiexec/hosts.h"

#include "api/tools/mpiexec/fatal.h"
#include "api/tools/mpiexec/options.h"
#include "api/tools/mpiexec/output.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\v\f"
#define DIGITS "0123456789"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" DIGITS "._-"

static struct {
    void *by_name;
    struct host *first, **end, *own;
} known = {.end = &known.first};

/* ---- Hosts ---- */

static bool is_own_address(const char *name)
{
    static struct ifaddrs *all;
    struct in6_addr wanted;
    int family = strchr(name, ':') ? AF_INET6 : AF_INET;
    if (inet_pton(family, name, &wanted) != 1 || (!all && getifaddrs(&all) != 0)) return false;
    for (const struct ifaddrs *own = all; own; own = own->ifa_next) {
        const void *address = own->ifa_addr;
        if (!address || own->ifa_addr->sa_family != family) continue;
        if (family == AF_INET
                ? memcmp(&((const struct sockaddr_in *)address)->sin_addr, &wanted, sizeof(struct in_addr)) == 0
                : memcmp(&((const struct sockaddr_in6 *)address)->sin6_addr, &wanted, sizeof wanted) == 0)
            return true;
    }
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(((const struct host *)a)->name, ((const struct host *)b)->name);
}

/* All the names of this host are one host. */
static struct host *find_host(const char *name)
{
    struct host **found = tfind(&(struct host){.name = name}, &known.by_name, compare_names);
    if (found) return *found;
    bool is_this = is_own_address(name) || (!strchr(name, ':') && wf_names_this_host(name));
    if (is_this && known.own) return known.own;

    struct host *host = need(malloc(sizeof *host));
    *host = (struct host){.name = need(strdup(name)), .is_this = is_this};
    need(tsearch(host, &known.by_name, compare_names));
    if (is_this) known.own = host;
    *known.end = host;
    known.end = &host->next;
    return host;
}

struct host *hosts_first(void)
{
    return known.first;
}

/* ---- Reading ---- */

static int add_slots(int a, int b)
{
    return WF_MIN(a + b, MOST_CLUSTER_RANKS);
}

static void mention(struct host_list *list, struct host *host, int slots)
{
    list->mentions = need(reallocarray(list->mentions, (size_t)list->count + 1, sizeof *list->mentions));
    list->mentions[list->count++] = (struct mention){host, slots};
}

static bool is_made_of(const char *text, const char *letters)
{
    return *text && !text[strspn(text, letters)];
}

static wf_status parse_slots(const char *text, int least, int *slots)
{
    long number = is_made_of(text, DIGITS) ? strtol(text, NULL, 10) : -1;
    if (number < least || number > MOST_CLUSTER_RANKS)
        return wf_fail(WF_ERR_ARG, "'%.100s' is not a number of slots from %d to %d", text, least, MOST_CLUSTER_RANKS);
    *slots = (int)number;
    return WF_OK;
}

/* Names end up as arguments of ssh, to which a leading dash would make an option. */
static bool is_name(const char *text)
{
    return is_made_of(text, NAME_LETTERS) && *text != '-';
}

static wf_status set_user(struct host *host, const char *user)
{
    if (!is_name(user)) return wf_fail(WF_ERR_ARG, "'%.100s' is not a user's name", user);
    if (!host->user) host->user = need(strdup(user));
    return WF_OK;
}

/* [USER@]NAME[:SLOTS], or an IPv6 address. */
static wf_status parse_host(struct host_list *list, char *word)
{
    const char *user = strchr(word, '@') ? strsep(&word, "@") : NULL;
    bool is_address = inet_pton(AF_INET6, word, &(struct in6_addr){0}) == 1;
    const char *name = strsep(&word, is_address ? "" : ":");
    if (!is_address && (!is_name(name) || is_made_of(name, DIGITS)))
        return wf_fail(WF_ERR_ARG, "'%.100s' is not a host's name; write NAME, NAME:SLOTS or NAME slots=SLOTS", name);
    int slots = 1;
    wf_status status = word ? parse_slots(word, 0, &slots) : WF_OK;
    if (status) return status;
    mention(list, find_host(name), slots);
    return user ? set_user(list->mentions[list->count - 1].host, user) : WF_OK;
}

static bool is_among(const char *word, const char *const *choices)
{
    while (*choices && strcasecmp(word, *choices) != 0) choices++;
    return *choices != NULL;
}

#define IS_ONE_OF(word, ...) is_among(word, (const char *const[]){__VA_ARGS__, NULL})

/* As in Open MPI, a limit also stands for the slots, unless those are given. */
static wf_status parse_attribute(struct mention *last, bool *has_slots, const char *key, const char *value)
{
    if (IS_ONE_OF(key, "slots", "count", "cpu")) {
        *has_slots = true;
        return parse_slots(value, 0, &last->slots);
    }
    if (IS_ONE_OF(key, "max_slots", "max-slots")) {
        wf_status status = parse_slots(value, 1, &last->host->most);
        if (!*has_slots) last->slots = last->host->most;
        return status;
    }
    if (IS_ONE_OF(key, "user", "username")) return set_user(last->host, value);
    if (!IS_ONE_OF(key, "ifhn", "binding"))
        return wf_fail(WF_ERR_ARG, "a host takes slots=, max_slots= and user=, not '%.100s='", key);
    static bool warned;
    if (!warned) say("a host's ifhn= and binding= are ignored; WEFT_IFACE and --bind-to do their work");
    warned = true;
    return WF_OK;
}

/* Drops the blanks on both sides of = and of :, so that each host and each attribute is one word. */
static void close_up(char *line)
{
    char *end = line;
    for (const char *at = line; *at; at++) {
        const char *next = at + strspn(at, BLANKS);
        bool beside_sign = *next == '=' || (*next == ':' && next[1] != ':') || (end > line && strchr("=:", end[-1]));
        if (next == at || !beside_sign) *end++ = *at;
    }
    *end = '\0';
}

static wf_status parse_line(struct host_list *list, char *line)
{
    int before = list->count;
    bool has_slots = false;
    wf_status status = WF_OK;
    line = strsep(&line, "#");
    close_up(line);
    while (!status && *(line += strspn(line, BLANKS ","))) {
        bool is_attribute = line[strcspn(line, BLANKS ",=")] == '=';
        bool is_binding = strncasecmp(line, "binding=", strlen("binding=")) == 0; /* Which holds commas. */
        char *word = line;
        line += strcspn(line, is_binding ? BLANKS : BLANKS ",");
        if (*line) *line++ = '\0';
        if (!is_attribute) {
            has_slots = strchr(word, ':') != NULL;
            status = parse_host(list, word);
        } else if (list->count == before) {
            status = wf_fail(WF_ERR_ARG, "'%.100s' must follow a host's name", word);
        } else {
            const char *key = strsep(&word, "=");
            status = parse_attribute(&list->mentions[list->count - 1], &has_slots, key, word);
        }
    }
    for (const struct mention *added = list->mentions + before; added < list->mentions + list->count; added++)
        added->host->slots = add_slots(added->host->slots, added->slots);
    return status;
}

/* Lines end in LF, CRLF or CR. `line` gets the number of the last one that was read. */
static wf_status parse_lines(struct host_list *list, char *text, int *line)
{
    for (*line = 1;; ++*line) {
        char *end = text + strcspn(text, "\r\n");
        char *next = *end ? end + 1 + (strncmp(end, "\r\n", 2) == 0) : NULL;
        *end = '\0';
        wf_status status = parse_line(list, text);
        if (status || !next) return status;
        text = next;
    }
}

wf_status hosts_parse(struct host_list *list, const char *text)
{
    char *copy = need(strdup(text));
    wf_status status = parse_lines(list, copy, &(int){0});
    free(copy);
    return status || hosts_count_slots(list) ? status : wf_fail(WF_ERR_ARG, "'%.100s' names no host with a slot", text);
}

/* Windows saves text as UTF-8 or UTF-16, behind a mark that tells which. Names are ASCII, and the rest is comment. */
static void decode(FILE *from, FILE *to)
{
    enum { MOST_BYTES = 1 << 28 };
    int byte = getc(from);
    bool wide = byte == 0xff || byte == 0xfe, low_first = byte == 0xff;
    for (int skip = wide ? 2 : byte == 0xef ? 3 : 0; skip > 0; skip--) byte = getc(from);
    for (int count = 0; byte != EOF && count < MOST_BYTES; byte = getc(from), count++) {
        int other = wide ? getc(from) : 0, low = wide && !low_first ? other : byte;
        bool is_ascii = !wide || (low_first ? other : byte) == 0;
        putc(is_ascii && low ? low : '?', to);
    }
}

wf_status hosts_read(struct host_list *list, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) return wf_fail(WF_ERR_ARG, "cannot read %s: %m", path);
    char *text = NULL;
    FILE *decoded = need(open_memstream(&text, &(size_t){0}));
    decode(file, decoded);
    wf_status status = ferror(file) ? wf_fail(WF_ERR_ARG, "cannot read %s: %m", path) : WF_OK;
    fclose(file);
    fclose(decoded);

    int line;
    if (!status && parse_lines(list, need(text), &line))
        status = wf_fail(WF_ERR_ARG, "%s, line %d: %s", path, line, wf_last_error());
    free(text);
    return status || hosts_count_slots(list) ? status : wf_fail(WF_ERR_ARG, "%s names no host with a slot", path);
}

/* ---- Dealing ---- */

int hosts_count_slots(const struct host_list *list)
{
    int slots = 0;
    for (int i = 0; i < list->count; i++) slots = add_slots(slots, list->mentions[i].slots);
    return slots;
}

static int compare_hosts(const void *a, const void *b)
{
    return compare_names(((const struct mention *)a)->host, ((const struct mention *)b)->host);
}

static void keep(WF_UNUSED void *mention)
{
}

void hosts_merge(struct host_list *list, int slots)
{
    void *seen = NULL;
    struct mention *end = list->mentions;
    for (const struct mention *next = list->mentions; next < list->mentions + list->count; next++) {
        if (next->slots == 0) continue;
        *end = *next;
        struct mention *first = *(struct mention **)need(tsearch(end, &seen, compare_hosts));
        first->slots = slots ? slots : first == end ? next->slots : add_slots(first->slots, next->slots);
        end += first == end;
    }
    tdestroy(seen, keep);
    list->count = (int)(end - list->mentions);
}

void hosts_interleave(struct host_list *list)
{
    hosts_merge(list, 0);
    struct host_list turns = {0};
    for (int round = 0; list->count > 0 && turns.count < MOST_CLUSTER_RANKS; round++) {
        int kept = 0;
        for (int i = 0; i < list->count; i++) {
            mention(&turns, list->mentions[i].host, 1);
            if (list->mentions[i].slots > round + 1) list->mentions[kept++] = list->mentions[i];
        }
        list->count = kept;
    }
    free(list->mentions);
    *list = turns;
}

struct host *hosts_deal(struct host_list *list)
{
    for (int passed = 0; passed <= list->count; passed++) {
        struct host *host = list->mentions[list->at].host;
        if (list->taken < list->mentions[list->at].slots && (!host->most || host->ranks < host->most)) {
            list->taken++;
            host->ranks++;
            return host;
        }
        list->at = (list->at + 1) % list->count;
        list->taken = 0;
    }
    return NULL;
}
