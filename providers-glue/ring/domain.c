/* The fabric and the domain, which only make the other objects. */
#include <stdlib.h>

#include "providers-glue/ring/objects.h"

int wf_ring_not_offered(void)
{
    return -FI_ENOSYS;
}

int wf_ring_free_object(struct fid *fid)
{
    free(fid);
    return 0;
}

int wf_ring_no_control(struct fid *fid WF_UNUSED, int command WF_UNUSED, void *argument WF_UNUSED)
{
    return -FI_ENOSYS;
}

static struct fi_ops plain_ops = WF_RING_FID_OPS(wf_ring_free_object, wf_ring_no_control);

static void *new_object(size_t size, size_t fclass, void *context)
{
    struct fid *fid = calloc(1, size);
    if (fid) *fid = (struct fid){.fclass = fclass, .context = context, .ops = &plain_ops};
    return fid;
}

static struct fi_ops_domain domain_ops = {
    .size = sizeof domain_ops,
    .av_open = wf_ring_av_open,
    .cq_open = wf_ring_cq_open,
    .endpoint = wf_ring_endpoint_open,
    WF_RING_NOT_OFFERED(fi_ops_domain, scalable_ep),
    WF_RING_NOT_OFFERED(fi_ops_domain, cntr_open),
    WF_RING_NOT_OFFERED(fi_ops_domain, poll_open),
    WF_RING_NOT_OFFERED(fi_ops_domain, stx_ctx),
    WF_RING_NOT_OFFERED(fi_ops_domain, srx_ctx),
};

static struct fi_ops_mr memory_ops = {
    .size = sizeof memory_ops,
    WF_RING_NOT_OFFERED(fi_ops_mr, reg),
    WF_RING_NOT_OFFERED(fi_ops_mr, regv),
    WF_RING_NOT_OFFERED(fi_ops_mr, regattr),
};

static int open_domain(struct fid_fabric *fabric WF_UNUSED, struct fi_info *info WF_UNUSED, struct fid_domain **domain,
                       void *context)
{
    if (!(*domain = new_object(sizeof **domain, FI_CLASS_DOMAIN, context))) return -FI_ENOMEM;
    (*domain)->ops = &domain_ops;
    (*domain)->mr = &memory_ops;
    return 0;
}

/* Endpoints without connections raise no events, but applications expect to have a queue for them. */
static ssize_t read_no_event(struct fid_eq *eq WF_UNUSED, uint32_t *event WF_UNUSED, void *buffer WF_UNUSED,
                             size_t bytes WF_UNUSED, uint64_t flags WF_UNUSED)
{
    return -FI_EAGAIN;
}

static struct fi_ops_eq event_ops = {
    .size = sizeof event_ops,
    .read = read_no_event,
    WF_RING_NOT_OFFERED(fi_ops_eq, readerr),
    WF_RING_NOT_OFFERED(fi_ops_eq, write),
    WF_RING_NOT_OFFERED(fi_ops_eq, sread),
};

static int open_events(struct fid_fabric *fabric WF_UNUSED, struct fi_eq_attr *attr WF_UNUSED, struct fid_eq **eq,
                       void *context)
{
    if (!(*eq = new_object(sizeof **eq, FI_CLASS_EQ, context))) return -FI_ENOMEM;
    (*eq)->ops = &event_ops;
    return 0;
}

static int try_wait(struct fid_fabric *fabric WF_UNUSED, struct fid **fids, int count)
{
    for (int i = 0; i < count; i++) {
        if (fids[i]->fclass != FI_CLASS_CQ) return -FI_EINVAL;
        struct wf_ring_cq *cq = WF_CONTAINER(fids[i], struct wf_ring_cq, fid.fid);
        if (cq->count || (cq->endpoint && !wf_ring_fall_asleep(&cq->endpoint->station))) return -FI_EAGAIN;
    }
    return 0;
}

static struct fi_ops_fabric fabric_ops = {
    .size = sizeof fabric_ops,
    .domain = open_domain,
    .eq_open = open_events,
    .trywait = try_wait,
    WF_RING_NOT_OFFERED(fi_ops_fabric, passive_ep),
    WF_RING_NOT_OFFERED(fi_ops_fabric, wait_open),
};

int wf_ring_fabric(struct fi_fabric_attr *attr WF_UNUSED, struct fid_fabric **fabric, void *context)
{
    if (!(*fabric = new_object(sizeof **fabric, FI_CLASS_FABRIC, context))) return -FI_ENOMEM;
    (*fabric)->ops = &fabric_ops;
    return 0;
}
