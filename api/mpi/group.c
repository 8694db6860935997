#include "api/mpi/call.h"
#include "api/mpi/communicator.h"
#include "engine/group_algebra.h"

wf_status wf_mpi_group_size(struct wf_group *group, int *size)
{
    *size = group->size;
    return WF_OK;
}

wf_status wf_mpi_group_rank(struct wf_group *group, int *rank)
{
    *rank = wf_mpi_rank_or_undefined(group->rank);
    return WF_OK;
}

wf_status wf_mpi_group_translate_ranks(struct wf_group *group1, int n, const int ranks1[], struct wf_group *group2,
                                       int ranks2[])
{
    wf_status status = wf_mpi_check_length(n, "n");
    for (int i = 0; i < n && !status; i++)
        if (ranks1[i] != MPI_PROC_NULL) status = wf_mpi_check_member(group1, ranks1[i], "one of ranks1", WF_ERR_RANK);
    for (int i = 0; i < n && !status; i++)
        ranks2[i] = ranks1[i] == MPI_PROC_NULL
                        ? MPI_PROC_NULL
                        : wf_mpi_rank_or_undefined(wf_group_find(group2, wf_group_member(group1, ranks1[i])));
    return status;
}

wf_status wf_mpi_group_compare(struct wf_group *group1, struct wf_group *group2, int *result)
{
    enum wf_likeness likeness = wf_group_compare(group1, group2);
    *result = likeness == WF_SAME_ORDER ? MPI_IDENT : likeness == WF_SAME_MEMBERS ? MPI_SIMILAR : MPI_UNEQUAL;
    return WF_OK;
}

typedef wf_status set_operation(struct wf_group *a, struct wf_group *b, struct wf_group **result);

static wf_status combine(set_operation *operation, struct wf_group *a, struct wf_group *b, MPI_Group *newgroup)
{
    struct wf_group *made;
    wf_status status = operation(a, b, &made);
    return status ? status : wf_mpi_group_export(made, newgroup);
}

wf_status wf_mpi_group_union(struct wf_group *group1, struct wf_group *group2, MPI_Group *newgroup)
{
    return combine(wf_group_union, group1, group2, newgroup);
}

wf_status wf_mpi_group_intersection(struct wf_group *group1, struct wf_group *group2, MPI_Group *newgroup)
{
    return combine(wf_group_intersection, group1, group2, newgroup);
}

wf_status wf_mpi_group_difference(struct wf_group *group1, struct wf_group *group2, MPI_Group *newgroup)
{
    return combine(wf_group_difference, group1, group2, newgroup);
}

/* Exports the members that `ranks` lists, or else `ranges`; or, with `exclude`, all the others. */
static wf_status pick(struct wf_group *group, int n, const int *ranks, int ranges[][3], bool exclude,
                      MPI_Group *newgroup)
{
    struct wf_group *listed;
    wf_status status = wf_mpi_check_length(n, "n");
    if (status) return status;
    status = ranges ? wf_group_include_ranges(group, n, ranges, &listed) : wf_group_include(group, n, ranks, &listed);
    if (status) return status;
    if (!exclude) return wf_mpi_group_export(listed, newgroup);
    status = combine(wf_group_difference, group, listed, newgroup);
    wf_group_release(listed);
    return status;
}

wf_status wf_mpi_group_incl(struct wf_group *group, int n, const int ranks[], MPI_Group *newgroup)
{
    return pick(group, n, ranks, NULL, false, newgroup);
}

wf_status wf_mpi_group_excl(struct wf_group *group, int n, const int ranks[], MPI_Group *newgroup)
{
    return pick(group, n, ranks, NULL, true, newgroup);
}

wf_status wf_mpi_group_range_incl(struct wf_group *group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return pick(group, n, NULL, ranges, false, newgroup);
}

wf_status wf_mpi_group_range_excl(struct wf_group *group, int n, int ranges[][3], MPI_Group *newgroup)
{
    return pick(group, n, NULL, ranges, true, newgroup);
}

wf_status wf_mpi_group_free(MPI_Group *group)
{
    struct wf_group *freed;
    wf_status status = wf_mpi_find_group(*group, "group", &freed);
    if (status) return status;
    if (*group != MPI_GROUP_EMPTY) { /* Any constructor may yield that one, so programs do free it. */
        wf_mpi_handle_free(WF_MPI_GROUP, (intptr_t)*group);
        wf_group_release(freed);
    }
    *group = MPI_GROUP_NULL;
    return WF_OK;
}
