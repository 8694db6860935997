/* This host's network interfaces, in the order in which they are worth trying. */
#pragma once

#include <ifaddrs.h>
#include <net/if.h>

#include "providers-glue/address.h"
#include "providers-glue/status.h"

enum wf_interface_kind {
    WF_INTERFACE_PLAIN,
    WF_INTERFACE_SIDELINE, /* A bridge, tunnel or dummy, which seldom leads to the other hosts. */
    WF_INTERFACE_LOOPBACK,
};

/* One address of an interface. */
struct wf_interface {
    char name[IF_NAMESIZE];
    union wf_socket_address address;
    enum wf_interface_kind kind;
    int entry;    /* The first in the user's list that names it, or -1. */
    int megabits; /* 0 if unknown. */
};

enum { WF_MOST_INTERFACES = 64 };

struct wf_interfaces {
    int count;
    struct wf_interface best[WF_MOST_INTERFACES];
};

/* `wanted` is NULL, or a comma-separated list of names (with * and ?) and subnets, best first. A leading ^ excludes.
 * It is an error if that leaves none. */
wf_status wf_interfaces_list(const char *wanted, struct wf_interfaces *list);

/* The same from a given list, without asking the drivers. */
wf_status wf_interfaces_list_among(const struct ifaddrs *all, const char *wanted, struct wf_interfaces *list);

/* Only the best. */
wf_status wf_interface_choose_among(const struct ifaddrs *all, const char *wanted, struct wf_interface *chosen);

/* False if the entry has no internet address. */
bool wf_interface_address(const struct ifaddrs *entry, union wf_socket_address *address);
