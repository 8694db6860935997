/* Communicators whose members the caller lists. */
#include "collectives/collectives.h"
#include "collectives/communicators/derive.h"
#include "engine/group_algebra.h"
#include "providers-glue/hash.h"

static wf_status check_subgroup(struct wf_group *group, struct wf_group *whole)
{
    int outsiders = group == whole ? 0 : group->size - wf_group_overlap(group, whole);
    if (outsiders == 0) return WF_OK;
    return wf_fail(WF_ERR_GROUP, "%d of the group's %d members are not in the communicator", outsiders, group->size);
}

static wf_status create_inter(struct wf_comm *parent, struct wf_group *group, struct wf_comm **made)
{
    bool joins = group->rank != WF_NOT_MEMBER && check_subgroup(group, parent->local) == WF_OK;
    wf_status status = wf_comm_split(parent, joins ? 0 : WF_NO_COLOUR, group->rank, made);
    return status || joins ? status : check_subgroup(group, parent->local);
}

wf_status wf_comm_create(struct wf_comm *parent, struct wf_group *group, struct wf_comm **made)
{
    if (wf_comm_is_inter(parent)) return create_inter(parent, group, made);
    uint64_t context = wf_context_derive(parent, wf_group_hash(0, group));
    wf_status status = check_subgroup(group, parent->local);
    *made = NULL;
    return status || group->rank == WF_NOT_MEMBER ? status : wf_comm_make(context, group, NULL, made);
}

/* Every call with this seed and group meets on the same context, so the result cannot have that one. Successive
 * calls stay apart there because messages keep their order. */
static wf_status create_by_meeting(uint64_t seed, struct wf_group *group, struct wf_comm **made)
{
    *made = NULL;
    if (group->rank == WF_NOT_MEMBER) return WF_OK;
    struct wf_comm *meeting;
    wf_status status = wf_comm_make(wf_group_hash(seed, group), group, NULL, &meeting);
    if (status) return status;
    uint64_t context = wf_context_draw();
    struct wf_buffer buffer = wf_bytes(&context, sizeof context);
    status = wf_bcast(meeting, &buffer, 0, NULL);
    wf_comm_release(meeting);
    return status ? status : wf_comm_make(context, group, NULL, made);
}

wf_status wf_comm_create_among(const struct wf_comm *parent, struct wf_group *group, int tag, struct wf_comm **made)
{
    wf_status status = check_subgroup(group, parent->local);
    return status ? status : create_by_meeting(wf_hash(parent->context, &tag, sizeof tag), group, made);
}

wf_status wf_comm_create_from_group(struct wf_group *group, const char *tag, struct wf_comm **made)
{
    return create_by_meeting(wf_hash(0, tag, strlen(tag)), group, made);
}
