/* Choosing the network interface. */
#pragma once

#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>

#include "providers-glue/status.h"

union wf_socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct wf_interface {
    char name[IF_NAMESIZE];
    union wf_socket_address address;
};

enum { WF_ADDRESS_TEXT_SIZE = 64 };

/* `wanted` is NULL, or a comma-separated list of names (with * and ?) and subnets, best first. A leading ^ excludes. */
wf_status wf_interface_choose(const char *wanted, struct wf_interface *chosen);
wf_status wf_interface_choose_among(const struct ifaddrs *all, const char *wanted, struct wf_interface *chosen);

size_t wf_address_size(const union wf_socket_address *address);

/* With the port if it has one, as ss(8) shows it. Returns `text`. */
const char *wf_address_text(const union wf_socket_address *address, char text[WF_ADDRESS_TEXT_SIZE]);
