#include "providers-glue/interface.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { MOST_RULES = 32 };

struct rule {
    const char *name; /* NULL for a subnet. */
    bool excludes;
    int prefix_bits;
    union wf_socket_address subnet;
};

struct rules {
    char words[1024];
    struct rule each[MOST_RULES];
    int count;
};

/* ---- The user's list ---- */

static wf_status parse_rule(char *word, struct rule *rule)
{
    unsigned char host[sizeof(struct in6_addr)];
    *rule = (struct rule){.excludes = *word == '^'};
    word += rule->excludes;
    char *slash = strchr(word, '/'), *end = NULL;
    if (slash) *slash = '\0';
    int family = inet_pton(AF_INET, word, host) ? AF_INET : inet_pton(AF_INET6, word, host) ? AF_INET6 : 0;
    long most = family == AF_INET ? 32 : 128, bits = slash ? strtol(slash + 1, &end, 10) : most;
    if (slash && (!family || end == slash + 1 || *end || bits < 0 || bits > most))
        return wf_fail(WF_ERR_SETTING, "WEFT_IFACE: '%s/%s' is not a subnet such as 10.1.0.0/16", word, slash + 1);
    if (!*word) return wf_fail(WF_ERR_SETTING, "WEFT_IFACE: a ^ must be followed by a name or subnet, as in ^docker0");
    rule->prefix_bits = (int)bits;
    if (family)
        rule->subnet = wf_address_make(family, host, 0);
    else
        rule->name = word;
    return WF_OK;
}

static wf_status parse_rules(const char *wanted, struct rules *rules)
{
    char *rest;
    rules->count = 0;
    if (snprintf(rules->words, sizeof rules->words, "%s", wanted) >= (int)sizeof rules->words)
        return wf_fail(WF_ERR_SETTING, "WEFT_IFACE takes at most %zu characters", sizeof rules->words - 1);
    for (char *word = strtok_r(rules->words, ", \t", &rest); word; word = strtok_r(NULL, ", \t", &rest)) {
        if (rules->count == MOST_RULES)
            return wf_fail(WF_ERR_SETTING, "WEFT_IFACE takes at most %d entries", MOST_RULES);
        wf_status status = parse_rule(word, &rules->each[rules->count++]);
        if (status) return status;
    }
    return WF_OK;
}

static bool applies(const struct rule *rule, const struct wf_interface *interface)
{
    if (rule->name) return fnmatch(rule->name, interface->name, FNM_CASEFOLD) == 0;
    return wf_address_shares_prefix(&rule->subnet, &interface->address, rule->prefix_bits);
}

static bool is_allowed(const struct rules *rules, struct wf_interface *interface)
{
    bool any_named = false;
    for (int i = rules->count - 1; i >= 0; i--) {
        any_named |= !rules->each[i].excludes;
        if (!applies(&rules->each[i], interface)) continue;
        if (rules->each[i].excludes) return false;
        interface->entry = i;
    }
    return !any_named || interface->entry >= 0;
}

/* ---- What the host has ---- */

static bool matches_any(const char *text, const char *const *patterns)
{
    while (*patterns && fnmatch(*patterns, text, 0) != 0) patterns++;
    return *patterns;
}

static enum wf_interface_kind kind_of(const struct ifaddrs *entry)
{
    static const char *const sidelines[] = {"docker*", "br-*",    "virbr*",     "vmnet*",   "vboxnet*", "lxcbr*",
                                            "lxdbr*",  "podman*", "cni*",       "flannel*", "tun*",     "tap*",
                                            "wg*",     "zt*",     "tailscale*", NULL};
    if (entry->ifa_flags & IFF_LOOPBACK) return WF_INTERFACE_LOOPBACK;
    return entry->ifa_flags & IFF_POINTOPOINT || matches_any(entry->ifa_name, sidelines) ? WF_INTERFACE_SIDELINE
                                                                                         : WF_INTERFACE_PLAIN;
}

/* Names can be anything, so the driver has the last word. */
static void ask_driver(int any_socket, struct wf_interface *interface)
{
    static const char *const sidelines[] = {"bridge", "tun", "dummy", "wireguard", "vxlan", NULL};
    struct ethtool_drvinfo driver = {.cmd = ETHTOOL_GDRVINFO};
    struct ethtool_cmd link = {.cmd = ETHTOOL_GSET};
    struct ifreq request = {.ifr_data = (char *)&driver};
    memcpy(request.ifr_name, interface->name, sizeof request.ifr_name);
    if (ioctl(any_socket, SIOCETHTOOL, &request) == 0 && matches_any(driver.driver, sidelines))
        interface->kind = WF_INTERFACE_SIDELINE;
    request.ifr_data = (char *)&link;
    if (ioctl(any_socket, SIOCETHTOOL, &request) == 0) interface->megabits = WF_MAX((int)ethtool_cmd_speed(&link), 0);
}

