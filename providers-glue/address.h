/* Internet addresses of either family. */
#pragma once

#include <netinet/in.h>

#include "providers-glue/base.h"

union wf_socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

enum { WF_ADDRESS_TEXT_SIZE = 64 };

/* `host` is in network order. NULL stands for every address of this host. */
union wf_socket_address wf_address_make(int family, const void *host, uint16_t port);

size_t wf_address_size(const union wf_socket_address *address);
const unsigned char *wf_address_host(const union wf_socket_address *address);
size_t wf_address_host_size(int family);
uint16_t wf_address_port(const union wf_socket_address *address);
void wf_address_set_port(union wf_socket_address *address, uint16_t port);

/* An IPv4 address in the form that IPv6 sockets take, and back. Others are returned as they are. */
union wf_socket_address wf_address_mapped(const union wf_socket_address *address);
union wf_socket_address wf_address_unmapped(const union wf_socket_address *address);

/* Whether the hosts agree in their first `bits`, or in all if they have fewer. */
bool wf_address_shares_prefix(const union wf_socket_address *a, const union wf_socket_address *b, int bits);

static inline bool wf_address_same_host(const union wf_socket_address *a, const union wf_socket_address *b)
{
    return wf_address_shares_prefix(a, b, 128);
}

/* With the port if it has one, as ss(8) shows it. Returns `text`. */
const char *wf_address_text(const union wf_socket_address *address, char text[WF_ADDRESS_TEXT_SIZE]);
