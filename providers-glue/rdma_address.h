/* The address of a verbs endpoint as it travels on a card, and which pairs of processes use theirs. */
#pragma once

#include "providers-glue/address.h"

/* Devices of different kinds cannot talk to each other. */
enum wf_rdma_kind { WF_NO_RDMA, WF_INFINIBAND, WF_ROCE, WF_IWARP, WF_RDMA_KINDS };
extern const char *const wf_rdma_kind_names[WF_RDMA_KINDS];

/* All 0 if the process has no such endpoint. Any bytes are valid. */
struct wf_rdma_address {
    uint8_t host[16]; /* IPv6, or IPv4 mapped into it. */
    uint16_t port;
    uint8_t subnet_bits; /* 0 if the user has chosen the network, and so vouches for its routes. */
    uint8_t kind : 2;
    uint8_t required : 1; /* The process uses no other provider. */
    uint8_t unused : 5;
};

struct wf_rdma_address wf_rdma_address_make(const union wf_socket_address *socket, enum wf_rdma_kind kind,
                                            int subnet_bits);
union wf_socket_address wf_rdma_address_socket(const struct wf_rdma_address *address);

/* Whether two processes talk through these endpoints. Both get the same answer. */
bool wf_rdma_connects(const struct wf_rdma_address *a, const struct wf_rdma_address *b);
