#include "engine/bulk.h"

#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>
#include <stdlib.h>

#include "engine/peer.h"

enum { MOST_RECEIVES = 64 }; /* Providers match by walking a list, and share one small pool between all receives. */

struct bulk {
    struct wf_operation operation;
    size_t expected; /* 0 for a send. */
    wf_bulk_done *done;
    void *owner;
};

static size_t receive_count;
static bool suspended;

void wf_bulk_suspend(bool suspend)
{
    suspended = suspend;
}

bool wf_bulk_is_receiving(void)
{
    return receive_count > 0;
}

static void finished(struct wf_operation *operation, int error, size_t bytes)
{
    struct bulk bulk = *WF_CONTAINER(operation, struct bulk, operation);
    free(operation);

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
    if (bulk) *bulk = (struct bulk){{.peer = peer, .awaited = true, .done = finished}, expected, done, owner};
    return bulk;
}

static bool posted(struct bulk *bulk, ssize_t error)
{
    if (error) {
        free(bulk);
        return false;
    }
    wf_operation_posted(&bulk->operation);

    receive_count += bulk->expected > 0;
    return true;
}

bool wf_bulk_receive(struct wf_peer *peer, void *buffer, size_t bytes, wf_bulk_done *done, void *owner, uint64_t *tag)
{
    static uint64_t count;
    if (wf_endpoints.stock.churning && wf_endpoints.stock.provider->addresses_linger) return false;
    struct bulk *bulk = receive_count < MOST_RECEIVES && !suspended ? new_bulk(peer, bytes, done, owner) : NULL;
    /* A stranger cannot guess it. Some providers keep the top bit for themselves. */
    *tag = (wf_own_card.secret + ++count) & INT64_MAX;
    return bulk && posted(bulk, fi_trecv(wf_endpoints.stock.ep, buffer, bytes, NULL, FI_ADDR_UNSPEC, *tag, 0, bulk));
}

bool wf_bulk_send(struct wf_peer *peer, const void *buffer, size_t bytes, uint64_t tag, wf_bulk_done *done, void *owner)
{
    struct bulk *bulk = new_bulk(peer, 0, done, owner);
    ssize_t error = bulk ? fi_tsend(peer->sender, buffer, bytes, NULL, peer->address, tag, bulk) : -FI_ENOMEM;
    if (error && error != -FI_EAGAIN) wf_peer_lose(peer, (int)-error);
    return posted(bulk, error);
}