bool wf_interface_address(const struct ifaddrs *entry, union wf_socket_address *address)
{
    int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;
    if (family != AF_INET && family != AF_INET6) return false;
    *address = wf_address_make(family, NULL, 0);
    memcpy(address, entry->ifa_addr, wf_address_size(address));
    return true;
}

static bool read_entry(const struct ifaddrs *entry, struct wf_interface *interface)
{
    *interface = (struct wf_interface){.kind = kind_of(entry), .entry = -1};
    if (!(entry->ifa_flags & IFF_RUNNING) || !wf_interface_address(entry, &interface->address)) return false;
    snprintf(interface->name, sizeof interface->name, "%s", entry->ifa_name);
    /* A link-local address means nothing without an interface index, which differs between hosts. */
    return interface->address.any.sa_family == AF_INET || !IN6_IS_ADDR_LINKLOCAL(&interface->address.v6.sin6_addr);
}

/* ---- Choosing ---- */

static bool is_better(const struct wf_interface *a, const struct wf_interface *b)
{
    if (a->entry != b->entry) return a->entry < b->entry;
    if (a->kind != b->kind) return a->kind < b->kind;
    if (a->megabits != b->megabits) return a->megabits > b->megabits;
    return a->address.any.sa_family == AF_INET && b->address.any.sa_family != AF_INET;
}

/* Equals stay in the kernel's order. The worst drops off a full list. */
static void insert(struct wf_interfaces *list, const struct wf_interface *interface)
{
    int at = list->count;
    for (; at > 0 && is_better(interface, &list->best[at - 1]); at--)
        if (at < WF_MOST_INTERFACES) list->best[at] = list->best[at - 1];
    if (at < WF_MOST_INTERFACES) list->best[at] = *interface;
    list->count = WF_MIN(list->count + 1, WF_MOST_INTERFACES);
}

static wf_status nothing_matches(const struct ifaddrs *all, const char *wanted)
{
    char list[WF_ERROR_TEXT_SIZE] = "", text[WF_ADDRESS_TEXT_SIZE];
    struct wf_interface interface;
    for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
        size_t used = strlen(list);
        if (read_entry(entry, &interface))
            snprintf(list + used, sizeof list - used, "%s%s (%s)", used ? ", " : "", interface.name,
                     wf_address_text(&interface.address, text));
    }
    if (!*list) return wf_fail(WF_ERR_SYSTEM, "this host has no network interface that is up");
    return wf_fail(WF_ERR_SETTING, "WEFT_IFACE=%s matches no interface that is up; this host has %s", wanted, list);
}

static wf_status gather(const struct ifaddrs *all, const char *wanted, int any_socket, struct wf_interfaces *list)
{
    struct rules rules;
    wf_status status = parse_rules(wanted ? wanted : "", &rules);
    if (status) return status;
    list->count = 0;
    for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
        struct wf_interface interface;
        if (!read_entry(entry, &interface) || !is_allowed(&rules, &interface)) continue;
        if (any_socket >= 0 && interface.kind == WF_INTERFACE_PLAIN) ask_driver(any_socket, &interface);
        insert(list, &interface);
    }
    return list->count ? WF_OK : nothing_matches(all, wanted);
}

wf_status wf_interfaces_list_among(const struct ifaddrs *all, const char *wanted, struct wf_interfaces *list)
{
    return gather(all, wanted, -1, list);
}

wf_status wf_interfaces_list(const char *wanted, struct wf_interfaces *list)
{
    struct ifaddrs *all;
    if (getifaddrs(&all)) return wf_fail(WF_ERR_SYSTEM, "cannot list the network interfaces: %m");
    int any_socket = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    wf_status status = gather(all, wanted, any_socket, list);
    if (any_socket >= 0) close(any_socket);
    freeifaddrs(all);
    return status;
}

wf_status wf_interface_choose_among(const struct ifaddrs *all, const char *wanted, struct wf_interface *chosen)
{
    struct wf_interfaces list;
    wf_status status = wf_interfaces_list_among(all, wanted, &list);
    if (!status) *chosen = list.best[0];
    return status;
}
