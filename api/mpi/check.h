/* Checks of the arguments that many calls share. `argument` is the parameter's name in the standard. */
#pragma once

#include <limits.h>

#include "api/mpi/error.h"

enum { WF_MPI_TAG_UB = INT_MAX };

static inline wf_status wf_mpi_check_count(MPI_Count count, const char *argument)
{
    if (WF_LIKELY(count >= 0)) return WF_OK;
    return wf_fail(WF_ERR_COUNT, "%s is %lld, which is negative", argument, (long long)count);
}

/* Wildcards, MPI_PROC_NULL and MPI_ROOT fail these checks: a call that takes them looks for them first. */

static inline wf_status wf_mpi_check_tag(int tag, const char *argument)
{
    return WF_LIKELY(tag >= 0) ? WF_OK : wf_fail(WF_ERR_TAG, "%s is %d, which is negative", argument, tag);
}

static inline wf_status wf_mpi_check_member(const struct wf_group *group, int rank, const char *argument,
                                            wf_status failure)
{
    if (WF_LIKELY((unsigned)rank < (unsigned)group->size)) return WF_OK;
    return wf_fail(failure, "%s is %d, but the ranks are 0 to %d", argument, rank, group->size - 1);
}

/* In an intercommunicator, ranks and roots belong to the remote group. */
static inline wf_status wf_mpi_check_rank(const struct wf_comm *comm, int rank, const char *argument)
{
    return wf_mpi_check_member(comm->remote, rank, argument, WF_ERR_RANK);
}

static inline wf_status wf_mpi_check_root(const struct wf_comm *comm, int root)
{
    return wf_mpi_check_member(comm->remote, root, "root", WF_ERR_ROOT);
}

static inline wf_status wf_mpi_check_intra(const struct wf_comm *comm, const char *argument)
{
    return wf_comm_is_inter(comm) ? wf_fail(WF_ERR_COMM, "%s is an intercommunicator", argument) : WF_OK;
}

static inline wf_status wf_mpi_check_inter(const struct wf_comm *comm, const char *argument)
{
    return wf_comm_is_inter(comm) ? WF_OK : wf_fail(WF_ERR_COMM, "%s is not an intercommunicator", argument);
}
