#include "api/mpi/objects.h"

#include <stdlib.h>
#include <string.h>

#include "collectives/shapes/shape.h"
#include "engine/engine.h"
#include "providers-glue/hash.h"

struct wf_comm *wf_mpi_world, *wf_mpi_self;
struct wf_group wf_mpi_empty_group = {.rank = WF_NOT_MEMBER, .references = 1};

void wf_mpi_describe_bad_comm(MPI_Comm handle, const char *argument)
{
    if (handle == MPI_COMM_WORLD || handle == MPI_COMM_SELF)
        wf_set_last_error("%s is MPI_COMM_%s, which exists only between MPI_Init and MPI_Finalize", argument,
                          handle == MPI_COMM_WORLD ? "WORLD" : "SELF");
    else
        wf_mpi_describe_bad_handle(WF_MPI_COMM, (intptr_t)handle, argument);
}

static void free_state(void *owner)
{
    struct wf_mpi_comm *state = owner;
    if (state->topology) wf_shape_release(state->topology);
    wf_mpi_attached_buffer_free(state->attached_buffer);
    wf_mpi_attributes_discard(&state->attributes);
    wf_mpi_errhandler_release(state->errhandler);
    wf_mpi_info_destroy(state->info);
    free(state->name);
    free(state);
}

static wf_status add_state(struct wf_comm *comm, struct wf_mpi_errhandler *errhandler)
{
    struct wf_mpi_comm *state = malloc(sizeof *state);
    if (!state) return wf_no_memory();
    *state = (struct wf_mpi_comm){.handle = MPI_COMM_NULL, .errhandler = wf_mpi_errhandler_hold(errhandler)};
    comm->owner = state;
    comm->free_owner = free_state;
    comm->name = &state->name;
    if (comm->side) comm->side->name = comm->name;
    return WF_OK;
}

wf_status wf_mpi_comm_export(struct wf_comm *comm, struct wf_mpi_errhandler *errhandler, MPI_Comm *handle)
{
    *handle = MPI_COMM_NULL;
    if (!comm) return WF_OK;
    intptr_t made = 0;
    wf_status status = add_state(comm, errhandler);
    if (!status) status = wf_mpi_handle_new(WF_MPI_COMM, comm, &made);
    if (status)
        wf_comm_release(comm);
    else
        *handle = wf_mpi_state(comm)->handle = (MPI_Comm)made;
    return status;
}

wf_status wf_mpi_comm_retire(struct wf_comm *comm)
{
    struct wf_mpi_comm *state = wf_mpi_state(comm);
    wf_status status = wf_mpi_attributes_delete(&state->attributes, (intptr_t)state->handle);
    if (status) return status;
    wf_mpi_handle_free(WF_MPI_COMM, (intptr_t)state->handle);
    wf_comm_release(comm);
    return WF_OK;
}

wf_status wf_mpi_group_export(struct wf_group *group, MPI_Group *handle)
{
    if (!group) return wf_no_memory();
    intptr_t made = (intptr_t)MPI_GROUP_EMPTY;
    wf_status status = group->size > 0 ? wf_mpi_handle_new(WF_MPI_GROUP, group, &made) : WF_OK;
    if (status || group->size == 0) wf_group_release(group);
    if (!status) *handle = (MPI_Group)made;
    return status;
}

static wf_status make_predefined(MPI_Comm handle, const char *name, struct wf_group *group, struct wf_comm **comm)
{
    *comm = wf_comm_new(wf_hash(wf_engine.job.id, name, strlen(name)), group, NULL);
    if (!*comm || add_state(*comm, NULL)) return wf_no_memory();
    struct wf_mpi_comm *state = wf_mpi_state(*comm);
    state->handle = handle;
    state->name = strdup(name);
    return state->name ? WF_OK : wf_no_memory();
}

wf_status wf_mpi_world_create(void)
{
    wf_status status = make_predefined(MPI_COMM_WORLD, "MPI_COMM_WORLD", wf_engine.world, &wf_mpi_world);
    if (!status) status = make_predefined(MPI_COMM_SELF, "MPI_COMM_SELF", wf_engine.self, &wf_mpi_self);
    if (status) wf_mpi_world_destroy();
    return status;
}

void wf_mpi_world_destroy(void)
{
    if (wf_mpi_world) wf_comm_release(wf_mpi_world);
    if (wf_mpi_self) wf_comm_release(wf_mpi_self);
    wf_mpi_world = wf_mpi_self = NULL;
}
