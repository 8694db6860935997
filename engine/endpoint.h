/* The process's libfabric endpoints: `ring`, whose frames are written and read in place, and up to two of libfabric's
 * own providers, whose frames travel in packets. Any may be closed. */
#pragma once

#include <poll.h>

#include "providers-glue/fabric.h"
#include "providers-glue/list.h"
#include "providers-glue/ring/ring.h"

extern struct wf_endpoints {
    struct wf_ring_ops ring;
    struct wf_fabric local, stock, rdma;
    struct wf_list operations;
    size_t awaited_count;
    bool undrained; /* The stock queue may hold more, of which its descriptor will not tell. */
} wf_endpoints;

/* A send or receive that the stock provider is working on. */
struct wf_operation {
    struct fi_context2 provider_space;
    struct wf_list node;
    struct wf_peer *peer; /* NULL if it has none, or that has been lost. */
    bool awaited;         /* A request waits for it. No descriptor tells of one that the provider finishes at once. */
    void (*done)(struct wf_operation *operation, int error, size_t bytes); /* `error` is 0 or positive. */
};

/* After the provider has accepted it. */
void wf_operation_posted(struct wf_operation *operation);

/* Cancels what it can of the operations with a lost peer, and disowns all of them. */
void wf_operations_disown(const struct wf_peer *peer);

/* Opens what WEFT_PROVIDER asks for, and writes the addresses on this process's card. */
wf_status wf_endpoints_open(bool job_spans_hosts);

/* Opens the endpoint for other hosts if it is not open yet and the settings allow one. Passes the baton on meanwhile.
 */
wf_status wf_endpoints_open_network(void);
void wf_endpoints_close(void);

/* Drains the completion queues once. Returns whether there was news. */
bool wf_endpoints_poll(void);

enum { WF_ENDPOINT_COUNT = 3 };

/* Prepares to sleep on `descriptors`. False if there is news already. Either way, wf_endpoints_awake() must follow. */
bool wf_endpoints_prepare_sleep(struct pollfd descriptors[WF_ENDPOINT_COUNT]);
void wf_endpoints_awake(void);

/* Whether news can come without any descriptor telling of it. */
bool wf_endpoints_need_naps(void);
