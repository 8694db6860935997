/* Opening a libfabric endpoint, with the objects around it, on any provider. */
#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include "providers-glue/provider.h"
#include "providers-glue/status.h"

enum { WF_FABRIC_ADDRESS_BYTES = 32, WF_FABRIC_TEXT_SIZE = 128 };

struct wf_fabric {
    struct fid_ep *ep;      /* NULL while closed. */
    struct fid_ep *dialler; /* NULL until it is needed. */
    struct fid_cq *cq;      /* For sends and receives, in FI_CQ_FORMAT_MSG. */
    struct fid_av *av;
    struct fid_domain *domain;
    struct fid_fabric *fabric;
    struct fi_info *info; /* NULL for `ring`. */
    const struct wf_provider *provider;
    size_t inject_bytes, bulk_bytes;
    bool churning; /* For the engine to set: peers may come and go on it. */
    int wait_fd;   /* -1 if there is none. */
    char address[WF_FABRIC_ADDRESS_BYTES];
    char interface[16];
};

/* May block for 300 ms. `interface` is WEFT_IFACE's value, or NULL. */
wf_status wf_fabric_open(enum wf_provider_id id, const char *interface, struct wf_fabric *fabric);
void wf_fabric_close(struct wf_fabric *fabric);

/* Adds an address to the vector. Returns 0, or a negative libfabric error. */
int wf_fabric_insert(const struct wf_fabric *fabric, const char *address, fi_addr_t *inserted);

/* An endpoint for sending whose calls cannot collide, because nobody knows its address. It shares the queue and the
 * address vector, and is `ep` itself if the provider has no such fault. */
wf_status wf_fabric_dialler(struct wf_fabric *fabric, struct fid_ep **dialler);

/* After the completion queue has been read to its end: whether `wait_fd` will tell of the next entry. */
bool wf_fabric_may_sleep(const struct wf_fabric *fabric);

/* Whether bytes from outside can be given to this provider as an address. */
bool wf_fabric_address_is_valid(enum wf_provider_id id, const char *address);

/* For people: "tcp from eth0 to 10.0.0.2:40000", or the provider's name if it stays on the host. May use `text`. */
const char *wf_fabric_route_text(const struct wf_fabric *fabric, const char *address, char text[WF_FABRIC_TEXT_SIZE]);

/* Takes a positive code. */
const char *wf_fabric_error_text(int error);
