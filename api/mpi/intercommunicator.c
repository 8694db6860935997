#include "api/mpi/call.h"
#include "api/mpi/communicator.h"
#include "collectives/communicators/intercomm.h"

wf_status wf_mpi_comm_test_inter(struct wf_comm *comm, int *flag)
{
    *flag = wf_comm_is_inter(comm);
    return WF_OK;
}

wf_status wf_mpi_comm_remote_size(struct wf_comm *comm, int *size)
{
    wf_status status = wf_mpi_check_inter(comm, "comm");
    if (!status) *size = comm->remote->size;
    return status;
}

wf_status wf_mpi_comm_remote_group(struct wf_comm *comm, MPI_Group *group)
{
    wf_status status = wf_mpi_check_inter(comm, "comm");
    return status ? status : wf_mpi_group_export(wf_group_hold(comm->remote), group);
}

/* These two read the arguments that matter only in the leader. */

static struct wf_bridge bridge_by_comm(MPI_Comm peer_comm, int remote_leader, int tag)
{
    struct wf_bridge bridge = {.remote_leader = remote_leader};
    bridge.status = wf_mpi_find_comm(peer_comm, "peer_comm", &bridge.comm);
    if (!bridge.status) bridge.status = wf_mpi_check_rank(bridge.comm, remote_leader, "remote_leader");
    if (!bridge.status) bridge.status = wf_mpi_check_tag(tag, "tag");
    return bridge;
}

static struct wf_bridge bridge_by_group(MPI_Group remote_group, int remote_leader)
{
    struct wf_bridge bridge = {.remote_leader = remote_leader};
    if (wf_mpi_find_group(remote_group, "remote_group", &bridge.group))
        bridge.status = WF_ERR_GROUP;
    else
        bridge.status = wf_mpi_check_member(bridge.group, remote_leader, "remote_leader", WF_ERR_RANK);
    return bridge;
}

wf_status wf_mpi_intercomm_create(struct wf_comm *local_comm, int local_leader, MPI_Comm peer_comm, int remote_leader,
                                  int tag, MPI_Comm *newintercomm)
{
    struct wf_comm *made = NULL;
    struct wf_bridge bridge = {0};
    wf_status status = wf_mpi_check_intra(local_comm, "local_comm");
    if (!status) status = wf_mpi_check_rank(local_comm, local_leader, "local_leader");
    if (!status && local_comm->rank == local_leader) bridge = bridge_by_comm(peer_comm, remote_leader, tag);
    if (!status) status = wf_intercomm_create(local_comm, local_leader, &bridge, tag, &made);
    return wf_mpi_comm_deliver_child(status, made, local_comm, NULL, newintercomm);
}

wf_status wf_mpi_intercomm_create_from_groups(struct wf_group *local_group, int local_leader, MPI_Group remote_group,
                                              int remote_leader, const char *stringtag, struct wf_mpi_info *info,
                                              struct wf_mpi_errhandler *errhandler, MPI_Comm *newintercomm)
{
    *newintercomm = MPI_COMM_NULL;
    if (local_group->size == 0 || remote_group == MPI_GROUP_EMPTY) return WF_OK;
    if (local_group->rank == WF_NOT_MEMBER) return wf_fail(WF_ERR_GROUP, "this process is not in local_group");
    struct wf_comm *made = NULL;
    struct wf_bridge bridge = {0};
    wf_status status = wf_mpi_errhandler_check(errhandler, WF_MPI_COMM);
    if (!status) status = wf_mpi_check_string_tag(stringtag);
    if (!status) status = wf_mpi_check_member(local_group, local_leader, "local_leader", WF_ERR_RANK);
    if (!status && local_group->rank == local_leader) bridge = bridge_by_group(remote_group, remote_leader);
    if (!status) status = wf_intercomm_create_from_groups(local_group, local_leader, &bridge, stringtag, &made);
    return wf_mpi_comm_deliver(status, made, errhandler, info, newintercomm);
}

wf_status wf_mpi_intercomm_merge(struct wf_comm *intercomm, int high, MPI_Comm *newintracomm)
{
    struct wf_comm *made = NULL;
    wf_status status = wf_mpi_check_inter(intercomm, "intercomm");
    if (!status) status = wf_intercomm_merge(intercomm, high, &made);
    return wf_mpi_comm_deliver_child(status, made, intercomm, NULL, newintracomm);
}
