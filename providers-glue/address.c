#include "providers-glue/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

static const unsigned char mapped_prefix[12] = {[10] = 0xff, 0xff};

static bool is_v4(const union wf_socket_address *address)
{
    return address->any.sa_family == AF_INET;
}

union wf_socket_address wf_address_make(int family, const void *host, uint16_t port)
{
    union wf_socket_address address = {.v6.sin6_family = (sa_family_t)family};
    if (host) memcpy((void *)wf_address_host(&address), host, wf_address_host_size(family));
    wf_address_set_port(&address, port);
    return address;
}

size_t wf_address_size(const union wf_socket_address *address)
{
    return is_v4(address) ? sizeof address->v4 : sizeof address->v6;
}

const unsigned char *wf_address_host(const union wf_socket_address *address)
{
    return is_v4(address) ? (const void *)&address->v4.sin_addr : (const void *)&address->v6.sin6_addr;
}

size_t wf_address_host_size(int family)
{
    return family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
}

uint16_t wf_address_port(const union wf_socket_address *address)
{
    return ntohs(is_v4(address) ? address->v4.sin_port : address->v6.sin6_port);
}

void wf_address_set_port(union wf_socket_address *address, uint16_t port)
{
    *(is_v4(address) ? &address->v4.sin_port : &address->v6.sin6_port) = htons(port);
}

union wf_socket_address wf_address_mapped(const union wf_socket_address *address)
{
    unsigned char host[sizeof(struct in6_addr)];
    if (!is_v4(address)) return *address;
    memcpy(mempcpy(host, mapped_prefix, sizeof mapped_prefix), &address->v4.sin_addr, sizeof address->v4.sin_addr);
    return wf_address_make(AF_INET6, host, wf_address_port(address));
}

union wf_socket_address wf_address_unmapped(const union wf_socket_address *address)
{
    const unsigned char *host = wf_address_host(address);
    if (is_v4(address) || memcmp(host, mapped_prefix, sizeof mapped_prefix) != 0) return *address;
    return wf_address_make(AF_INET, host + sizeof mapped_prefix, wf_address_port(address));
}

bool wf_address_shares_prefix(const union wf_socket_address *a, const union wf_socket_address *b, int bits)
{
    if (a->any.sa_family != b->any.sa_family) return false;
    const unsigned char *one = wf_address_host(a), *other = wf_address_host(b);
    bits = WF_MIN(bits, 8 * (int)wf_address_host_size(a->any.sa_family));
    for (int bit = 0; bit < bits; bit++)
        if ((one[bit / 8] ^ other[bit / 8]) & 0x80 >> bit % 8) return false;
    return true;
}

const char *wf_address_text(const union wf_socket_address *address, char text[WF_ADDRESS_TEXT_SIZE])
{
    char host[INET6_ADDRSTRLEN] = "?";
    union wf_socket_address plain = wf_address_unmapped(address);
    unsigned port = wf_address_port(&plain);
    inet_ntop(plain.any.sa_family, wf_address_host(&plain), host, sizeof host);
    if (port)
        snprintf(text, WF_ADDRESS_TEXT_SIZE, is_v4(&plain) ? "%s:%u" : "[%s]:%u", host, port);
    else
        snprintf(text, WF_ADDRESS_TEXT_SIZE, "%s", host);
    return text;
}
