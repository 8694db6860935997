/* Handles of the objects that a program makes.
 *
 * A handle is a 32-bit value, sign-extended where the ABI's handles are pointers, so a cast to or from intptr_t
 * converts it. From the top it holds two set bits, which no predefined handle of any ABI has, then the kind, a
 * generation and an index. No address is ever taken from a program, so a stale or wild handle is just an error. */
#pragma once

#include <stdatomic.h>

#include "providers-glue/status.h"

enum wf_mpi_kind {
    WF_MPI_COMM,
    WF_MPI_GROUP,
    WF_MPI_DATATYPE,
    WF_MPI_OP,
    WF_MPI_INFO,
    WF_MPI_ERRHANDLER,
    WF_MPI_SESSION,
    WF_MPI_KEYVAL,
    WF_MPI_TABLES, /* The kinds below are numbered by the engine, and have no table here. */
    WF_MPI_REQUEST = WF_MPI_TABLES,
    WF_MPI_MESSAGE,
    WF_MPI_UNHANDLED, /* No object: see wf_mpi_raise(). */
};

enum {
    WF_MPI_INDEX_BITS = 22,
    WF_MPI_GENERATION_BITS = 4,
    WF_MPI_MAX_HANDLES = 1 << WF_MPI_INDEX_BITS, /* Of each kind. */
    WF_MPI_GENERATIONS = 1 << WF_MPI_GENERATION_BITS,
    WF_MPI_PAGE_SLOTS = 2048,
};

/* Only the low bits of `generation` count. */
static inline intptr_t wf_mpi_handle_encode(enum wf_mpi_kind kind, uint32_t generation, uint32_t index)
{
    uint32_t top = (0x30U | kind) << WF_MPI_GENERATION_BITS | generation % WF_MPI_GENERATIONS;
    return (int32_t)(top << WF_MPI_INDEX_BITS | index);
}

/* Any value yields an index. It is a live handle if encoding that index with its present generation gives it back. */
static inline uint32_t wf_mpi_handle_index(intptr_t handle)
{
    return (uint32_t)handle % WF_MPI_MAX_HANDLES;
}

struct wf_mpi_slot {
    atomic_intptr_t handle;
    void *object; /* NULL while the slot is free. */
    uint32_t generation, next_free;
};

/* Pages never move or go, which lets lookups do without a lock. */
extern struct wf_mpi_slot *_Atomic wf_mpi_pages[WF_MPI_TABLES][WF_MPI_MAX_HANDLES / WF_MPI_PAGE_SLOTS];

/* NULL unless `handle` is a live handle of this kind. Needs no baton. */
static inline void *wf_mpi_handle_find(enum wf_mpi_kind kind, intptr_t handle)
{
    uint32_t index = wf_mpi_handle_index(handle);
    struct wf_mpi_slot *page =
        atomic_load_explicit(&wf_mpi_pages[kind][index / WF_MPI_PAGE_SLOTS], memory_order_acquire);
    if (WF_UNLIKELY(!page)) return NULL;
    struct wf_mpi_slot *slot = &page[index % WF_MPI_PAGE_SLOTS];
    return WF_LIKELY(atomic_load_explicit(&slot->handle, memory_order_acquire) == handle) ? slot->object : NULL;
}

wf_status wf_mpi_handle_new(enum wf_mpi_kind kind, void *object, intptr_t *handle);

/* Allocates a zeroed object along with its handle. NULL, with the cause recorded, for WF_ERR_NO_MEMORY. */
void *wf_mpi_object_new(enum wf_mpi_kind kind, size_t size, intptr_t *handle);

/* `handle` is live. Its object is the caller's to free. */
void wf_mpi_handle_free(enum wf_mpi_kind kind, intptr_t handle);

/* Records why `argument` is no handle of this kind. */
WF_COLD void wf_mpi_describe_bad_handle(enum wf_mpi_kind kind, intptr_t handle, const char *argument);
