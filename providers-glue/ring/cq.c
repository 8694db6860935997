/* The completion queue. Each format of entry is a prefix of the error entry, which is what it stores. */
#include <stdlib.h>
#include <string.h>

#include "providers-glue/ring/objects.h"

static struct wf_ring_cq *cq_of(struct fid *fid)
{
    return WF_CONTAINER(fid, struct wf_ring_cq, fid.fid);
}

struct fi_cq_err_entry *wf_ring_cq_append(struct wf_ring_cq *cq)
{
    return &cq->entries[(cq->first + cq->count++) % WF_RING_QUEUE_SIZE];
}

static void take(struct wf_ring_cq *cq, void *entry, size_t size)
{
    memcpy(entry, &cq->entries[cq->first], size);
    cq->first = (cq->first + 1) % WF_RING_QUEUE_SIZE;
    cq->count--;
}

static ssize_t read_entries(struct fid_cq *fid, void *entries, size_t count)
{
    struct wf_ring_cq *cq = cq_of(&fid->fid);
    if (cq->endpoint) wf_ring_endpoint_progress(cq->endpoint);
    size_t done = 0;
    for (; done < count && cq->count && !cq->entries[cq->first].err; done++)
        take(cq, (char *)entries + done * cq->entry_size, cq->entry_size);
    if (done) return (ssize_t)done;
    return cq->count && cq->entries[cq->first].err ? -FI_EAVAIL : -FI_EAGAIN;
}

static ssize_t read_error(struct fid_cq *fid, struct fi_cq_err_entry *entry, uint64_t flags WF_UNUSED)
{
    struct wf_ring_cq *cq = cq_of(&fid->fid);
    if (!cq->count || !cq->entries[cq->first].err) return -FI_EAGAIN;
    take(cq, entry, offsetof(struct fi_cq_err_entry, err_data));
    entry->err_data_size = 0;
    return 1;
}

static const char *describe_error(struct fid_cq *fid WF_UNUSED, int error, const void *data WF_UNUSED, char *text,
                                  size_t size)
{
    return text ? strerror_r(error, text, size) : strerror(error);
}

static int control(struct fid *fid, int command, void *argument)
{
    struct wf_ring_cq *cq = cq_of(fid);
    if (command != FI_GETWAIT) return -FI_ENOSYS;
    if (!cq->endpoint) return -FI_EOPBADSTATE;
    *(int *)argument = cq->endpoint->station.bell_fd;
    return 0;
}

static int close_cq(struct fid *fid)
{
    return cq_of(fid)->endpoint ? -FI_EBUSY : wf_ring_free_object(fid);
}

static struct fi_ops fid_ops = WF_RING_FID_OPS(close_cq, control);

static struct fi_ops_cq cq_ops = {
    .size = sizeof cq_ops,
    .read = read_entries,
    .readerr = read_error,
    .strerror = describe_error,
    WF_RING_NOT_OFFERED(fi_ops_cq, readfrom),
    WF_RING_NOT_OFFERED(fi_ops_cq, sread),
    WF_RING_NOT_OFFERED(fi_ops_cq, sreadfrom),
    WF_RING_NOT_OFFERED(fi_ops_cq, signal),
};

int wf_ring_cq_open(struct fid_domain *domain WF_UNUSED, struct fi_cq_attr *attr, struct fid_cq **cq, void *context)
{
    static const size_t entry_sizes[] = {
        [FI_CQ_FORMAT_UNSPEC] = sizeof(struct fi_cq_entry),
        [FI_CQ_FORMAT_CONTEXT] = sizeof(struct fi_cq_entry),
        [FI_CQ_FORMAT_MSG] = sizeof(struct fi_cq_msg_entry),
        [FI_CQ_FORMAT_DATA] = sizeof(struct fi_cq_data_entry),
        [FI_CQ_FORMAT_TAGGED] = sizeof(struct fi_cq_tagged_entry),
    };
    if ((size_t)attr->format >= WF_LENGTH(entry_sizes)) return -FI_EINVAL;
    if (attr->wait_obj != FI_WAIT_NONE && attr->wait_obj != FI_WAIT_FD) return -FI_ENOSYS;
    struct wf_ring_cq *fresh = calloc(1, sizeof *fresh);
    if (!fresh) return -FI_ENOMEM;
    fresh->fid = (struct fid_cq){.fid = {FI_CLASS_CQ, context, &fid_ops}, .ops = &cq_ops};
    fresh->entry_size = entry_sizes[attr->format];
    *cq = &fresh->fid;
    return 0;
}
