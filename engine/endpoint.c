#include "engine/endpoint.h"

#include <rdma/fi_errno.h>
#include <string.h>
#include <unistd.h>

#include "engine/baton.h"
#include "engine/link.h"
#include "engine/packet.h"
#include "engine/progress_thread.h"
#include "engine/rdma.h"
#include "engine/settings.h"
#include "providers-glue/process.h"

struct wf_endpoints wf_endpoints = {.operations = WF_LIST_EMPTY(wf_endpoints.operations)};

/* ---- ring ---- */

static void ring_peer_gone(void *peer)
{
    wf_peer_lose(peer, ECONNRESET);
}

static void attend_ring(struct wf_service *service WF_UNUSED)
{
    wf_endpoints.ring.attend(wf_endpoints.local.ep, wf_link_deliver_in_place, ring_peer_gone);
}

static struct wf_service ring_service = {.ready = attend_ring, .descriptor = -1};

static wf_status open_local(enum wf_provider_id id)
{
    struct wf_fabric *local = &wf_endpoints.local;
    void *ops;
    wf_status status = wf_fabric_open(id, NULL, local);
    if (status) return status;
    if (fi_open_ops(&local->ep->fid, WF_RING_OPS, 0, &ops, NULL))
        return wf_fail(WF_ERR_SYSTEM, "the provider lacks " WF_RING_OPS);
    wf_endpoints.ring = *(struct wf_ring_ops *)ops;
    wf_own_card.local = (uint8_t)id;
    memcpy(wf_own_card.local_address, local->address, sizeof wf_own_card.local_address);
    return wf_service_start(&ring_service, wf_endpoints.ring.attention_fd(local->ep));
}

/* ---- libfabric's own ---- */

void wf_operation_posted(struct wf_operation *operation)
{
    wf_list_append(&wf_endpoints.operations, &operation->node);
    wf_endpoints.awaited_count += operation->awaited;
}

static void finish_operation(struct wf_operation *operation, int error, size_t bytes)
{
    wf_list_remove(&operation->node);
    wf_endpoints.awaited_count -= operation->awaited;
    bool was_last = operation->awaited && !wf_endpoints.awaited_count;
    operation->done(operation, error, bytes);
    if (was_last) wf_progress_notify();
}

void wf_operations_disown(const struct wf_peer *peer)
{
    WF_LIST_EACH (node, &wf_endpoints.operations) {
        struct wf_operation *operation = WF_CONTAINER(node, struct wf_operation, node);
        if (operation->peer != peer) continue;
        wf_endpoints.awaited_count -= operation->awaited;
        operation->awaited = false;
        operation->peer = NULL;
        (void)fi_cancel(&peer->fabric->ep->fid, operation);
    }
}

static bool poll_fabric(const struct wf_fabric *fabric)
{
    struct fi_cq_msg_entry entries[WF_MOST_POSTED_PACKETS];
    wf_packets_repost(fabric);
    ssize_t count = fi_cq_read(fabric->cq, entries, (size_t)fabric->provider->posted_packets);
    if (count == -FI_EAVAIL) {
        struct fi_cq_err_entry entry = {0};
        if (fi_cq_readerr(fabric->cq, &entry, 0) == 1 && entry.op_context)
            finish_operation(entry.op_context, entry.err ? entry.err : FI_EOTHER, 0);
        return true;
    }

    size_t arrivals = 0;
    for (ssize_t i = 0; i < count; i++) arrivals += (entries[i].flags & (FI_RECV | FI_TAGGED)) == FI_RECV;
    wf_packets_used(fabric, arrivals);
    for (ssize_t i = 0; i < count; i++) finish_operation(entries[i].op_context, 0, entries[i].len);
    return count > 0;
}

static WF_NOINLINE bool poll_stock(void)
{
    if (!wf_endpoints.rdma.ep) return poll_fabric(&wf_endpoints.stock);
    bool news = poll_fabric(&wf_endpoints.rdma);
    return (wf_rdma_stock_is_due() && poll_fabric(&wf_endpoints.stock)) || news;
}

