/* `ring` as a plug-in, for any libfabric program: FI_PROVIDER_PATH=PREFIX/lib/libfabric fi_info -p ring */
#include <rdma/fi_errno.h>
#include <rdma/providers/fi_prov.h>
#include <string.h>

#include "providers-glue/ring/objects.h"

#define NAME "ring"
#define CAPABILITIES (FI_MSG | FI_SEND | FI_RECV | FI_LOCAL_COMM)

static bool names_us(const char *name)
{
    return !name || strcmp(name, NAME) == 0;
}

static bool satisfies(const struct fi_info *hints)
{
    const struct fi_ep_attr *ep = hints->ep_attr;
    const struct fi_domain_attr *domain = hints->domain_attr;
    if (hints->caps & ~CAPABILITIES || hints->addr_format != FI_FORMAT_UNSPEC) return false;
    if (ep && ((ep->type != FI_EP_UNSPEC && ep->type != FI_EP_RDM) || ep->max_msg_size > WF_RING_BODY_BYTES))
        return false;
    if (hints->fabric_attr && !names_us(hints->fabric_attr->name)) return false;
    return !domain || (names_us(domain->name) && domain->data_progress != FI_PROGRESS_AUTO &&
                       (domain->threading == FI_THREAD_UNSPEC || domain->threading == FI_THREAD_DOMAIN));
}

static int get_info(uint32_t version WF_UNUSED, const char *node, const char *service, uint64_t flags WF_UNUSED,
                    const struct fi_info *hints, struct fi_info **info)
{
    static char name[] = NAME;
    if (node || service || (hints && !satisfies(hints))) return -FI_ENODATA;
    *info = fi_dupinfo(&(struct fi_info){
        .caps = CAPABILITIES,
        .tx_attr = &(struct fi_tx_attr){.caps = FI_MSG | FI_SEND,
                                        .msg_order = FI_ORDER_SAS,
                                        .inject_size = WF_RING_BODY_BYTES,
                                        .size = WF_RING_QUEUE_SIZE,
                                        .iov_limit = 1},
        .rx_attr =
            &(struct fi_rx_attr){
                .caps = FI_MSG | FI_RECV, .msg_order = FI_ORDER_SAS, .size = WF_RING_QUEUE_SIZE, .iov_limit = 1},
        .ep_attr = &(
            struct fi_ep_attr){.type = FI_EP_RDM, .max_msg_size = WF_RING_BODY_BYTES, .tx_ctx_cnt = 1, .rx_ctx_cnt = 1},
        .domain_attr = &(struct fi_domain_attr){.name = name,
                                                .threading = FI_THREAD_DOMAIN,
                                                .control_progress = FI_PROGRESS_MANUAL,
                                                .data_progress = FI_PROGRESS_MANUAL,
                                                .resource_mgmt = FI_RM_ENABLED,
                                                .av_type = FI_AV_TABLE},
        .fabric_attr = &(struct fi_fabric_attr){.name = name},
    });
    return *info ? 0 : -FI_ENOMEM;
}

struct fi_provider *fi_prov_ini(void);

struct fi_provider *fi_prov_ini(void)
{
    static struct fi_provider provider = {
        .version = FI_VERSION(1, 0),
        .fi_version = FI_VERSION(FI_MAJOR_VERSION, FI_MINOR_VERSION),
        .name = NAME,
        .getinfo = get_info,
        .fabric = wf_ring_fabric,
    };
    return &provider;
}
