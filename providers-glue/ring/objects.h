/* The provider's libfabric objects. An address vector, and a completion queue, serves one endpoint. */
#pragma once

#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>

#include "providers-glue/ring/station.h"

enum { WF_RING_QUEUE_SIZE = 256 };

/* Fills a slot of an operations table for a call that the provider does not offer. */
int wf_ring_not_offered(void);
#define WF_RING_NOT_OFFERED(table, call)                                                                               \
    .call = (__typeof__(((struct table *)0)->call))(void (*)(void))wf_ring_not_offered

#define WF_RING_FID_OPS(close_call, control_call)                                                                      \
    {                                                                                                                  \
        .size = sizeof(struct fi_ops), .close = (close_call), .control = (control_call),                               \
        WF_RING_NOT_OFFERED(fi_ops, bind), WF_RING_NOT_OFFERED(fi_ops, ops_open)                                       \
    }

/* For objects that own nothing and answer no command. */
int wf_ring_free_object(struct fid *fid);
int wf_ring_no_control(struct fid *fid, int command, void *argument);

struct wf_ring_destination {
    uint64_t address;
    struct wf_ring_writer *writer;
    bool used;
};

struct wf_ring_av {
    struct fid_av fid;
    struct wf_ring_endpoint *endpoint;
    struct wf_ring_destination *entries;
    size_t capacity, first_free;
};

struct wf_ring_cq {
    struct fid_cq fid;
    struct wf_ring_endpoint *endpoint;
    size_t entry_size;
    size_t first, count;
    struct fi_cq_err_entry entries[WF_RING_QUEUE_SIZE];
};

struct wf_ring_endpoint {
    struct fid_ep fid;
    struct wf_ring_station station;
    struct wf_ring_av *av;
    struct wf_ring_cq *send_cq, *receive_cq;
    unsigned polls;
    size_t first_posted, posted_count;
    struct {
        void *buffer;
        size_t bytes;
        void *context;
    } posted[WF_RING_QUEUE_SIZE];
};

int wf_ring_av_open(struct fid_domain *domain, struct fi_av_attr *attr, struct fid_av **av, void *context);
int wf_ring_cq_open(struct fid_domain *domain, struct fi_cq_attr *attr, struct fid_cq **cq, void *context);
int wf_ring_endpoint_open(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep, void *context);

/* The place for one more completion, in a queue that is not full. */
struct fi_cq_err_entry *wf_ring_cq_append(struct wf_ring_cq *cq);

/* Moves arrived messages into posted receives. */
void wf_ring_endpoint_progress(struct wf_ring_endpoint *endpoint);