wf_status wf_endpoints_open_network(void)
{
    enum wf_provider_id id = wf_provider_plan((enum wf_provider_id)wf_settings.provider).stock;
    struct wf_fabric fabric, rdma;
    if (!id || wf_endpoints.stock.ep) return WF_OK;
    wf_baton_give();
    wf_status status = wf_fabric_open(id, wf_settings.interface, &fabric);
    if (!status && (status = wf_rdma_open(&rdma))) wf_fabric_close(&fabric);
    wf_baton_take();
    if (status) return status;
    if (wf_endpoints.stock.ep) { /* Another thread was quicker. */
        wf_fabric_close(&fabric);
        wf_fabric_close(&rdma);
        return WF_OK;
    }
    wf_endpoints.stock = fabric;
    wf_endpoints.rdma = rdma;
    wf_own_card.rdma = wf_rdma_own_address();
    wf_own_card.stock = (uint8_t)id;
    memcpy(wf_own_card.stock_address, fabric.address, sizeof wf_own_card.stock_address);
    wf_progress_leave_work();
    status = wf_packets_start(&wf_endpoints.stock);
    if (!status && rdma.ep) status = wf_packets_start(&wf_endpoints.rdma);
    return status ? status : wf_ways_start();
}

/* ---- Both ---- */

/* A process that was restored from a checkpoint may find itself elsewhere. */
static void describe_place(void)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    memcpy(wf_own_card.host, host, sizeof wf_own_card.host - 1);
    wf_own_card.neighbourhood = wf_neighbourhood_key();
}

wf_status wf_endpoints_open(bool job_spans_hosts)
{
    describe_place();
    struct wf_provider_plan plan = wf_provider_plan((enum wf_provider_id)wf_settings.provider);
    wf_status status = plan.local ? open_local(plan.local) : WF_OK;
    return status || (plan.stock_on_demand && !job_spans_hosts) ? status : wf_endpoints_open_network();
}

void wf_endpoints_close(void)
{
    wf_ways_stop();
    wf_service_stop(&ring_service);
    wf_fabric_close(&wf_endpoints.local);
    wf_fabric_close(&wf_endpoints.stock);
    wf_fabric_close(&wf_endpoints.rdma);
    WF_LIST_EACH (node, &wf_endpoints.operations)
        finish_operation(WF_CONTAINER(node, struct wf_operation, node), FI_ECANCELED, 0);
    wf_packets_stop();
    wf_own_card.local = wf_own_card.stock = 0;
}

bool wf_endpoints_poll(void)
{
    bool news = wf_endpoints.local.ep && wf_endpoints.ring.consume(wf_endpoints.local.ep, wf_link_deliver_in_place);
    if (wf_endpoints.stock.ep) news |= wf_endpoints.undrained = poll_stock();
    return news;
}

bool wf_endpoints_prepare_sleep(struct pollfd descriptors[WF_ENDPOINT_COUNT])
{
    const struct wf_fabric *fabrics[WF_ENDPOINT_COUNT] = {&wf_endpoints.local, &wf_endpoints.stock, &wf_endpoints.rdma};
    for (int i = 0; i < WF_ENDPOINT_COUNT; i++) {
        descriptors[i] = (struct pollfd){.fd = fabrics[i]->ep ? fabrics[i]->wait_fd : -1, .events = POLLIN};
        if (fabrics[i]->ep && !wf_fabric_may_sleep(fabrics[i])) return false;
    }
    return true;
}

void wf_endpoints_awake(void)
{
    if (wf_endpoints.local.ep) wf_endpoints.ring.awake(wf_endpoints.local.ep);
}

bool wf_endpoints_need_naps(void)
{
    return wf_endpoints.stock.ep && wf_endpoints.stock.wait_fd < 0;
}
