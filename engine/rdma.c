#include "engine/rdma.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "engine/endpoint.h"
#include "engine/engine.h"
#include "engine/settings.h"

#define SUSPICION WF_SECOND
enum { PASSES_PER_IDLE_POLL = 64 };

static bool stock_in_use;

static struct wf_provider_plan plan(void)
{
    return wf_provider_plan((enum wf_provider_id)wf_settings.provider);
}

static bool speaks_for_host(void)
{
    return wf_engine.job.rank == 0 || !wf_launcher_is_local(wf_engine.job.rank - 1);
}

wf_status wf_rdma_open(struct wf_fabric *fabric)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    *fabric = (struct wf_fabric){.wait_fd = -1};
    wf_status status = plan().rdma ? wf_fabric_open(plan().rdma, wf_settings.interface, fabric) : WF_OK;
    if (!status) return WF_OK;
    if (plan().rdma_required)
        return wf_fail(WF_ERR_SYSTEM, "WEFT_PROVIDER is %s, but %s", wf_provider_names[plan().rdma], wf_last_error());
    if (status != WF_ERR_UNSUPPORTED && speaks_for_host() && !atomic_flag_test_and_set(&warned))
        wf_warn("%s has an RDMA device, but uses %s: %s", wf_own_card.host, wf_provider_names[plan().stock],
                wf_last_error());
    return WF_OK;
}

struct wf_rdma_address wf_rdma_own_address(void)
{
    const struct wf_fabric *fabric = &wf_endpoints.rdma;
    union wf_socket_address socket;
    if (!fabric->ep) return (struct wf_rdma_address){0};
    memcpy(&socket, fabric->address, sizeof socket);
    struct wf_rdma_address address =
        wf_rdma_address_make(&socket, fabric->device.kind, wf_settings.interface ? 0 : fabric->device.subnet_bits);
    address.required = plan().rdma_required;
    return address;
}

struct wf_fabric *wf_rdma_or_stock(struct wf_peer *peer)
{
    const struct wf_rdma_address *ours = &wf_own_card.rdma, *theirs = &peer->card.rdma;
    if (wf_rdma_connects(ours, theirs)) return &wf_endpoints.rdma;
    if (ours->required || theirs->required) {
        wf_peer_lose_because(
            peer, "has no kind of RDMA device in common with this process, and WEFT_PROVIDER insists on one");
        return NULL;
    }
    stock_in_use = true;
    return &wf_endpoints.stock;
}

bool wf_rdma_stock_is_due(void)
{
    static unsigned passes;
    return stock_in_use || ++passes % PASSES_PER_IDLE_POLL == 0;
}

/* ---- A network that carries TCP, but not RDMA ----
 * The sentinel is content, and the provider says "try again" for ever, as it does of a process that is stopped. But
 * only one that runs answers at its beacon. */

static bool was_seen_running(const struct wf_peer *peer)
{
    return peer->way.seen_running > peer->stuck_since;
}

static bool patience_is_over(const struct wf_peer *peer, int64_t now)
{
    return was_seen_running(peer) && now - peer->way.seen_running > wf_settings.timeout_s * WF_SECOND;
}

static void give_up(struct wf_peer *peer)
{
    char text[WF_ERROR_TEXT_SIZE], path[WF_PATH_TEXT_SIZE];
    snprintf(text, sizeof text,
             "%s: it answers over TCP, but the RDMA device gets no connection; RoCE needs UDP port 4791 open, and "
             "WEFT_PROVIDER=%s does without",
             wf_peer_path_text(peer, path), wf_provider_names[plan().stock]);
    wf_peer_lose_on_way(peer, ETIMEDOUT, text);
}

static void beacon_answered(void *owner, const struct wf_call_result *result)
{
    struct wf_peer *peer = owner;
    int64_t now = wf_now();
    peer->way.search = NULL;
    if (result->error)
        wf_peer_lose_on_way(peer, result->error, wf_last_error());
    else if (peer->stuck_since && patience_is_over(peer, now) && now - peer->way.asked_at < SUSPICION)
        give_up(peer);
    else /* After a slow answer, it may have been stopped all that time. */
        peer->way.seen_running = now;
}

void wf_rdma_stuck(struct wf_peer *peer, int64_t now)
{
    struct wf_way *way = &peer->way;
    if (now - peer->stuck_since < SUSPICION || (was_seen_running(peer) && !patience_is_over(peer, now))) return;
    wf_peer_watch(peer);
    if (peer->loss || way->search || way->address.any.sa_family == AF_UNSPEC) return;
    struct wf_beacon_query query = {peer->process.job, peer->process.rank, WF_NO_INVITER};
    way->asked_at = now;
    way->search = wf_call_search(&(struct wf_paths){1, {wf_address_unmapped(&way->address)}},
                                 peer->card.contact.beacon_port, query, beacon_answered, peer);
}
