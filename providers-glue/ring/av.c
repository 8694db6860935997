/* The address vector: a table whose free entries are used again. */
#include <stdlib.h>
#include <string.h>

#include "providers-glue/ring/objects.h"

static struct wf_ring_av *av_of(struct fid *fid)
{
    return WF_CONTAINER(fid, struct wf_ring_av, fid.fid);
}

static bool find_free_entry(struct wf_ring_av *av)
{
    while (av->first_free < av->capacity && av->entries[av->first_free].used) av->first_free++;
    if (av->first_free < av->capacity) return true;
    size_t capacity = 2 * av->capacity + 8;
    struct wf_ring_destination *entries = reallocarray(av->entries, capacity, sizeof *entries);
    if (!entries) return false;
    memset(entries + av->capacity, 0, (capacity - av->capacity) * sizeof *entries);
    av->entries = entries;
    av->capacity = capacity;
    return true;
}

static int insert(struct fid_av *fid, const void *addresses, size_t count, fi_addr_t *inserted,
                  uint64_t flags WF_UNUSED, void *context WF_UNUSED)
{
    struct wf_ring_av *av = av_of(&fid->fid);
    size_t done = 0;
    for (; done < count && find_free_entry(av); done++) {
        struct wf_ring_destination *entry = &av->entries[av->first_free];
        *entry = (struct wf_ring_destination){.used = true};
        memcpy(&entry->address, (const char *)addresses + done * WF_RING_ADDRESS_BYTES, WF_RING_ADDRESS_BYTES);
        if (inserted) inserted[done] = av->first_free;
    }
    return (int)done;
}

static int remove_addresses(struct fid_av *fid, fi_addr_t *addresses, size_t count, uint64_t flags WF_UNUSED)
{
    struct wf_ring_av *av = av_of(&fid->fid);
    for (size_t i = 0; i < count; i++) {
        if (addresses[i] >= av->capacity) return -FI_EINVAL;
        struct wf_ring_destination *entry = &av->entries[addresses[i]];
        if (entry->writer && av->endpoint) wf_ring_disconnect(&av->endpoint->station, entry->writer);
        *entry = (struct wf_ring_destination){0};
        av->first_free = WF_MIN(av->first_free, addresses[i]);
    }
    return 0;
}

static int close_av(struct fid *fid)
{
    struct wf_ring_av *av = av_of(fid);
    if (av->endpoint) return -FI_EBUSY;
    free(av->entries);
    return wf_ring_free_object(fid);
}

static struct fi_ops fid_ops = WF_RING_FID_OPS(close_av, wf_ring_no_control);

static struct fi_ops_av av_ops = {
    .size = sizeof av_ops,
    .insert = insert,
    .remove = remove_addresses,
    WF_RING_NOT_OFFERED(fi_ops_av, insertsvc),
    WF_RING_NOT_OFFERED(fi_ops_av, insertsym),
    WF_RING_NOT_OFFERED(fi_ops_av, lookup),
};

int wf_ring_av_open(struct fid_domain *domain WF_UNUSED, struct fi_av_attr *attr, struct fid_av **av, void *context)
{
    if (attr->name) return -FI_ENOSYS;
    struct wf_ring_av *fresh = calloc(1, sizeof *fresh);
    if (!fresh) return -FI_ENOMEM;
    fresh->fid = (struct fid_av){.fid = {FI_CLASS_AV, context, &fid_ops}, .ops = &av_ops};
    *av = &fresh->fid;
    return 0;
}
