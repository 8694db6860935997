/* Datatypes behind their handles, and the check of a buffer, count and datatype. Lookups and checks need no baton. */
#pragma once

#include "api/mpi/attribute.h"
#include "api/mpi/check.h"
#include "engine/buffer.h"

/* Decoding gives out further handles, so several of these may share one type. */
struct wf_mpi_datatype {
    MPI_Datatype handle;
    struct wf_datatype *type;
    struct wf_mpi_attributes attributes;
    char *name; /* From malloc, or NULL. */
};

/* The slot of a predefined datatype. The table is filled at compile time, so an ABI in which two
 * handles shared a slot would draw a warning. */
#define WF_MPI_SLOT(handle) (((uintptr_t)(handle) ^ (uintptr_t)(handle) >> 24) & 0xff)

extern struct wf_mpi_datatype wf_mpi_named_datatypes[256];

static inline struct wf_mpi_datatype *wf_mpi_datatype_or_null(MPI_Datatype handle)
{
    struct wf_mpi_datatype *named = &wf_mpi_named_datatypes[WF_MPI_SLOT(handle)];
    if (WF_LIKELY(named->handle == handle && named->type)) return named;
    return wf_mpi_handle_find(WF_MPI_DATATYPE, (intptr_t)handle);
}

static inline wf_status wf_mpi_find_datatype_object(MPI_Datatype handle, const char *argument,
                                                    struct wf_mpi_datatype **object)
{
    *object = wf_mpi_datatype_or_null(handle);
    return WF_LIKELY(*object) ? WF_OK : wf_mpi_bad_handle(MPI_ERR_TYPE, WF_MPI_DATATYPE, handle, argument);
}

static inline wf_status wf_mpi_find_datatype(MPI_Datatype handle, const char *argument, struct wf_datatype **type)
{
    struct wf_mpi_datatype *object;
    wf_status status = wf_mpi_find_datatype_object(handle, argument, &object);
    *type = status ? NULL : object->type;
    return status;
}

/* For a datatype that is to move data. */
static inline wf_status wf_mpi_find_committed(MPI_Datatype handle, const char *argument, struct wf_datatype **type)
{
    wf_status status = wf_mpi_find_datatype(handle, argument, type);
    if (WF_LIKELY(status || (*type)->committed)) return status;
    return wf_fail(WF_ERR_TYPE, "%s has not been committed", argument);
}

/* Refuses a count that is negative, or whose elements would overflow a size or an address. */
wf_status wf_mpi_check_elements(MPI_Count count, const struct wf_datatype *type, const char *argument);

/* Refuses MPI_IN_PLACE, and NULL unless it is MPI_BOTTOM under absolute addresses or there is no data. */
wf_status wf_mpi_check_address(const void *buf, MPI_Count count, const struct wf_datatype *type, const char *argument);

/* What the standard calls a buffer's three arguments. */
struct wf_mpi_buffer_names {
    const char *buf, *count, *datatype;
};

/* WF_MPI_NAMES(sendbuf, sendcount, sendtype) */
#define WF_MPI_NAMES(buf, count, datatype)                                                                             \
    ({                                                                                                                 \
        static const struct wf_mpi_buffer_names names_ = {#buf, #count, #datatype};                                    \
        &names_;                                                                                                       \
    })

wf_status wf_mpi_check_any_buffer(const void *buf, MPI_Count count, MPI_Datatype datatype,
                                  const struct wf_mpi_buffer_names *names, struct wf_buffer *buffer);

/* All of the checks above. The buffer does not hold its layout. */
static inline wf_status wf_mpi_check_buffer(const void *buf, MPI_Count count, MPI_Datatype datatype,
                                            const struct wf_mpi_buffer_names *names, struct wf_buffer *buffer)
{
    const struct wf_mpi_datatype *named = &wf_mpi_named_datatypes[WF_MPI_SLOT(datatype)];
    const struct wf_datatype *type = named->type;
    if (WF_UNLIKELY(named->handle != datatype || !type || !type->dense || (uint64_t)count > UINT32_MAX || !buf ||
                    buf == MPI_IN_PLACE))
        return wf_mpi_check_any_buffer(buf, count, datatype, names, buffer);
    buffer->base = (char *)buf;
    buffer->bytes = count * type->size;
    buffer->layout = NULL;
    return WF_OK;
}

/* The constant for a predefined type. */
MPI_Datatype wf_mpi_named_handle(const struct wf_datatype *type);

/* The rest need the baton. */

/* Gives the program a handle for a derived type, and takes over the caller's reference even on failure. */
wf_status wf_mpi_datatype_export(struct wf_datatype *type, MPI_Datatype *handle);

/* Undoes that: deletes the attributes, frees the handle and drops its reference. If a callback
 * fails, the handle stays. */
wf_status wf_mpi_datatype_retire(struct wf_mpi_datatype *object);

#ifdef WEFT_MPICH_ABI
/* MPI_LB and MPI_UB, which MPI 3 removed. They hold no data. */
extern struct wf_datatype wf_mpi_lb_marker, wf_mpi_ub_marker;

/* MPICH's own short numbers. The second has no predefined reductions. */
extern struct wf_datatype wf_mpi_float16, wf_mpi_bfloat16;

/* Replaces a new struct that has markers with one that has their bounds. After a failure both are gone. */
wf_status wf_mpi_apply_markers(struct wf_datatype **type);
#endif
