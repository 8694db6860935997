/* The providers that Weft can use, and what it must know about each. */
#pragma once

#include "providers-glue/base.h"

/* What WEFT_PROVIDER takes, in the order of this enum and ending in NULL. The numbers travel in address cards. */
enum wf_provider_id { WF_PROVIDER_AUTO, WF_PROVIDER_RING, WF_PROVIDER_SHM, WF_PROVIDER_TCP, WF_PROVIDER_VERBS };
extern const char *const wf_provider_names[];

enum wf_sleep_style {
    WF_SLEEP_TRYWAIT, /* FI_WAIT_FD and fi_trywait() work. */
    WF_SLEEP_EPOLL,   /* fi_trywait() does not, but the provider's own epoll descriptor can be had. */
    WF_SLEEP_NAPS,    /* There is nothing to sleep on. */
};

enum { WF_MOST_POSTED_PACKETS = 64 };

struct wf_provider {
    enum wf_provider_id id;
    uint32_t since;          /* The first libfabric version that the row describes. */
    const char *fabric_name; /* libfabric's name for it. */
    enum wf_sleep_style sleep;
    bool one_host;    /* It reaches only this host, and needs no interface. */
    bool has_contact; /* It listens on TCP ports, and cards describe it by a wf_contact. */
    bool bursts;      /* A send is a system call, so frames should share one. */
    /* Once a connection has closed, the provider reuses its record uncleared. If two endpoints then call each other at
     * once, it may take the new connection for an old one, and drop it with its data. */
    bool calls_collide;
    /* A peer that dies may leave it spinning on a lock or crash it, and one that leaves confuses the next. So it serves
     * only the ranks of a job, which end together. */
    bool one_job;
    bool leaks_accepts;    /* See tcp_leak.h. */
    bool registers;        /* Memory must be registered before it is sent from or received into. */
    bool injects_unsafely; /* Nothing tells of an injected send that fails, though the peer may live on. */
    int posted_packets;    /* How many receives stay posted, at most WF_MOST_POSTED_PACKETS. */
    size_t send_bytes;     /* The longest untagged send that is both quick and kept in order. */
    size_t piece_bytes;    /* How data longer than that is cut. */
    size_t push_bytes;     /* Messages up to this long are sent without waiting for a go-ahead. */
    size_t lead_bytes;     /* Of longer ones, this much is sent while the go-ahead is on its way. */
    size_t bulk_bytes;     /* The longest tagged transfer, which nothing else can pass. 0 if it has none. */
    unsigned bulk_pieces;  /* How many of those one go-ahead may ask for. */
};

const struct wf_provider *wf_provider_find(enum wf_provider_id id, uint32_t fabric_version);

/* Takes any number. */
bool wf_provider_has_contact(enum wf_provider_id id);

/* A process has up to three endpoints: `ring`, shm or tcp as its stock, and beside tcp verbs. WF_PROVIDER_AUTO stands
 * for none. */
struct wf_provider_plan {
    enum wf_provider_id local, stock, rdma;
    bool stock_on_demand; /* Only peers on other hosts need it. */
    bool rdma_required;   /* Otherwise it is used where there is a device. */
};

struct wf_provider_plan wf_provider_plan(enum wf_provider_id choice);
