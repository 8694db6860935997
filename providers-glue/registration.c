#include "providers-glue/registration.h"

#include <errno.h>
#include <pthread.h>
#include <search.h>
#include <stdlib.h>

#include "providers-glue/fabric.h"
#include "providers-glue/list.h"
#include "providers-glue/verbs.h"

/* An extent is registered in steps of this size, since registering makes all its pages resident. */
enum { STEP = 2 * WF_MIB };

struct range {
    uintptr_t start, end;
};

struct extent {
    struct range range;
    struct wf_list kept;
};

struct wf_registration {
    struct range range;
    struct fid_domain *domain;
    struct fid_mr *region; /* NULL once its domain has closed. */
    unsigned users;
    struct wf_list of_extent; /* While it is kept for the next use. */
    struct wf_list of_all;    /* The least recently used come first. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *extents; /* A tree for tsearch(3). */
static struct wf_list all = WF_LIST_EMPTY(all);
static size_t registered_bytes, most_bytes = SIZE_MAX;

/* ---- Ranges ---- */

static struct range range_of(const void *start, size_t bytes)
{
    return (struct range){(uintptr_t)start, (uintptr_t)start + bytes};
}

static size_t size_of(struct range range)
{
    return range.end - range.start;
}

static bool contains(struct range outer, struct range inner)
{
    return outer.start <= inner.start && inner.end <= outer.end;
}

/* Ranges that overlap are equal. */
static int compare(const void *first, const void *second)
{
    const struct range *a = first, *b = second;
    return (a->start >= b->end) - (a->end <= b->start);
}

static struct extent *extent_at(uintptr_t address)
{
    struct extent **found = tfind(&(struct range){address, address + 1}, &extents, compare);
    return found ? *found : NULL;
}

/* ---- Ending registrations ---- */

static void deregister(struct wf_registration *registration)
{
    wf_list_remove(&registration->of_all);
    if (!registration->region) return;
    fi_close(&registration->region->fid);
    registration->region = NULL;
    registered_bytes -= size_of(registration->range);
}

/* Transfers that are using it carry on: their own pages have not changed. */
static void stop_keeping(struct wf_registration *registration)
{
    wf_list_remove(&registration->of_extent);
    if (registration->users) return;
    deregister(registration);
    free(registration);
}

static void forget(struct extent *extent, struct range range)
{
    WF_LIST_EACH (node, &extent->kept) {
        struct wf_registration *registration = WF_CONTAINER(node, struct wf_registration, of_extent);
        if (compare(&registration->range, &range) == 0) stop_keeping(registration);
    }
}

/* Ends idle registrations until `bytes` more would fit under `most`. Returns whether they do. */
static bool make_room(size_t bytes, size_t most)
{
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see that a registration leaves the list when it is freed.
    WF_LIST_EACH (node, &all) {
        struct wf_registration *registration = WF_CONTAINER(node, struct wf_registration, of_all);
        if (registered_bytes + bytes <= most) break;
        if (!registration->users) stop_keeping(registration);
    }
    return registered_bytes + bytes <= most;
}

void wf_registration_release(struct wf_registration *registration)
{
    if (!registration) return;
    pthread_mutex_lock(&lock);
    registration->users--;
    if (wf_list_is_empty(&registration->of_extent)) stop_keeping(registration);
    pthread_mutex_unlock(&lock);
}

void wf_registrations_close(const struct fid_domain *domain)
{
    pthread_mutex_lock(&lock);
    WF_LIST_EACH (node, &all) {
        struct wf_registration *registration = WF_CONTAINER(node, struct wf_registration, of_all);
        if (registration->domain != domain) continue;
        deregister(registration);
        stop_keeping(registration);
    }
    pthread_mutex_unlock(&lock);
}

/* ---- Making them ---- */

/* NULL, with libfabric's error in errno, on failure. */
static struct wf_registration *create(struct fid_domain *domain, struct range range, uint64_t access, size_t most)
{
    struct wf_registration *registration = make_room(size_of(range), most) ? malloc(sizeof *registration) : NULL;
    int error = -ENOMEM;
    if (registration) {
        *registration = (struct wf_registration){.range = range, .domain = domain};
        error = fi_mr_reg(domain, (void *)range.start, size_of(range), access, 0, 0, 0, &registration->region, NULL);
    }
    if (error) {
        free(registration);
        errno = -error;
        return NULL;
    }
    wf_list_init(&registration->of_extent);
    wf_list_init(&registration->of_all);
    registered_bytes += size_of(range);
    return registration;
}

static struct wf_registration *find_or_keep(struct fid_domain *domain, struct range range, size_t most)
{
    struct wf_registration *registration;
    struct extent *extent = extent_at(range.start);
    if (!extent || !contains(extent->range, range)) return NULL;
    WF_LIST_EACH (node, &extent->kept) {
        registration = WF_CONTAINER(node, struct wf_registration, of_extent);
        if (registration->domain == domain && contains(registration->range, range)) return registration;
    }

