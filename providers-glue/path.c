#include "providers-glue/path.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

static struct ifaddrs *own_addresses;

wf_status wf_paths_start(void)
{
    return getifaddrs(&own_addresses) ? wf_fail(WF_ERR_SYSTEM, "cannot list the network interfaces: %m") : WF_OK;
}

void wf_paths_stop(void)
{
    if (own_addresses) freeifaddrs(own_addresses);
    own_addresses = NULL;
}

static int prefix_bits(const struct ifaddrs *entry)
{
    const union wf_socket_address *mask = (const void *)entry->ifa_netmask;
    int bits = 0;
    for (size_t i = 0; i < wf_address_host_size(entry->ifa_addr->sa_family); i++)
        bits += mask ? __builtin_popcount(wf_address_host(mask)[i]) : 8;
    return bits;
}

enum closeness { HOLDS_IT, ON_ITS_SUBNET };

static const char *find_interface(const struct ifaddrs *entry, enum closeness closeness,
                                  const union wf_socket_address *address)
{
    for (union wf_socket_address own; entry; entry = entry->ifa_next) {
        if (!wf_interface_address(entry, &own)) continue;
        if (closeness == HOLDS_IT ? wf_address_same_host(&own, address)
                                  : wf_address_shares_prefix(&own, address, prefix_bits(entry)))
            return entry->ifa_name;
    }
    return NULL;
}

static wf_status explain_lack(const struct ifaddrs *own, const struct wf_contact *ours, const struct wf_contact *theirs)
{
    char text[WF_ADDRESS_TEXT_SIZE];
    for (int i = 0; i < theirs->count; i++) {
        union wf_socket_address address = wf_contact_address(theirs, i);
        if (wf_contact_can_call(ours, &address)) continue;
        return wf_fail(WF_ERR_PEER, "to %s: this process has no IPv%d address; see WEFT_IFACE",
                       wf_address_text(&address, text), address.any.sa_family == AF_INET ? 4 : 6);
    }
    union wf_socket_address best = wf_contact_address(theirs, 0);
    return wf_fail(WF_ERR_PEER, "to %s: this host has that address too, on %s; see WEFT_IFACE",
                   wf_address_text(&best, text), find_interface(own, HOLDS_IT, &best));
}

wf_status wf_paths_list_among(const struct ifaddrs *own, const struct wf_contact *ours, const struct wf_contact *theirs,
                              struct wf_paths *paths)
{
    bool same_host = ours->stack == theirs->stack;
    int near = 0;
    paths->count = 0;
    for (int i = 0; i < theirs->count && !(same_host && paths->count); i++) {
        union wf_socket_address address = wf_contact_address(theirs, i);
        if (!wf_contact_can_call(ours, &address) || (!same_host && find_interface(own, HOLDS_IT, &address))) continue;
        int place = i < theirs->unranked && find_interface(own, ON_ITS_SUBNET, &address) ? near++ : paths->count;
        for (int later = paths->count++; later > place; later--) paths->best[later] = paths->best[later - 1];
        paths->best[place] = address;
    }
    return paths->count ? WF_OK : explain_lack(own, ours, theirs);
}

wf_status wf_paths_list(const struct wf_contact *ours, const struct wf_contact *theirs, struct wf_paths *paths)
{
    return wf_paths_list_among(own_addresses, ours, theirs, paths);
}

/* Connecting a datagram socket looks up the route, and sends nothing. */
static int follow_route(const union wf_socket_address *address, union wf_socket_address *source)
{
    int probe = socket(address->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (probe < 0) return errno;
    bool routed = connect(probe, &address->any, (socklen_t)wf_address_size(address)) == 0 &&
                  getsockname(probe, &source->any, &(socklen_t){sizeof *source}) == 0;
    int error = routed ? 0 : errno;
    close(probe);
    return error;
}

bool wf_path_lacks_route(const union wf_socket_address *address)
{
    return follow_route(address, &(union wf_socket_address){0}) == ENETUNREACH;
}

static const char *interface_toward(const union wf_socket_address *address)
{
    union wf_socket_address plain = wf_address_unmapped(address), source = {0};
    const char *name = find_interface(own_addresses, ON_ITS_SUBNET, &plain);
    return name || follow_route(&plain, &source) ? name : find_interface(own_addresses, HOLDS_IT, &source);
}

const char *wf_path_text(const union wf_socket_address *address, char text[WF_PATH_TEXT_SIZE])
{
    char where[WF_ADDRESS_TEXT_SIZE];
    const char *interface = interface_toward(address);
    int used = interface ? snprintf(text, WF_PATH_TEXT_SIZE, "by %.15s ", interface) : 0;
    snprintf(text + used, WF_PATH_TEXT_SIZE - (size_t)used, "to %s", wf_address_text(address, where));
    return text;
}
