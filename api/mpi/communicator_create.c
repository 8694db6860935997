/* Making communicators from others, and from groups. */
#include "api/mpi/call.h"
#include "api/mpi/communicator.h"
#include "api/mpi/request.h"
#include "api/mpi/topology.h"
#include "collectives/communicators/derive.h"
#include "collectives/communicators/hardware.h"

static const char resource_key[] = "mpi_hw_resource_type";

/* Takes back a communicator that the program has not seen yet. */
static void withdraw(MPI_Comm *handle)
{
    struct wf_comm *comm = wf_mpi_comm_or_null(*handle);
    char cause[WF_ERROR_TEXT_SIZE];
    stpcpy(cause, wf_last_error()); /* Delete callbacks may fail too, but the first failure is the one to report. */
    while (wf_mpi_comm_retire(comm)) wf_mpi_attributes_discard(&wf_mpi_state(comm)->attributes);
    wf_set_last_error("%s", cause);
    *handle = MPI_COMM_NULL;
}

wf_status wf_mpi_comm_dup_with_info(struct wf_comm *comm, struct wf_mpi_info *info, MPI_Comm *newcomm)
{
    const struct wf_mpi_comm *state = wf_mpi_state(comm);
    struct wf_comm *copy;
    wf_status status = wf_comm_dup(comm, &copy);
    status = wf_mpi_comm_deliver_child(status, copy, comm, info, newcomm);
    if (status) return status;
    if (wf_mpi_shape(comm)) wf_mpi_set_shape(copy, wf_shape_hold(wf_mpi_shape(comm)));
    status = wf_mpi_attributes_copy(&state->attributes, (intptr_t)state->handle, &wf_mpi_state(copy)->attributes);
    if (status) withdraw(newcomm);
    return status;
}

wf_status wf_mpi_comm_dup(struct wf_comm *comm, MPI_Comm *newcomm)
{
    return wf_mpi_comm_dup_with_info(comm, NULL, newcomm);
}

/* A dup waits for nobody, so its request is done from the start. */
wf_status wf_mpi_comm_idup_with_info(struct wf_comm *comm, struct wf_mpi_info *info, MPI_Comm *newcomm,
                                     MPI_Request *request)
{
    wf_status status = wf_mpi_comm_dup_with_info(comm, info, newcomm);
    if (!status) *request = wf_mpi_request_handle(NULL);
    return status;
}

wf_status wf_mpi_comm_idup(struct wf_comm *comm, MPI_Comm *newcomm, MPI_Request *request)
{
    return wf_mpi_comm_idup_with_info(comm, NULL, newcomm, request);
}

/* A rank with a bad argument still takes part in a split, with no colour, or the others would wait for ever. */
wf_status wf_mpi_comm_split(struct wf_comm *comm, int color, int key, MPI_Comm *newcomm)
{
    struct wf_comm *made;
    wf_status status = wf_comm_split(comm, color < 0 ? WF_NO_COLOUR : (uint64_t)color, key, &made);
    if (color < 0 && color != MPI_UNDEFINED)
        status = wf_fail(WF_ERR_ARG, "color is %d, which is negative and not MPI_UNDEFINED", color);
    return wf_mpi_comm_deliver_child(status, made, comm, NULL, newcomm);
}

static wf_status split_by_resource(struct wf_comm *comm, const char *resource, int key, struct wf_comm **made)
{
    if (!resource) return wf_comm_split(comm, WF_NO_COLOUR, key, made);
    if (strcmp(resource, "mpi_shared_memory") == 0) return wf_comm_split_by_host(comm, key, made);
    return wf_comm_split_by_place(comm, resource, key, made);
}

static wf_status split_by_process_set(struct wf_comm *comm, const char *name, int key, struct wf_comm **made)
{
    uint64_t colour = WF_NO_COLOUR;
    if (strcmp(name, "mpi://WORLD") == 0) colour = wf_this_process.job;
    if (strcmp(name, "mpi://SELF") == 0 && !wf_comm_is_inter(comm)) colour = comm->rank;
    return wf_comm_split(comm, colour, key, made);
}

/* The standard has the level that was chosen written to the caller's info. */
static wf_status split_unguided(struct wf_comm *comm, int key, struct wf_mpi_info *info, struct wf_comm **made)
{
    const char *resource;
    wf_status status = wf_comm_split_by_widest(comm, key, &resource, made);
    return status || !*made || !info ? status : wf_mpi_info_put(&info, resource_key, resource);
}

static wf_status split_by_type(struct wf_comm *comm, int type, int key, struct wf_mpi_info *info, struct wf_comm **made)
{
    const char *process_set = wf_mpi_info_value(info, "mpi_pset_name");
    if (type == MPI_COMM_TYPE_SHARED) return wf_comm_split_by_host(comm, key, made);
    if (type == MPI_COMM_TYPE_HW_UNGUIDED) return split_unguided(comm, key, info, made);
    if (type == MPI_COMM_TYPE_RESOURCE_GUIDED && process_set) return split_by_process_set(comm, process_set, key, made);
    if (type == MPI_COMM_TYPE_RESOURCE_GUIDED || type == MPI_COMM_TYPE_HW_GUIDED)
        return split_by_resource(comm, wf_mpi_info_value(info, resource_key), key, made);
    wf_status status = wf_comm_split(comm, WF_NO_COLOUR, key, made);
    return type == MPI_UNDEFINED ? status : wf_fail(WF_ERR_ARG, "split_type is %d, which names no type", type);
}

wf_status wf_mpi_comm_split_type(struct wf_comm *comm, int split_type, int key, struct wf_mpi_info *info,
                                 MPI_Comm *newcomm)
{
    struct wf_comm *made;
    wf_status status = split_by_type(comm, split_type, key, info, &made);
    return wf_mpi_comm_deliver_child(status, made, comm, info, newcomm);
}

wf_status wf_mpi_comm_create(struct wf_comm *comm, struct wf_group *group, MPI_Comm *newcomm)
{
    struct wf_comm *made;
    wf_status status = wf_comm_create(comm, group, &made);
    return wf_mpi_comm_deliver_child(status, made, comm, NULL, newcomm);
}

wf_status wf_mpi_comm_create_group(struct wf_comm *comm, struct wf_group *group, int tag, MPI_Comm *newcomm)
{
    struct wf_comm *made = NULL;
    wf_status status = wf_mpi_check_intra(comm, "comm");
    if (!status) status = wf_mpi_check_tag(tag, "tag");
    if (!status) status = wf_comm_create_among(comm, group, tag, &made);
    return wf_mpi_comm_deliver_child(status, made, comm, NULL, newcomm);
}

wf_status wf_mpi_comm_create_from_group(struct wf_group *group, const char *stringtag, struct wf_mpi_info *info,
                                        struct wf_mpi_errhandler *errhandler, MPI_Comm *newcomm)
{
    struct wf_comm *made = NULL;
    wf_status status = wf_mpi_errhandler_check(errhandler, WF_MPI_COMM);
    if (!status) status = wf_mpi_check_string_tag(stringtag);
    if (!status) status = wf_comm_create_from_group(group, stringtag, &made);
    return wf_mpi_comm_deliver(status, made, errhandler, info, newcomm);
}
