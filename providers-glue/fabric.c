#include "providers-glue/fabric.h"

#include <poll.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "providers-glue/beacon.h"
#include "providers-glue/libfabric.h"
#include "providers-glue/port_range.h"
#include "providers-glue/registration.h"
#include "providers-glue/ring/ring.h"
#include "providers-glue/tcp_leak.h"
#include "providers-glue/verbs.h"

static const struct wf_libfabric *library;

const char *wf_fabric_error_text(int error)
{
    return library ? library->strerror(error) : strerror(error);
}

static wf_status failed(const struct wf_fabric *fabric, const char *step, int error)
{
    return wf_fail(WF_ERR_SYSTEM, "cannot open the provider %s: %s: %s", wf_provider_names[fabric->provider->id], step,
                   wf_fabric_error_text(-error));
}

static wf_status describe_needs(struct wf_fabric *fabric, const char *wanted, struct fi_info *hints)
{
    hints->caps = FI_MSG | FI_TAGGED;
    hints->mode = FI_CONTEXT | FI_CONTEXT2;
    hints->ep_attr->type = FI_EP_RDM;
    hints->tx_attr->msg_order = hints->rx_attr->msg_order = FI_ORDER_SAS;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    if (!(hints->fabric_attr->prov_name = strdup(fabric->provider->fabric_name))) return wf_no_memory();
    if (fabric->provider->registers)
        hints->domain_attr->mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
    if (fabric->provider->id != WF_PROVIDER_TCP) return WF_OK;

    /* By address, because the provider ignores an interface name that it does not know. */
    wf_status status = wf_contact_choose(wanted, &fabric->contact);
    if (status) return status;
    union wf_socket_address binding = wf_contact_binding(&fabric->contact);
    hints->addr_format = binding.any.sa_family == AF_INET ? FI_SOCKADDR_IN : FI_SOCKADDR_IN6;
    if (!(hints->src_addr = malloc(sizeof binding))) return wf_no_memory();
    hints->src_addrlen = wf_address_size(&binding);
    memcpy(hints->src_addr, &binding, sizeof binding);
    return WF_OK;
}

static wf_status find_stock(struct wf_fabric *fabric, const char *interface, struct fi_info **info)
{
    struct fi_info *hints = library->dupinfo(NULL);
    if (!hints) return wf_no_memory();
    wf_status status = describe_needs(fabric, interface, hints);
    int error = status ? 0 : library->getinfo(WF_FABRIC_API, NULL, NULL, 0, hints, info);
    library->freeinfo(hints);
    if (error != -FI_ENODATA) return error ? failed(fabric, "fi_getinfo", error) : status;
    bool verbs = fabric->provider->id == WF_PROVIDER_VERBS;
    return wf_fail(verbs ? WF_ERR_UNSUPPORTED : WF_ERR_SYSTEM, "libfabric does not offer its provider '%s' here%s",
                   fabric->provider->fabric_name,
                   getenv("FI_PROVIDER")        ? ": FI_PROVIDER may hide it"
                   : fabric->provider->one_host ? ": it needs 16 MiB of /dev/shm for each CPU"
                   : verbs ? ": it needs a port that is up and has an IP address, Debian's package ibverbs-providers, "
                             "and the kernel's module rdma_ucm"
                           : "");
}

/* Keeps, of all that the provider offers, the endpoint on the best device. */
static wf_status choose_device(struct wf_fabric *fabric, const char *wanted)
{
    struct fi_info *offers = fabric->info;
    const struct fi_info *offer;
    wf_status status = wf_rdma_device_choose(offers, wanted, &fabric->device, &offer);
    if (status) return status;
    fabric->info = library->dupinfo(offer);
    library->freeinfo(offers);
    return fabric->info ? wf_verbs_reserve_memory() : wf_no_memory();
}

/* The provider lists its descriptors only once it has waited, and the last of the three is its epoll. */
static int find_epoll(struct wf_fabric *fabric)
{
    struct pollfd descriptors[3];
    for (int attempt = 0; attempt < 100; attempt++) {
        struct fi_cq_msg_entry none;
        struct fi_wait_pollfd list = {.nfds = WF_LENGTH(descriptors), .fd = descriptors};
        (void)fi_cq_sread(fabric->cq, &none, 1, NULL, 2);
        int error = fi_control(&fabric->cq->fid, FI_GETWAIT, &list);
        if (error) return error;
        if (list.nfds < WF_LENGTH(descriptors)) continue;
        fabric->wait_fd = descriptors[list.nfds - 1].fd;
        return 0;
    }
    return -FI_ENODATA;
}

