/* Groups: their handles, and the calls that make them. */
#include "api/native/native.h"
#include "collectives/communicators/derive.h"
#include "collectives/communicators/intercomm.h"

/* From handle to communicator. Handles are never used again. */
static struct wf_map groups;
static uintptr_t last_handle = 0x67726f7570000000;

/* Programs keep to one group for long stretches. */
static const weft_group *recent_handle;
static struct wf_comm *recent;

static struct wf_key key_of(const weft_group *group)
{
    return (struct wf_key){.low = (uintptr_t)group};
}

static WF_NOINLINE wf_status look_up(const weft_group *group, const char *argument)
{
    struct wf_map_slot *slot = wf_map_find(&groups, key_of(group));
    if (!slot) return wf_fail(WF_ERR_ARG, "%s is %s", argument, group ? "not a group, or has been freed" : "NULL");
    recent_handle = group;
    recent = slot->value;
    return WF_OK;
}

wf_status wf_native_find_group(const weft_group *group, const char *argument, struct wf_comm **comm)
{
    wf_status status = WF_LIKELY(group == recent_handle && recent) ? WF_OK : look_up(group, argument);
    *comm = recent;
    return status;
}

wf_status wf_native_export_group(wf_status status, struct wf_comm *made, weft_group **group)
{
    if (status) return status;
    *group = NULL;
    if (!made) return WF_OK;
    struct wf_map_slot *slot = wf_map_claim(&groups, key_of((weft_group *)++last_handle));
    if (!slot) {
        wf_comm_release(made);
        return wf_no_memory();
    }
    slot->value = made;
    *group = (weft_group *)last_handle;
    return WF_OK;
}

void wf_native_groups_free(void)
{
    for (size_t i = 0; i < groups.capacity; i++)
        if (groups.slots[i].value) wf_comm_release(groups.slots[i].value);
    wf_map_clear(&groups);
    recent = NULL;
}

/* ---- Asking ---- */

int weft_rank(const weft_group *group)
{
    struct wf_comm *comm;
    wf_status status = wf_native_enter_group(group, &comm);
    int rank = status ? -1 : comm->rank;
    wf_native_leave(status);
    return rank;
}

int weft_size(const weft_group *group)
{
    struct wf_comm *comm;
    wf_status status = wf_native_enter_group(group, &comm);
    int size = status ? -1 : comm->local->size;
    wf_native_leave(status);
    return size;
}

int weft_remote_size(const weft_group *group)
{
    struct wf_comm *comm;
    wf_status status = wf_native_enter_group(group, &comm);
    int size = status ? -1 : wf_comm_is_inter(comm) ? comm->remote->size : 0;
    wf_native_leave(status);
    return size;
}

/* ---- Making and freeing ---- */

weft_status weft_split(weft_group *group, int colour, int key, weft_group **part)
{
    struct wf_comm *comm, *made = NULL;
    wf_status status = wf_native_enter_group(group, &comm);
    if (!status) status = wf_native_check_pointer(part, "part");
    if (!status) status = wf_comm_split(comm, colour < 0 ? WF_NO_COLOUR : (uint64_t)colour, key, &made);
    return wf_native_leave(wf_native_export_group(status, made, part));
}

weft_status weft_bridge(weft_group *side, weft_group *common, int other_leader, int tag, weft_group **bridge)
{
    struct wf_comm *comm, *made = NULL;
    struct wf_bridge route = {.remote_leader = other_leader};
    wf_status status = wf_native_enter();
    if (!status) status = wf_native_find_group(side, "side", &comm);
    if (!status) status = wf_native_check_pointer(bridge, "bridge");
    if (!status && wf_comm_is_inter(comm)) status = wf_fail(WF_ERR_ARG, "side is a bridge");
    if (!status && comm->rank == 0) {
        /* The leader's mistakes are passed on, so that its side does not wait for ever. */
        route.status = wf_native_find_group(common, "common", &route.comm);
        if (!route.status) route.status = wf_native_check_rank(route.comm, other_leader, "other_leader");
        if (!route.status) route.status = wf_native_check_tag(tag);
    }
    if (!status) status = wf_intercomm_create(comm, 0, &route, tag, &made);
    return wf_native_leave(wf_native_export_group(status, made, bridge));
}

weft_status weft_merge(weft_group *bridge, bool last, weft_group **merged)
{
    struct wf_comm *comm, *made = NULL;
    wf_status status = wf_native_enter();
    if (!status) status = wf_native_find_group(bridge, "bridge", &comm);
    if (!status) status = wf_native_check_pointer(merged, "merged");
    if (!status && !wf_comm_is_inter(comm)) status = wf_fail(WF_ERR_ARG, "bridge has only one side");
    if (!status) status = wf_intercomm_merge(comm, last, &made);
    return wf_native_leave(wf_native_export_group(status, made, merged));
}

wf_status wf_native_retire_group(weft_group **group, struct wf_comm **comm)
{
    wf_status status = wf_native_check_pointer(group, "group");
    if (!status) status = wf_native_find_group(*group, "*group", comm);
    if (status) return status;
    if (*comm == wf_native_world) return wf_fail(WF_ERR_ARG, "the world lasts until weft_finalize()");
    wf_map_remove(&groups, wf_map_find(&groups, key_of(*group)));
    recent = NULL;
    *group = NULL;
    return WF_OK;
}

weft_status weft_group_free(weft_group **group)
{
    struct wf_comm *comm;
    wf_status status = wf_native_enter();
    if (!status) status = wf_native_retire_group(group, &comm);
    if (!status) wf_comm_release(comm);
    return wf_native_leave(status);
}
