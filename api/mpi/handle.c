#include "api/mpi/handle.h"

#include <inttypes.h>
#include <mpi.h>
#include <stdlib.h>

/* A freed slot queues behind this many others, so a handle's value recurs only after 16,000 more have been freed. */
enum { QUARANTINE = 1024 };

struct wf_mpi_slot *_Atomic wf_mpi_pages[WF_MPI_TABLES][WF_MPI_MAX_HANDLES / WF_MPI_PAGE_SLOTS];

static struct table {
    uint32_t used; /* Slots from here on have never been handed out. */
    uint32_t free_count, first_free, last_free;
} tables[WF_MPI_TABLES];

static const struct {
    const char *noun, *null_name;
    intptr_t null;
} kinds[] = {
    [WF_MPI_COMM] = {"communicator", "MPI_COMM_NULL", (intptr_t)MPI_COMM_NULL},
    [WF_MPI_GROUP] = {"group", "MPI_GROUP_NULL", (intptr_t)MPI_GROUP_NULL},
    [WF_MPI_DATATYPE] = {"datatype", "MPI_DATATYPE_NULL", (intptr_t)MPI_DATATYPE_NULL},
    [WF_MPI_OP] = {"operation", "MPI_OP_NULL", (intptr_t)MPI_OP_NULL},
    [WF_MPI_INFO] = {"info object", "MPI_INFO_NULL", (intptr_t)MPI_INFO_NULL},
    [WF_MPI_ERRHANDLER] = {"error handler", "MPI_ERRHANDLER_NULL", (intptr_t)MPI_ERRHANDLER_NULL},
    [WF_MPI_SESSION] = {"session", "MPI_SESSION_NULL", (intptr_t)MPI_SESSION_NULL},
    [WF_MPI_KEYVAL] = {"attribute key", "MPI_KEYVAL_INVALID", MPI_KEYVAL_INVALID},
    [WF_MPI_REQUEST] = {"request", "MPI_REQUEST_NULL", (intptr_t)MPI_REQUEST_NULL},
    [WF_MPI_MESSAGE] = {"message", "MPI_MESSAGE_NULL", (intptr_t)MPI_MESSAGE_NULL},
};

static struct wf_mpi_slot *slot_at(enum wf_mpi_kind kind, uint32_t index)
{
    return &wf_mpi_pages[kind][index / WF_MPI_PAGE_SLOTS][index % WF_MPI_PAGE_SLOTS];
}

static wf_status take_slot(enum wf_mpi_kind kind, uint32_t *index)
{
    struct table *table = &tables[kind];
    bool is_full = table->used == WF_MPI_MAX_HANDLES;
    if (table->free_count > (is_full ? 0 : QUARANTINE)) {
        *index = table->first_free;
        table->first_free = slot_at(kind, *index)->next_free;
        table->free_count--;
        return WF_OK;
    }
    if (is_full)
        return wf_fail(WF_ERR_NO_MEMORY, "%d %ss are in use, which is the limit", WF_MPI_MAX_HANDLES, kinds[kind].noun);
    if (table->used % WF_MPI_PAGE_SLOTS == 0) {
        struct wf_mpi_slot *page = calloc(WF_MPI_PAGE_SLOTS, sizeof *page);
        if (!page) return wf_no_memory();
        wf_mpi_pages[kind][table->used / WF_MPI_PAGE_SLOTS] = page;
    }
    *index = table->used++;
    return WF_OK;
}

wf_status wf_mpi_handle_new(enum wf_mpi_kind kind, void *object, intptr_t *handle)
{
    uint32_t index = 0;
    wf_status status = take_slot(kind, &index);
    if (status) return status;
    struct wf_mpi_slot *slot = slot_at(kind, index);
    slot->object = object;
    *handle = wf_mpi_handle_encode(kind, slot->generation++, index);
    atomic_store_explicit(&slot->handle, *handle, memory_order_release);
    return WF_OK;
}

void *wf_mpi_object_new(enum wf_mpi_kind kind, size_t size, intptr_t *handle)
{
    void *object = calloc(1, size);
    wf_status status = object ? wf_mpi_handle_new(kind, object, handle) : wf_no_memory();
    if (!status) return object;
    free(object);
    return NULL;
}

void wf_mpi_handle_free(enum wf_mpi_kind kind, intptr_t handle)
{
    struct table *table = &tables[kind];
    uint32_t index = wf_mpi_handle_index(handle);
    struct wf_mpi_slot *slot = slot_at(kind, index);
    atomic_store_explicit(&slot->handle, 0, memory_order_relaxed);
    slot->object = NULL;
    if (table->free_count++ == 0)
        table->first_free = index;
    else
        slot_at(kind, table->last_free)->next_free = index;
    table->last_free = index;
}

void wf_mpi_describe_bad_handle(enum wf_mpi_kind kind, intptr_t handle, const char *argument)
{
    bool is_well_formed =
        handle == wf_mpi_handle_encode(kind, (uint32_t)handle >> WF_MPI_INDEX_BITS, wf_mpi_handle_index(handle));
    if (handle == kinds[kind].null)
        wf_set_last_error("%s is %s", argument, kinds[kind].null_name);
    else if (is_well_formed)
        wf_set_last_error("%s names no %s any more: it has been freed", argument, kinds[kind].noun);
    else
        wf_set_last_error("%s is %#" PRIxPTR ", which is no %s", argument, (uintptr_t)handle, kinds[kind].noun);
}