/* Its own name would be PID:UID:0, and it refuses to start if a process that was killed has left a file of that name.
 */
static int name_shm_file(struct fid_ep *ep)
{
    char name[WF_FABRIC_ADDRESS_BYTES];
    int length = snprintf(name, sizeof name, "%d:%u:%08x", getpid(), getuid(), arc4random());
    return fi_setname(&ep->fid, name, (size_t)length + 1);
}

static wf_status enable(const struct wf_fabric *fabric, struct fid_ep *ep, bool *port_taken)
{
    int error;
    if ((error = fi_ep_bind(ep, &fabric->av->fid, 0)) ||
        (error = fi_ep_bind(ep, &fabric->cq->fid, FI_TRANSMIT | FI_RECV)))
        return failed(fabric, "fi_ep_bind", error);
    if (fabric->provider->id == WF_PROVIDER_SHM && (error = name_shm_file(ep)))
        return failed(fabric, "fi_setname", error);
    error = fi_enable(ep);
    *port_taken = error == -FI_EADDRINUSE;
    if (fabric->provider->registers && error == -FI_ENOMEM) return wf_verbs_cannot_lock();
    if (fabric->provider->registers && error == -FI_EINVAL)
        return failed(fabric, "fi_enable (lower FI_UNIVERSE_SIZE if the device's queues are too short)", error);
    return error ? failed(fabric, "fi_enable", error) : WF_OK;
}

struct opening {
    const struct wf_fabric *fabric;
    struct fid_ep **ep;
};

static wf_status open_on_port(uint16_t port, void *argument, bool *taken)
{
    const struct opening *opening = argument;
    const struct wf_fabric *fabric = opening->fabric;
    struct fid_ep *ep;
    if (port) wf_address_set_port(fabric->info->src_addr, port);
    int error = fi_endpoint(fabric->domain, fabric->info, &ep, NULL);
    *taken = error == -FI_EADDRINUSE;
    if (error) return failed(fabric, "fi_endpoint", error);
    wf_status status = enable(fabric, ep, taken);
    if (status)
        fi_close(&ep->fid);
    else
        *opening->ep = ep;
    return status;
}

static wf_status open_endpoint(const struct wf_fabric *fabric, struct fid_ep **opened)
{
    struct opening opening = {fabric, opened};
    return fabric->provider->id == WF_PROVIDER_TCP ? wf_port_range_try(open_on_port, &opening)
                                                   : open_on_port(0, &opening, &(bool){false});
}

static wf_status open_objects(struct wf_fabric *fabric)
{
    static const enum fi_wait_obj waits[] = {
        [WF_SLEEP_TRYWAIT] = FI_WAIT_FD, [WF_SLEEP_EPOLL] = FI_WAIT_POLLFD, [WF_SLEEP_NAPS] = FI_WAIT_NONE};
    enum wf_sleep_style sleep = fabric->provider->sleep;
    struct fi_cq_attr cq = {.format = FI_CQ_FORMAT_MSG, .wait_obj = waits[sleep]};
    struct fi_av_attr av = {.type = FI_AV_TABLE};
    struct fi_info *info = fabric->info;
    size_t size = sizeof fabric->address;

    int error =
        info ? library->fabric(info->fabric_attr, &fabric->fabric, NULL) : wf_ring_fabric(NULL, &fabric->fabric, NULL);
    if (error) return failed(fabric, "fi_fabric", error);
    if ((error = fi_domain(fabric->fabric, info, &fabric->domain, NULL))) return failed(fabric, "fi_domain", error);
    if (fabric->provider->leaks_accepts) wf_tcp_plug_leak(fabric->domain, library->freeinfo);
    if ((error = fi_cq_open(fabric->domain, &cq, &fabric->cq, NULL))) return failed(fabric, "fi_cq_open", error);
    if ((error = fi_av_open(fabric->domain, &av, &fabric->av, NULL))) return failed(fabric, "fi_av_open", error);
    wf_status status = open_endpoint(fabric, &fabric->ep);
    if (status) return status;
    if ((error = fi_getname(&fabric->ep->fid, fabric->address, &size))) return failed(fabric, "fi_getname", error);
    if (fabric->contact.count) fabric->contact.port = wf_address_port((const void *)fabric->address);
    if (sleep == WF_SLEEP_TRYWAIT) error = fi_control(&fabric->cq->fid, FI_GETWAIT, &fabric->wait_fd);
    if (sleep == WF_SLEEP_EPOLL) error = find_epoll(fabric);
    return error ? failed(fabric, "FI_GETWAIT", error) : WF_OK;
}

