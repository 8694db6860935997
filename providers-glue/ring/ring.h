/* `ring`: a libfabric provider over shared memory, for reliable untagged messages between one user's processes.
 *
 * Its objects answer the usual fi_* calls. fi_open_ops() on an endpoint also gives the calls below, which write and
 * read messages in place. Nothing here is thread-safe (FI_THREAD_DOMAIN). */
#pragma once

#include <rdma/fabric.h>

#include "providers-glue/base.h"

#define WF_RING_OPS "ring_in_place"

enum {
    WF_RING_HEAD_BYTES = 24,           /* Every message has a head, which shares the cache line that is polled. */
    WF_RING_INLINE_BYTES = 8 * WF_KIB, /* Bodies up to this size wait for nobody but their own reader. */
    WF_RING_BODY_BYTES = 32 * WF_KIB,  /* Larger ones take a chunk from a pool that all peers share. */
    WF_RING_ADDRESS_BYTES = 8,
};

struct wf_ring_writer;

struct wf_ring_space {
    void *head; /* NULL if there is no room now. Write it last: the reader is polling that line. */
    void *body;
};

enum wf_ring_verdict {
    WF_RING_NEXT,   /* The message is consumed. */
    WF_RING_ENOUGH, /* It is consumed, and later ones should wait for the next call. */
    WF_RING_LATER,  /* It stays, and is offered again. */
    WF_RING_REFUSE  /* Its sender is cut off. */
};

/* `*sender` is the caller's to set. It starts as NULL for each new connection. */
typedef enum wf_ring_verdict wf_ring_deliver(void **sender, const void *head, const void *body, size_t bytes);

/* Reports a writer's `peer`, or a `*sender` that is not NULL, whose process has closed its endpoint or died. */
typedef void wf_ring_gone(void *peer);

struct wf_ring_ops {
    /* Connects at first use. Fails with -FI_EAGAIN, -FI_ECONNREFUSED or another negative errno. The writer lasts until
     * its address is removed from the address vector. */
    int (*writer)(struct fid_ep *ep, fi_addr_t address, void *peer, struct wf_ring_writer **writer);
    struct wf_ring_space (*reserve)(struct wf_ring_writer *writer, size_t bytes);
    void (*commit)(struct wf_ring_writer *writer);

    /* Like reserve, but lowers *bytes to WF_RING_INLINE_BYTES rather than wait for chunks that other peers hold. */
    struct wf_ring_space (*reserve_up_to)(struct wf_ring_writer *writer, size_t *bytes);

    /* Whether the writer can go without spoiling a message that is still unread. */
    bool (*settled)(struct wf_ring_writer *writer);

    /* Copies from the memory of the process that the writer leads to. 0, or a negative errno. */
    int (*read_remote)(struct wf_ring_writer *writer, void *to, uint64_t from, size_t bytes);

    /* Makes no system call. Returns whether any message was consumed. */
    bool (*consume)(struct fid_ep *ep, wf_ring_deliver *deliver);

    /* Spends a moment of idleness on making the next long message quicker. */
    void (*warm)(struct fid_ep *ep);

    /* Connections come and go only in attend(), which is due when this descriptor is readable. */
    int (*attention_fd)(struct fid_ep *ep);
    void (*attend)(struct fid_ep *ep, wf_ring_deliver *deliver, wf_ring_gone *gone);

    /* Closes the connections whose `*sender` is this. Not from within `deliver`. */
    void (*forget)(struct fid_ep *ep, void *sender);

    /* After fi_trywait() peers ring the doorbell, until this is called. */
    void (*awake)(struct fid_ep *ep);
};

/* The provider's fi_fabric(). It, fi_domain() and fi_endpoint() take NULL for their attributes. */
int wf_ring_fabric(struct fi_fabric_attr *attr, struct fid_fabric **fabric, void *context);
