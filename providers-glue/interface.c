#include "providers-glue/interface.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UNUSABLE = INT_MAX, MOST_RULES = 32 };

struct rule {
    const char *name; /* NULL for a subnet. */
    bool excludes;
    int family, prefix_bits;
    unsigned char subnet[sizeof(struct in6_addr)];
};

size_t wf_address_size(const union wf_socket_address *address)
{
    return address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
}

static const unsigned char *host_bytes(const union wf_socket_address *address)
{
    return address->any.sa_family == AF_INET ? (const void *)&address->v4.sin_addr
                                             : (const void *)&address->v6.sin6_addr;
}

const char *wf_address_text(const union wf_socket_address *address, char text[WF_ADDRESS_TEXT_SIZE])
{
    char host[INET6_ADDRSTRLEN] = "?";
    bool v4 = address->any.sa_family == AF_INET;
    unsigned port = ntohs(v4 ? address->v4.sin_port : address->v6.sin6_port);
    inet_ntop(address->any.sa_family, host_bytes(address), host, sizeof host);
    if (port)
        snprintf(text, WF_ADDRESS_TEXT_SIZE, v4 ? "%s:%u" : "[%s]:%u", host, port);
    else
        snprintf(text, WF_ADDRESS_TEXT_SIZE, "%s", host);
    return text;
}

static wf_status parse_rule(char *word, struct rule *rule)
{
    *rule = (struct rule){.excludes = *word == '^'};
    word += rule->excludes;
    char *slash = strchr(word, '/'), *end = NULL;
    if (slash) *slash = '\0';
    rule->family = inet_pton(AF_INET, word, rule->subnet)    ? AF_INET
                   : inet_pton(AF_INET6, word, rule->subnet) ? AF_INET6
                                                             : 0;
    long most = rule->family == AF_INET ? 32 : 128, bits = slash ? strtol(slash + 1, &end, 10) : most;
    if (slash && (!rule->family || end == slash + 1 || *end || bits < 0 || bits > most))
        return wf_fail(WF_ERR_SETTING, "WEFT_IFACE: '%s/%s' is not a subnet such as 10.1.0.0/16", word, slash + 1);
    rule->prefix_bits = (int)bits;
    rule->name = rule->family ? NULL : word;
    return WF_OK;
}

static bool applies(const struct rule *rule, const struct wf_interface *interface)
{
    if (rule->name) return fnmatch(rule->name, interface->name, FNM_CASEFOLD) == 0;
    if (rule->family != interface->address.any.sa_family) return false;
    const unsigned char *host = host_bytes(&interface->address);
    for (int bit = 0; bit < rule->prefix_bits; bit++)
        if ((host[bit / 8] ^ rule->subnet[bit / 8]) & 0x80 >> bit % 8) return false;
    return true;
}

/* Bridges for guests and containers carry the same private address on every host, and tunnels lead elsewhere. */
static bool leads_astray(const struct ifaddrs *entry)
{
    static const char *const names[] = {"docker*", "br-*",   "virbr*",  "vmnet*",     "vboxnet*",
                                        "lxcbr*",  "lxdbr*", "podman*", "cni*",       "flannel*",
                                        "tun*",    "tap*",   "wg*",     "tailscale*", "zt*"};
    for (size_t i = 0; i < WF_LENGTH(names); i++)
        if (fnmatch(names[i], entry->ifa_name, 0) == 0) return true;
    return entry->ifa_flags & IFF_POINTOPOINT;
}

static bool read_entry(const struct ifaddrs *entry, struct wf_interface *interface)
{
    int family = entry->ifa_addr ? entry->ifa_addr->sa_family : AF_UNSPEC;
    if ((family != AF_INET && family != AF_INET6) || !(entry->ifa_flags & IFF_RUNNING)) return false;
    *interface = (struct wf_interface){.address.any.sa_family = (sa_family_t)family};
    snprintf(interface->name, sizeof interface->name, "%s", entry->ifa_name);
    memcpy(&interface->address, entry->ifa_addr, wf_address_size(&interface->address));
    /* A link-local address means nothing without an interface index, which differs between hosts. */
    return family == AF_INET || !IN6_IS_ADDR_LINKLOCAL(&interface->address.v6.sin6_addr);
}

/* Lower is better: the user's order first, then the kind of interface, then IPv4. */
static int rank_of(const struct ifaddrs *entry, const struct wf_interface *interface, const struct rule *rules,
                   int count)
{
    int place = -1;
    bool any_wanted = false;
    for (int i = count - 1; i >= 0; i--) {
        any_wanted |= !rules[i].excludes;
        if (!applies(&rules[i], interface)) continue;
        if (rules[i].excludes) return UNUSABLE;
        place = i;
    }
    if (any_wanted && place < 0) return UNUSABLE;
    int kind = entry->ifa_flags & IFF_LOOPBACK ? 2 : leads_astray(entry);
    return (place * 3 + kind) * 2 + (interface->address.any.sa_family == AF_INET6);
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

wf_status wf_interface_choose_among(const struct ifaddrs *all, const char *wanted, struct wf_interface *chosen)
{
    char words[1024], *rest;
    struct rule rules[MOST_RULES];
    int count = 0, best = UNUSABLE;
    if (!wanted) wanted = "";
    if (snprintf(words, sizeof words, "%s", wanted) >= (int)sizeof words)
        return wf_fail(WF_ERR_SETTING, "WEFT_IFACE takes at most %zu characters", sizeof words - 1);
    for (char *word = strtok_r(words, ", \t", &rest); word; word = strtok_r(NULL, ", \t", &rest)) {
        if (count == MOST_RULES) return wf_fail(WF_ERR_SETTING, "WEFT_IFACE takes at most %d entries", MOST_RULES);
        wf_status status = parse_rule(word, &rules[count++]);
        if (status) return status;
    }
    for (const struct ifaddrs *entry = all; entry; entry = entry->ifa_next) {
        struct wf_interface interface;
        int rank = read_entry(entry, &interface) ? rank_of(entry, &interface, rules, count) : UNUSABLE;
        if (rank >= best) continue;
        best = rank;
        *chosen = interface;
    }
    return best == UNUSABLE ? nothing_matches(all, wanted) : WF_OK;
}

wf_status wf_interface_choose(const char *wanted, struct wf_interface *chosen)
{
    struct ifaddrs *all;
    if (getifaddrs(&all)) return wf_fail(WF_ERR_SYSTEM, "cannot list the network interfaces: %m");
    wf_status status = wf_interface_choose_among(all, wanted, chosen);
    freeifaddrs(all);
    return status;
}
