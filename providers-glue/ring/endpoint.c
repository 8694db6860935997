/* The endpoint: the in-place calls, and libfabric's sends and receives on top of them. */
#include <errno.h>
#include <rdma/fi_cm.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/uio.h>

#include "providers-glue/ring/objects.h"

enum { POLLS_BETWEEN_ATTENDS = 1024 };

static struct wf_ring_endpoint *endpoint_of(struct fid *fid)
{
    return WF_CONTAINER(fid, struct wf_ring_endpoint, fid.fid);
}

static struct wf_ring_station *station_of(struct fid_ep *ep)
{
    return &endpoint_of(&ep->fid)->station;
}

/* ---- In place ---- */

static int find_writer(struct fid_ep *ep, fi_addr_t address, void *peer, struct wf_ring_writer **writer)
{
    struct wf_ring_av *av = endpoint_of(&ep->fid)->av;
    if (!av || address >= av->capacity || !av->entries[address].used) return -FI_EINVAL;
    struct wf_ring_destination *entry = &av->entries[address];
    int error = entry->writer ? 0 : wf_ring_connect(station_of(ep), entry->address, &entry->writer);
    if (error) return error;
    entry->writer->end.peer = peer;
    *writer = entry->writer;
    return 0;
}

static int read_remote(struct wf_ring_writer *writer, void *to, uint64_t from, size_t bytes)
{
    struct iovec here = {to, bytes}, there = {(void *)(uintptr_t)from, bytes};
    ssize_t copied = process_vm_readv(writer->pid, &here, 1, &there, 1, 0);
    return copied < 0 ? -errno : (size_t)copied == bytes ? 0 : -EFAULT;
}

static bool consume(struct fid_ep *ep, wf_ring_deliver *deliver)
{
    const struct wf_ring_station *station = station_of(ep);
    bool any = false;
    for (size_t i = 0; i < station->reader_count; i++)
        if (wf_ring_has_message(station->readers[i])) any |= wf_ring_read(station->readers[i], deliver);
    return any;
}

static void warm(struct fid_ep *ep)
{
    wf_ring_pool_warm(&station_of(ep)->pool);
}

static int attention_fd(struct fid_ep *ep)
{
    struct wf_ring_station *station = station_of(ep);
    /* The caller watches it now, so sleepers need not wake for it. */
    epoll_ctl(station->bell_fd, EPOLL_CTL_DEL, station->attention_fd, NULL);
    return station->attention_fd;
}

static void attend(struct fid_ep *ep, wf_ring_deliver *deliver, wf_ring_gone *gone)
{
    wf_ring_attend(station_of(ep), deliver, gone);
}

static void forget(struct fid_ep *ep, void *sender)
{
    wf_ring_forget(station_of(ep), sender);
}

static void awake(struct fid_ep *ep)
{
    wf_ring_awake(station_of(ep));
}

static struct wf_ring_ops in_place_ops = {
    .writer = find_writer,
    .reserve = wf_ring_reserve,
    .commit = wf_ring_commit,
    .reserve_up_to = wf_ring_reserve_up_to,
    .settled = wf_ring_settled,
    .read_remote = read_remote,
    .consume = consume,
    .warm = warm,
    .attention_fd = attention_fd,
    .attend = attend,
    .forget = forget,
    .awake = awake,
};

/* ---- Sends and receives ---- */

static ssize_t inject(struct fid_ep *ep, const void *buffer, size_t bytes, fi_addr_t destination)
{
    struct wf_ring_writer *writer;
    if (bytes > WF_RING_BODY_BYTES) return -FI_EMSGSIZE;
    int error = find_writer(ep, destination, NULL, &writer);
    if (error) return error;
    struct wf_ring_space space = wf_ring_reserve(writer, bytes);
    if (!space.head) return -FI_EAGAIN;
    if (bytes) memcpy(space.body, buffer, bytes);
    wf_ring_commit(writer);
    return 0;
}