    struct range wider = {WF_MAX(range.start / STEP * STEP, extent->range.start),
                          WF_MIN(wf_round_up(range.end, STEP), extent->range.end)};
    if (!(registration = create(domain, wider, FI_SEND | FI_RECV, most))) return NULL;
    WF_LIST_EACH (node, &extent->kept) {
        struct wf_registration *narrower = WF_CONTAINER(node, struct wf_registration, of_extent);
        if (contains(wider, narrower->range)) stop_keeping(narrower);
    }
    wf_list_append(&extent->kept, &registration->of_extent);
    return registration;
}

static int acquire(struct fid_domain *domain, struct range range, enum wf_memory_use use,
                   struct wf_registration **acquired)
{
    size_t most = use == WF_FOR_PACKETS ? SIZE_MAX : use == WF_FOR_SENDING ? most_bytes : most_bytes / 2;
    /* What is only sent may be read-only. */
    uint64_t access = use == WF_FOR_PACKETS ? FI_SEND | FI_RECV : use == WF_FOR_SENDING ? FI_SEND : FI_RECV;
    struct wf_registration *registration = find_or_keep(domain, range, most);
    if (!registration) registration = create(domain, range, access, most);
    if (!registration && errno == ENOMEM) { /* The device and the kernel have limits of their own. */
        make_room(0, 0);
        registration = create(domain, range, access, most);
    }
    if (!registration) return errno;
    registration->users++;
    wf_list_remove(&registration->of_all);
    wf_list_append(&all, &registration->of_all);
    *acquired = registration;
    return 0;
}

wf_status wf_register(struct fid_domain *domain, const void *memory, size_t bytes, enum wf_memory_use use,
                      struct wf_registration **registration)
{
    pthread_mutex_lock(&lock);
    int error = acquire(domain, range_of(memory, bytes), use, registration);
    pthread_mutex_unlock(&lock);
    if (error == ENOMEM) return wf_verbs_cannot_lock();
    if (!error) return WF_OK;
    return wf_fail(WF_ERR_BUFFER, "the RDMA device cannot use the %zu bytes at %p: %s", bytes, memory,
                   wf_fabric_error_text(error));
}

void *wf_registration_descriptor(const struct wf_registration *registration)
{
    return registration ? fi_mr_desc(registration->region) : NULL;
}

void wf_registrations_limit(size_t budget)
{
    pthread_mutex_lock(&lock);
    most_bytes = budget;
    pthread_mutex_unlock(&lock);
}

/* ---- Extents ---- */

bool wf_extent_add(const void *start, size_t bytes)
{
    struct extent *extent = malloc(sizeof *extent);
    if (!extent) return false;
    extent->range = range_of(start, bytes);
    wf_list_init(&extent->kept);
    pthread_mutex_lock(&lock);
    bool added = tsearch(extent, &extents, compare) != NULL;
    pthread_mutex_unlock(&lock);
    if (!added) free(extent);
    return added;
}

void wf_extent_purged(const void *start, size_t bytes)
{
    struct range range = range_of(start, bytes);
    pthread_mutex_lock(&lock);
    for (struct extent *extent; range.start < range.end && (extent = extent_at(range.start));
         range.start = extent->range.end)
        forget(extent, range);
    pthread_mutex_unlock(&lock);
}

void wf_extent_remove(const void *start)
{
    pthread_mutex_lock(&lock);
    struct extent *extent = extent_at((uintptr_t)start);
    if (extent) {
        forget(extent, extent->range);
        tdelete(extent, &extents, compare);
    }
    pthread_mutex_unlock(&lock);
    free(extent);
}
