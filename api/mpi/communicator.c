/* Asking about communicators, naming them, hinting at their use and freeing them. */
#include "api/mpi/communicator.h"

#include <stdlib.h>

#include "api/mpi/call.h"
#include "engine/group_algebra.h"

/* The hints that are kept. Each is "true" or "false", and none changes what the engine does. */
static const char *const assertions[] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
};

wf_status wf_mpi_comm_set_info(struct wf_comm *comm, struct wf_mpi_info *info)
{
    wf_status status = WF_OK;
    for (size_t i = 0; i < WF_LENGTH(assertions) && !status; i++) {
        const char *value = wf_mpi_info_value(info, assertions[i]);
        if (value && (strcmp(value, "true") == 0 || strcmp(value, "false") == 0))
            status = wf_mpi_info_put(&wf_mpi_state(comm)->info, assertions[i], value);
    }
    return status;
}

wf_status wf_mpi_comm_get_info(struct wf_comm *comm, MPI_Info *info_used)
{
    struct wf_mpi_info *used = NULL;
    wf_status status = wf_mpi_info_put(&used, "mpi_memory_alloc_kinds", "mpi,system");
    for (size_t i = 0; i < WF_LENGTH(assertions) && !status; i++)
        status = wf_mpi_info_put(&used, assertions[i], "false");
    if (!status) status = wf_mpi_info_merge(&used, wf_mpi_state(comm)->info);
    if (!status) status = wf_mpi_info_export(used, info_used);
    wf_mpi_info_destroy(used);
    return status;
}

wf_status wf_mpi_comm_deliver(wf_status status, struct wf_comm *made, struct wf_mpi_errhandler *errhandler,
                              struct wf_mpi_info *hints, MPI_Comm *handle)
{
    if (status) {
        if (made) wf_comm_release(made);
        *handle = MPI_COMM_NULL;
        return status;
    }
    status = wf_mpi_comm_export(made, errhandler, handle);
    /* A hint may be ignored, so one that finds no memory is no reason to fail. */
    if (!status && made && hints) (void)wf_mpi_comm_set_info(made, hints);
    return status;
}

wf_status wf_mpi_check_string_tag(const char *tag)
{
    if (strnlen(tag, MPI_MAX_STRINGTAG_LEN + 1) <= MPI_MAX_STRINGTAG_LEN) return WF_OK;
    return wf_fail(WF_ERR_ARG, "stringtag is longer than %d characters", MPI_MAX_STRINGTAG_LEN);
}

wf_status wf_mpi_comm_size(struct wf_comm *comm, int *size)
{
    *size = comm->local->size;
    return WF_OK;
}

wf_status wf_mpi_comm_rank(struct wf_comm *comm, int *rank)
{
    *rank = comm->rank;
    return WF_OK;
}

wf_status wf_mpi_comm_group(struct wf_comm *comm, MPI_Group *group)
{
    return wf_mpi_group_export(wf_group_hold(comm->local), group);
}

wf_status wf_mpi_comm_compare(struct wf_comm *comm1, struct wf_comm *comm2, int *result)
{
    enum wf_likeness likeness = wf_group_compare(comm1->local, comm2->local);
    if (wf_comm_is_inter(comm1) || wf_comm_is_inter(comm2)) {
        enum wf_likeness remote = wf_group_compare(comm1->remote, comm2->remote);
        likeness = WF_MAX(likeness, remote);
    }
    if (likeness == WF_SAME_ORDER)
        *result = comm1 == comm2 ? MPI_IDENT : MPI_CONGRUENT;
    else
        *result = likeness == WF_SAME_MEMBERS ? MPI_SIMILAR : MPI_UNEQUAL;
    return WF_OK;
}

wf_status wf_mpi_comm_set_name(struct wf_comm *comm, const char *comm_name)
{
    size_t length = strnlen(comm_name, MPI_MAX_OBJECT_NAME - 1);
    while (length > 0 && comm_name[length - 1] == ' ') length--; /* The standard gives these no meaning. */
    char *name = strndup(comm_name, length);
    if (!name) return wf_no_memory();
    free(wf_mpi_state(comm)->name);
    wf_mpi_state(comm)->name = name;
    return WF_OK;
}

wf_status wf_mpi_comm_get_name(MPI_Comm handle, char *comm_name, int *resultlen)
{
    const char *name = "MPI_COMM_NULL";
    if (handle != MPI_COMM_NULL) {
        struct wf_comm *comm;
        wf_status status = wf_mpi_find_comm(handle, "comm", &comm);
        if (status) return status;
        name = wf_mpi_state(comm)->name;
    }
    *resultlen = (int)(stpcpy(comm_name, name ? name : "") - comm_name);
    return WF_OK;
}

wf_status wf_mpi_comm_free(MPI_Comm *comm)
{
    struct wf_comm *freed;
    wf_status status = wf_mpi_find_comm(*comm, "comm", &freed);
    if (status) return status;
    if (freed == wf_mpi_world || freed == wf_mpi_self)
        status = wf_fail(WF_ERR_COMM, "comm is MPI_COMM_%s, which cannot be freed",
                         freed == wf_mpi_world ? "WORLD" : "SELF");
    else
        status = wf_mpi_comm_retire(freed);
    if (status)
        wf_mpi_blame(freed);
    else
        *comm = MPI_COMM_NULL;
    return status;
}