static ssize_t send_buffer(struct fid_ep *ep, const void *buffer, size_t bytes, void *descriptor WF_UNUSED,
                           fi_addr_t destination, void *context)
{
    struct wf_ring_cq *cq = endpoint_of(&ep->fid)->send_cq;
    if (!cq) return -FI_ENOCQ;
    ssize_t error = cq->count == WF_RING_QUEUE_SIZE ? -FI_EAGAIN : inject(ep, buffer, bytes, destination);
    if (!error) *wf_ring_cq_append(cq) = (struct fi_cq_err_entry){.op_context = context, .flags = FI_MSG | FI_SEND};
    return error;
}

static ssize_t receive_buffer(struct fid_ep *ep, void *buffer, size_t bytes, void *descriptor WF_UNUSED,
                              fi_addr_t source WF_UNUSED, void *context)
{
    struct wf_ring_endpoint *endpoint = endpoint_of(&ep->fid);
    if (!endpoint->receive_cq) return -FI_ENOCQ;
    if (endpoint->posted_count == WF_RING_QUEUE_SIZE) return -FI_EAGAIN;
    size_t place = (endpoint->first_posted + endpoint->posted_count++) % WF_RING_QUEUE_SIZE;
    endpoint->posted[place].buffer = buffer;
    endpoint->posted[place].bytes = bytes;
    endpoint->posted[place].context = context;
    return 0;
}

static struct iovec only_buffer(const struct fi_msg *message)
{
    return message->iov_count ? message->msg_iov[0] : (struct iovec){0};
}

static ssize_t send_message(struct fid_ep *ep, const struct fi_msg *message, uint64_t flags)
{
    struct iovec data = only_buffer(message);
    if (message->iov_count > 1 || flags & (FI_REMOTE_CQ_DATA | FI_DELIVERY_COMPLETE)) return -FI_EINVAL;
    return send_buffer(ep, data.iov_base, data.iov_len, NULL, message->addr, message->context);
}

static ssize_t receive_message(struct fid_ep *ep, const struct fi_msg *message, uint64_t flags)
{
    struct iovec data = only_buffer(message);
    if (message->iov_count > 1 || flags & FI_MULTI_RECV) return -FI_EINVAL;
    return receive_buffer(ep, data.iov_base, data.iov_len, NULL, message->addr, message->context);
}

static _Thread_local struct wf_ring_endpoint *receiving;

/* With no receive posted a message stays in its ring, which holds the sender back. */
static enum wf_ring_verdict copy_out(void **sender WF_UNUSED, const void *head WF_UNUSED, const void *body,
                                     size_t bytes)
{
    struct wf_ring_endpoint *endpoint = receiving;
    if (!endpoint->posted_count || endpoint->receive_cq->count == WF_RING_QUEUE_SIZE) return WF_RING_LATER;
    size_t place = endpoint->first_posted, fits = WF_MIN(bytes, endpoint->posted[place].bytes);
    endpoint->first_posted = (place + 1) % WF_RING_QUEUE_SIZE;
    endpoint->posted_count--;
    if (fits) memcpy(endpoint->posted[place].buffer, body, fits);
    *wf_ring_cq_append(endpoint->receive_cq) = (struct fi_cq_err_entry){
        .op_context = endpoint->posted[place].context,
        .flags = FI_MSG | FI_RECV,
        .len = fits,
        .olen = bytes - fits,
        .err = fits < bytes ? FI_ETRUNC : 0,
        .prov_errno = fits < bytes ? EMSGSIZE : 0,
    };
    return WF_RING_NEXT;
}

void wf_ring_endpoint_progress(struct wf_ring_endpoint *endpoint)
{
    bool slept = endpoint->station.asleep;
    receiving = endpoint;
    if (slept) wf_ring_awake(&endpoint->station);
    /* No peer is set on this path, so there is none to report as gone. */
    if (endpoint->polls++ % POLLS_BETWEEN_ATTENDS == 0 || slept) wf_ring_attend(&endpoint->station, copy_out, NULL);
    consume(&endpoint->fid, copy_out);
}

/* ---- The object ---- */

static int get_name(struct fid *fid, void *address, size_t *size)
{
    size_t room = *size;
    *size = WF_RING_ADDRESS_BYTES;
    if (room < WF_RING_ADDRESS_BYTES) return -FI_ETOOSMALL;
    memcpy(address, &endpoint_of(fid)->station.address, WF_RING_ADDRESS_BYTES);
    return 0;
}

