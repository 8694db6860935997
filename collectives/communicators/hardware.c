#include "collectives/communicators/hardware.h"

#include "collectives/communicators/derive.h"
#include "engine/card.h"
#include "providers-glue/hash.h"
#include "providers-glue/topology.h"

static wf_status split_by_index(struct wf_comm *parent, int index, int key, struct wf_comm **made)
{
    uint64_t colour = index < 0 ? WF_NO_COLOUR : wf_hash(wf_own_card.neighbourhood, &index, sizeof index);
    return wf_comm_split(parent, colour, key, made);
}

wf_status wf_comm_split_by_host(struct wf_comm *parent, int key, struct wf_comm **made)
{
    return split_by_index(parent, 0, key, made);
}

wf_status wf_comm_split_by_place(struct wf_comm *parent, const char *type, int key, struct wf_comm **made)
{
    struct wf_place place;
    wf_status found = wf_topology_place(type, &place);
    wf_status status = split_by_index(parent, found ? -1 : place.index, key, made);
    return status ? status : found;
}

/* If any member's part is smaller than the whole, every member's is, so all agree on when to stop. */
static bool is_all_of(const struct wf_comm *part, const struct wf_comm *whole)
{
    return part && part->local->size == whole->local->size && part->remote->size == whole->remote->size;
}

static wf_status split_at_first_difference(struct wf_comm *whole, const struct wf_place *places, int count, int key,
                                           const char **type, struct wf_comm **made)
{
    for (int level = 0; level < count; level++) {
        *type = places[level].type;
        wf_status status = split_by_index(whole, places[level].index, key, made);
        if (status || !is_all_of(*made, whole)) return status;
        wf_comm_release(*made);
    }
    *made = NULL;
    return WF_OK;
}

wf_status wf_comm_split_by_widest(struct wf_comm *parent, int key, const char **type, struct wf_comm **made)
{
    struct wf_place places[1 + WF_MOST_LEVELS] = {{.type = "Machine", .index = 0}};
    struct wf_comm *willing;
    int count = 0;
    *made = NULL;
    wf_status found = wf_topology_places(places + 1, &count);
    wf_status status = wf_comm_split(parent, found ? WF_NO_COLOUR : 0, key, &willing);
    if (status || !willing) return status ? status : found;
    status = split_at_first_difference(willing, places, 1 + count, key, type, made);
    wf_comm_release(willing);
    return status;
}