static wf_status find_offers(enum wf_provider_id id, const char *interface, struct wf_fabric *fabric)
{
    if (id == WF_PROVIDER_VERBS && !wf_rdma_devices_exist())
        return wf_fail(WF_ERR_UNSUPPORTED, "this host has no RDMA device");
    wf_status status = wf_libfabric_load(&library);
    if (status) return status;
    fabric->provider = wf_provider_find(id, library->version());
    return find_stock(fabric, interface, &fabric->info);
}

wf_status wf_fabric_list_devices(void (*visit)(const struct wf_rdma_device *device))
{
    struct wf_fabric fabric = {0};
    wf_status status = find_offers(WF_PROVIDER_VERBS, NULL, &fabric);
    if (!status) status = wf_rdma_devices_each(fabric.info, visit);
    wf_fabric_close(&fabric);
    return status;
}

static wf_status open_stock(enum wf_provider_id id, const char *interface, struct wf_fabric *fabric)
{
    wf_status status = find_offers(id, interface, fabric);
    if (!status && id == WF_PROVIDER_VERBS) status = choose_device(fabric, interface);
    if (status) return status;
    fabric->inject_bytes = fabric->provider->injects_unsafely ? 0 : fabric->info->tx_attr->inject_size;
    fabric->bulk_bytes = WF_MIN(fabric->provider->bulk_bytes, fabric->info->ep_attr->max_msg_size);
    return open_objects(fabric);
}

wf_status wf_fabric_open(enum wf_provider_id id, const char *interface, struct wf_fabric *fabric)
{
    *fabric = (struct wf_fabric){.provider = wf_provider_find(id, 0), .wait_fd = -1};
    wf_status status = id == WF_PROVIDER_RING ? open_objects(fabric) : open_stock(id, interface, fabric);
    /* Beside an RDMA device, it also tells a peer that is stopped from one that the device cannot reach. */
    bool beacon =
        wf_contact_has_several(&fabric->contact) || (fabric->provider->has_contact && wf_rdma_devices_exist());
    if (!status && beacon) status = wf_beacon_open(&fabric->contact, &fabric->beacon);
    if (status) wf_fabric_close(fabric);
    return status;
}

/* The provider takes the address of an endpoint that has closed, and crashes when it is sent to. */
static bool shm_file_exists(const char *address)
{
    char path[sizeof "/dev/shm/" + WF_FABRIC_ADDRESS_BYTES];
    const char *slash = strrchr(address, '/');
    snprintf(path, sizeof path, "/dev/shm/%s", slash ? slash + 1 : address);
    return access(path, F_OK) == 0;
}

int wf_fabric_insert(const struct wf_fabric *fabric, const char *address, fi_addr_t *inserted)
{
    fi_addr_t place;
    union wf_socket_address socket;
    if (fabric->provider->id == WF_PROVIDER_VERBS) {
        socket = wf_rdma_address_socket((const void *)address);
        address = (const char *)&socket;
    }
    if (fabric->provider->id == WF_PROVIDER_SHM && !shm_file_exists(address)) return -FI_ECONNREFUSED;
    if (fi_av_insert(fabric->av, address, 1, &place, 0, NULL) != 1) return -FI_EADDRNOTAVAIL;
    *inserted = place;
    return 0;
}

wf_status wf_fabric_dialler(struct wf_fabric *fabric, struct fid_ep **dialler)
{
    wf_status status =
        fabric->provider->calls_collide && !fabric->dialler ? open_endpoint(fabric, &fabric->dialler) : WF_OK;
    if (!status) *dialler = fabric->dialler ? fabric->dialler : fabric->ep;
    return status;
}

void wf_fabric_close(struct wf_fabric *fabric)
{
    if (fabric->contact.beacon_port) close(fabric->beacon);
    if (fabric->dialler) fi_close(&fabric->dialler->fid);
    if (fabric->ep) fi_close(&fabric->ep->fid);
    if (fabric->av) fi_close(&fabric->av->fid);
    if (fabric->cq) fi_close(&fabric->cq->fid);
    if (fabric->domain) wf_registrations_close(fabric->domain);
    if (fabric->domain) fi_close(&fabric->domain->fid);
    if (fabric->fabric) fi_close(&fabric->fabric->fid);
    if (fabric->info) library->freeinfo(fabric->info);
    *fabric = (struct wf_fabric){.wait_fd = -1};
}

bool wf_fabric_may_sleep(const struct wf_fabric *fabric)
{
    return fabric->provider->sleep != WF_SLEEP_TRYWAIT ||
           fi_trywait(fabric->fabric, &(struct fid *){&fabric->cq->fid}, 1) == 0;
}