static int bind_object(struct fid *fid, struct fid *other, uint64_t flags)
{
    struct wf_ring_endpoint *endpoint = endpoint_of(fid);
    if (other->fclass == FI_CLASS_AV) {
        struct wf_ring_av *av = WF_CONTAINER(other, struct wf_ring_av, fid.fid);
        if (av->endpoint || endpoint->av) return -FI_EINVAL;
        av->endpoint = endpoint;
        endpoint->av = av;
        return 0;
    }
    if (other->fclass != FI_CLASS_CQ) return other->fclass == FI_CLASS_EQ ? 0 : -FI_ENOSYS;
    struct wf_ring_cq *cq = WF_CONTAINER(other, struct wf_ring_cq, fid.fid);
    if ((cq->endpoint && cq->endpoint != endpoint) || flags & FI_SELECTIVE_COMPLETION) return -FI_EINVAL;
    cq->endpoint = endpoint;
    if (flags & FI_TRANSMIT) endpoint->send_cq = cq;
    if (flags & FI_RECV) endpoint->receive_cq = cq;
    return 0;
}

static int control(struct fid *fid, int command, void *argument WF_UNUSED)
{
    if (command != FI_ENABLE) return -FI_ENOSYS;
    return endpoint_of(fid)->av ? 0 : -FI_ENOAV;
}

static int open_ops(struct fid *fid WF_UNUSED, const char *name, uint64_t flags WF_UNUSED, void **ops,
                    void *context WF_UNUSED)
{
    if (strcmp(name, WF_RING_OPS) != 0) return -FI_ENOSYS;
    *ops = &in_place_ops;
    return 0;
}

static int close_endpoint(struct fid *fid)
{
    struct wf_ring_endpoint *endpoint = endpoint_of(fid);
    wf_ring_station_close(&endpoint->station);
    if (endpoint->send_cq) endpoint->send_cq->endpoint = NULL;
    if (endpoint->receive_cq) endpoint->receive_cq->endpoint = NULL;
    if (endpoint->av) {
        for (size_t i = 0; i < endpoint->av->capacity; i++) endpoint->av->entries[i].writer = NULL;
        endpoint->av->endpoint = NULL;
    }
    return wf_ring_free_object(fid);
}

static struct fi_ops fid_ops = {
    .size = sizeof fid_ops, .close = close_endpoint, .bind = bind_object, .control = control, .ops_open = open_ops};

static struct fi_ops_ep endpoint_ops = {
    .size = sizeof endpoint_ops,
    WF_RING_NOT_OFFERED(fi_ops_ep, cancel),
    WF_RING_NOT_OFFERED(fi_ops_ep, getopt),
    WF_RING_NOT_OFFERED(fi_ops_ep, setopt),
};

static struct fi_ops_cm name_ops = {
    .size = sizeof name_ops, .getname = get_name, WF_RING_NOT_OFFERED(fi_ops_cm, setname)};

static struct fi_ops_msg message_ops = {
    .size = sizeof message_ops,
    .recv = receive_buffer,
    .recvmsg = receive_message,
    .send = send_buffer,
    .sendmsg = send_message,
    .inject = inject,
    WF_RING_NOT_OFFERED(fi_ops_msg, recvv),
    WF_RING_NOT_OFFERED(fi_ops_msg, sendv),
    WF_RING_NOT_OFFERED(fi_ops_msg, senddata),
    WF_RING_NOT_OFFERED(fi_ops_msg, injectdata),
};

int wf_ring_endpoint_open(struct fid_domain *domain WF_UNUSED, struct fi_info *info WF_UNUSED, struct fid_ep **ep,
                          void *context)
{
    struct wf_ring_endpoint *endpoint = calloc(1, sizeof *endpoint);
    if (!endpoint) return -FI_ENOMEM;
    struct wf_ring_station *station = &endpoint->station;
    endpoint->fid = (struct fid_ep){
        .fid = {FI_CLASS_EP, context, &fid_ops}, .ops = &endpoint_ops, .cm = &name_ops, .msg = &message_ops};
    int error = wf_ring_station_open(station);
    if (error)
        close_endpoint(&endpoint->fid.fid);
    else
        *ep = &endpoint->fid;
    return error;
}
