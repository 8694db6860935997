/* Registering memory with an RDMA device. Thread-safe.
 *
 * A registration names pages, not addresses, and goes stale when the pages behind an address change. Weft learns of
 * that only for its own allocator's memory, so only there is a registration kept for the next use. Any other lasts for
 * one transfer. */
#pragma once

#include <rdma/fi_domain.h>

#include "providers-glue/status.h"

struct wf_registration;

enum wf_memory_use {
    WF_FOR_PACKETS, /* Nothing moves without these, so only the kernel refuses them. */
    WF_FOR_SENDING,
    WF_FOR_RECEIVING, /* These leave half the budget to sends, or two processes could wait for each other. */
};

/* How many bytes may be registered at once. There is no limit at first. */
void wf_registrations_limit(size_t budget);

/* Fails with WF_ERR_NO_MEMORY if no more can be locked now, and with WF_ERR_BUFFER if this memory never can. */
wf_status wf_register(struct fid_domain *domain, const void *memory, size_t bytes, enum wf_memory_use use,
                      struct wf_registration **registration);

/* Both take NULL. */
void *wf_registration_descriptor(const struct wf_registration *registration);
void wf_registration_release(struct wf_registration *registration);

/* Before the domain closes. Those that are in use must still be released. */
void wf_registrations_close(const struct fid_domain *domain);

/* ---- For the allocator ---- */

/* It has obtained this memory, and will tell what becomes of it. False when memory runs out. */
bool wf_extent_add(const void *start, size_t bytes);

/* The pages of this range have gone back to the system. */
void wf_extent_purged(const void *start, size_t bytes);

/* The extent that starts here is about to be freed. */
void wf_extent_remove(const void *start);
