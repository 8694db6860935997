#include "providers-glue/rdma_address.h"

#include <string.h>

const char *const wf_rdma_kind_names[WF_RDMA_KINDS] = {"none", "InfiniBand", "RoCE", "iWARP"};

struct wf_rdma_address wf_rdma_address_make(const union wf_socket_address *socket, enum wf_rdma_kind kind,
                                            int subnet_bits)
{
    struct wf_rdma_address address = {
        .port = wf_address_port(socket), .subnet_bits = (uint8_t)subnet_bits, .kind = kind & 3};
    union wf_socket_address mapped = wf_address_mapped(socket);
    memcpy(address.host, wf_address_host(&mapped), sizeof address.host);
    return address;
}

union wf_socket_address wf_rdma_address_socket(const struct wf_rdma_address *address)
{
    union wf_socket_address mapped = wf_address_make(AF_INET6, address->host, address->port);
    return wf_address_unmapped(&mapped);
}

/* Separate rails and separate clusters have separate subnets, with as a rule no route for RDMA between them. */
bool wf_rdma_connects(const struct wf_rdma_address *a, const struct wf_rdma_address *b)
{
    union wf_socket_address first = wf_rdma_address_socket(a), second = wf_rdma_address_socket(b);
    int bits = a->required || b->required ? 0 : WF_MIN(a->subnet_bits, b->subnet_bits);
    return a->kind && a->kind == b->kind && wf_address_shares_prefix(&first, &second, bits);
}
