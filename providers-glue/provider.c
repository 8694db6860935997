#include "providers-glue/provider.h"

#include "providers-glue/ring/ring.h"
#include "providers-glue/verbs.h"

const char *const wf_provider_names[] = {"auto", "ring", "shm", "tcp", "verbs", NULL};

/* With its headers this fills one of the kernel's largest segments, and leaves no runt. */
enum { TCP_SEGMENT = 64 * WF_KIB - 256 };

/* Longer bulk keeps the socket locked, and falls out of the cache before it is read. */
#define TCP_LIMITS                                                                                                     \
    .has_contact = true, .bursts = true, .calls_collide = true, .posted_packets = 16, .send_bytes = 64 * WF_KIB + 256, \
    .piece_bytes = TCP_SEGMENT, .push_bytes = 64 * WF_KIB, .lead_bytes = 3 * TCP_SEGMENT,                              \
    .bulk_bytes = 4 * TCP_SEGMENT, .bulk_pieces = 16

/* A provider's rows go from newest to oldest. */
static const struct wf_provider rows[] = {
    {.id = WF_PROVIDER_RING,
     .fabric_name = "ring",
     .sleep = WF_SLEEP_TRYWAIT,
     .one_host = true,
     .send_bytes = WF_RING_BODY_BYTES,
     .piece_bytes = WF_RING_BODY_BYTES,
     .push_bytes = 64 * WF_KIB,
     .lead_bytes = 128 * WF_KIB},
    /* Past 4,096 bytes it changes protocol, and then completes out of order. */
    {.id = WF_PROVIDER_SHM,
     .fabric_name = "shm",
     .sleep = WF_SLEEP_NAPS,
     .one_host = true,
     .one_job = true,
     .posted_packets = 16,
     .send_bytes = 4096,
     .piece_bytes = 4096,
     .push_bytes = 16 * WF_KIB,
     .bulk_bytes = 16 * WF_MIB,
     .bulk_pieces = 1},
    {.id = WF_PROVIDER_TCP, .since = FI_VERSION(1, 19), .fabric_name = "tcp", .sleep = WF_SLEEP_TRYWAIT, TCP_LIMITS},
    {.id = WF_PROVIDER_TCP, .since = FI_VERSION(1, 18), .fabric_name = "tcp", .sleep = WF_SLEEP_EPOLL, TCP_LIMITS},
    /* Here "tcp" is the older provider, which needs ofi_rxm on top and is slower. */
    {.id = WF_PROVIDER_TCP, .fabric_name = "net", .leaks_accepts = true, .sleep = WF_SLEEP_EPOLL, TCP_LIMITS},
    /* Each read of its queue takes in up to 32 messages, and locks a further buffer for each that finds no receive. A
     * long message has no first part, which would be copied. Soft-RoCE takes no more than 8 MiB at once. */
    {.id = WF_PROVIDER_VERBS,
     .fabric_name = "verbs;ofi_rxm",
     .sleep = WF_SLEEP_TRYWAIT,
     .registers = true,
     .injects_unsafely = true,
     .posted_packets = WF_MOST_POSTED_PACKETS,
     .send_bytes = WF_RXM_EAGER_BYTES,
     .piece_bytes = WF_RXM_EAGER_BYTES,
     .push_bytes = 64 * WF_KIB,
     .bulk_bytes = 8 * WF_MIB,
     .bulk_pieces = 1},
};

const struct wf_provider *wf_provider_find(enum wf_provider_id id, uint32_t fabric_version)
{
    for (size_t i = 0; i < WF_LENGTH(rows); i++)
        if (rows[i].id == id && rows[i].since <= fabric_version) return &rows[i];
    return NULL;
}

bool wf_provider_has_contact(enum wf_provider_id id)
{
    const struct wf_provider *provider = wf_provider_find(id, 0);
    return provider && provider->has_contact;
}

struct wf_provider_plan wf_provider_plan(enum wf_provider_id choice)
{
    if (choice == WF_PROVIDER_AUTO)
        return (struct wf_provider_plan){
            .local = WF_PROVIDER_RING, .stock = WF_PROVIDER_TCP, .rdma = WF_PROVIDER_VERBS, .stock_on_demand = true};
    if (choice == WF_PROVIDER_RING) return (struct wf_provider_plan){.local = WF_PROVIDER_RING};
    if (choice == WF_PROVIDER_SHM) return (struct wf_provider_plan){.local = WF_PROVIDER_RING, .stock = choice};
    /* Its tcp endpoint then carries nothing, but lets others watch the process. */
    if (choice == WF_PROVIDER_VERBS)
        return (struct wf_provider_plan){.stock = WF_PROVIDER_TCP, .rdma = choice, .rdma_required = true};
    return (struct wf_provider_plan){.stock = choice};
}
