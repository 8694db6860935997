/* Opening a libfabric endpoint, with the objects around it, on any provider. */
#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include "providers-glue/contact.h"
#include "providers-glue/provider.h"
#include "providers-glue/rdma_device.h"
#include "providers-glue/status.h"

enum { WF_FABRIC_ADDRESS_BYTES = 32 };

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
    _Alignas(8) char address[WF_FABRIC_ADDRESS_BYTES];
    struct wf_contact contact;    /* On tcp. */
    int beacon;                   /* If the contact has one. */
    struct wf_rdma_device device; /* On verbs. */
};

/* May block for 300 ms. `interface` is WEFT_IFACE's value, or NULL. Fails with WF_ERR_UNSUPPORTED if verbs has no
 * device to use. */
wf_status wf_fabric_open(enum wf_provider_id id, const char *interface, struct wf_fabric *fabric);
void wf_fabric_close(struct wf_fabric *fabric);

/* Calls `visit` for each address of each RDMA device that is up. */
wf_status wf_fabric_list_devices(void (*visit)(const struct wf_rdma_device *device));

/* Adds an address to the vector: for verbs, a struct wf_rdma_address. Returns 0, or a negative libfabric error. */
int wf_fabric_insert(const struct wf_fabric *fabric, const char *address, fi_addr_t *inserted);

/* An endpoint for sending whose calls cannot collide, because nobody knows its address. It shares the queue and the
 * address vector, and is `ep` itself if the provider has no such fault. */
wf_status wf_fabric_dialler(struct wf_fabric *fabric, struct fid_ep **dialler);

/* After the completion queue has been read to its end: whether `wait_fd` will tell of the next entry. */
bool wf_fabric_may_sleep(const struct wf_fabric *fabric);

/* Takes a positive code. */
const char *wf_fabric_error_text(int error);
