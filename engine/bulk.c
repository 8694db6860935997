#include "engine/bulk.h"

#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <stdlib.h>
#include <string.h>

#include "engine/packet.h"
#include "providers-glue/memory.h"
#include "providers-glue/registration.h"

enum { MOST_RECEIVES = 64 }; /* Providers match by walking a list, and share one small pool between all receives. */

struct bulk {
    struct wf_operation operation;
    size_t expected; /* 0 for a send. */
    wf_bulk_done *done;
    void *owner;
    struct wf_registration *registration;
    void *copy; /* Sent in place of memory that cannot be registered. */
};

static size_t receive_count, registered_sends;
static bool suspended;

static void release_memory(struct bulk *bulk)
{
    registered_sends -= bulk->registration && !bulk->expected;
    wf_registration_release(bulk->registration);
    bulk->registration = NULL;
}

static void destroy(struct bulk *bulk)
{
    release_memory(bulk);
    wf_memory_free(bulk->copy);
    free(bulk);
}

static void finished(struct wf_operation *operation, int error, size_t bytes)
{
    struct bulk bulk = *WF_CONTAINER(operation, struct bulk, operation);
    destroy(WF_CONTAINER(operation, struct bulk, operation));

    receive_count -= bulk.expected > 0;
    if (!bulk.operation.peer) return;
    if (!error && bulk.expected && bytes != bulk.expected) error = FI_ETRUNC;
    if (error)
        wf_peer_lose(bulk.operation.peer, error);
    else
        bulk.done(bulk.owner);
}

static struct bulk *new_bulk(struct wf_peer *peer, size_t expected, wf_bulk_done *done, void *owner)
{
    struct bulk *bulk = malloc(sizeof *bulk);
    if (bulk)
        *bulk = (struct bulk){{.peer = peer, .awaited = true, .done = finished}, expected, done, owner, NULL, NULL};
    return bulk;
}

static wf_status register_memory(struct bulk *bulk, const void *buffer, size_t bytes)
{
    const struct wf_fabric *fabric = bulk->operation.peer->fabric;
    if (!fabric->provider->registers) return WF_OK;
    wf_status status = wf_register(fabric->domain, buffer, bytes, bulk->expected ? WF_FOR_RECEIVING : WF_FOR_SENDING,
                                   &bulk->registration);
    registered_sends += !status && !bulk->expected;
    return status;
}

static bool posted(struct bulk *bulk, ssize_t error)
{
    if (error) {
        destroy(bulk);
        return false;
    }
    wf_operation_posted(&bulk->operation);

    receive_count += bulk->expected > 0;
    return true;
}

/* ---- Receiving ---- */

bool wf_bulk_receive(struct wf_peer *peer, void *buffer, size_t bytes, wf_bulk_done *done, void *owner, uint64_t *tag)
{
    static uint64_t count;
    const struct wf_fabric *fabric = peer->fabric;
    if (suspended) return false;
    struct bulk *bulk = receive_count < MOST_RECEIVES ? new_bulk(peer, bytes, done, owner) : NULL;
    if (!bulk) return false;
    if (register_memory(bulk, buffer, bytes)) return posted(bulk, -FI_ENOMEM);
    /* A stranger cannot guess it. Some providers keep the top bit for themselves. */
    *tag = (wf_own_card.secret >> 2) + ++count;
    return posted(bulk, fi_trecv(fabric->ep, buffer, bytes, wf_registration_descriptor(bulk->registration),
                                 FI_ADDR_UNSPEC, *tag, 0, bulk));
}

void wf_bulk_suspend(bool suspend)
{
    suspended = suspend;
}

bool wf_bulk_is_receiving(void)
{
    return receive_count > 0;
}

/* ---- Sending ---- */

/* The receiver has chosen bulk, so memory that the device cannot reach, such as another device's, goes as a copy. */
static wf_status register_source(struct bulk *bulk, const void *buffer, size_t bytes)
{
    wf_status status = register_memory(bulk, buffer, bytes);
    if (status != WF_ERR_BUFFER) return status;
    if (!(bulk->copy = wf_memory_allocate(bytes, 0))) return wf_no_memory();
    return register_memory(bulk, memcpy(bulk->copy, buffer, bytes), bytes);
}

bool wf_bulk_send(struct wf_peer *peer, const void *buffer, size_t bytes, uint64_t tag, wf_bulk_done *done, void *owner)
{
    struct bulk *bulk = new_bulk(peer, 0, done, owner);
    if (!bulk || register_source(bulk, buffer, bytes)) {
        if (bulk)
            destroy(bulk);
        else
            (void)wf_no_memory();
        /* Sends that are under way will give their memory back, whatever else happens. */
        if (!registered_sends) wf_packet_cannot_send(peer);
        return false;
    }
    ssize_t error = fi_tsend(peer->sender, bulk->copy ? bulk->copy : buffer, bytes,
                             wf_registration_descriptor(bulk->registration), peer->address, tag, bulk);
    if (error && error != -FI_EAGAIN) wf_peer_lose(peer, (int)-error);
    return posted(bulk, error);
}

void wf_bulk_abandon(const struct wf_peer *peer)
{
    WF_LIST_EACH (node, &wf_endpoints.operations) {
        struct wf_operation *operation = WF_CONTAINER(node, struct wf_operation, node);
        if (operation->peer == peer && operation->done == finished)
            release_memory(WF_CONTAINER(operation, struct bulk, operation));
    }
}
