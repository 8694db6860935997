/* Communicators, groups and sessions behind their handles. Lookups need no baton. */
#pragma once

#include "api/mpi/attribute.h"
#include "api/mpi/errhandler.h"
#include "api/mpi/info.h"

/* What MPI adds to a struct wf_comm. All that it points to is freed with the communicator. */
struct wf_mpi_comm {
    MPI_Comm handle;
    struct wf_mpi_errhandler *errhandler;
    char *name; /* From malloc, or NULL. */
    struct wf_mpi_info *info;
    struct wf_mpi_attributes attributes;
    struct wf_shape *topology;
    struct wf_mpi_attached_buffer *attached_buffer;
};

struct wf_mpi_session {
    MPI_Session handle;
    const char *thread_level;
    bool is_closed; /* Its share of the engine is given back. */
    struct wf_mpi_errhandler *errhandler;
    struct wf_mpi_attached_buffer *attached_buffer;
};

/* Takes NULL too. */
void wf_mpi_attached_buffer_free(struct wf_mpi_attached_buffer *buffer);

/* NULL except between MPI_Init and MPI_Finalize. */
extern struct wf_comm *wf_mpi_world, *wf_mpi_self;
extern struct wf_group wf_mpi_empty_group;

static inline struct wf_mpi_comm *wf_mpi_state(const struct wf_comm *comm)
{
    return comm->owner;
}

static inline struct wf_comm *wf_mpi_comm_or_null(MPI_Comm handle)
{
    if (WF_LIKELY(handle == MPI_COMM_WORLD)) return wf_mpi_world;
    return handle == MPI_COMM_SELF ? wf_mpi_self : wf_mpi_handle_find(WF_MPI_COMM, (intptr_t)handle);
}

WF_COLD void wf_mpi_describe_bad_comm(MPI_Comm handle, const char *argument);

static inline wf_status wf_mpi_find_comm(MPI_Comm handle, const char *argument, struct wf_comm **comm)
{
    *comm = wf_mpi_comm_or_null(handle);
    if (WF_LIKELY(*comm)) return WF_OK;
    wf_mpi_describe_bad_comm(handle, argument);
    return WF_ERR_COMM;
}

static inline wf_status wf_mpi_find_group(MPI_Group handle, const char *argument, struct wf_group **group)
{
    *group = handle == MPI_GROUP_EMPTY ? &wf_mpi_empty_group : wf_mpi_handle_find(WF_MPI_GROUP, (intptr_t)handle);
    return *group ? WF_OK : wf_mpi_bad_handle(MPI_ERR_GROUP, WF_MPI_GROUP, handle, argument);
}

static inline wf_status wf_mpi_find_session(MPI_Session handle, const char *argument, struct wf_mpi_session **session)
{
    *session = wf_mpi_handle_find(WF_MPI_SESSION, (intptr_t)handle);
    return *session ? WF_OK : wf_mpi_bad_handle(MPI_ERR_SESSION, WF_MPI_SESSION, handle, argument);
}

/* Gives a new communicator its state and handle, and takes over the caller's reference even on failure. NULL yields
 * MPI_COMM_NULL. `errhandler` is usually wf_mpi_state(parent)->errhandler. */
wf_status wf_mpi_comm_export(struct wf_comm *comm, struct wf_mpi_errhandler *errhandler, MPI_Comm *handle);

/* Undoes that: deletes the attributes, frees the handle and drops its reference. If a callback fails, the
 * communicator stays. */
wf_status wf_mpi_comm_retire(struct wf_comm *comm);

/* Takes over the caller's reference even on failure. NULL is taken to mean that memory ran out, and a group with no
 * members yields MPI_GROUP_EMPTY. */
wf_status wf_mpi_group_export(struct wf_group *group, MPI_Group *handle);

/* Make and free MPI_COMM_WORLD and MPI_COMM_SELF. */
wf_status wf_mpi_world_create(void);
void wf_mpi_world_destroy(void);
