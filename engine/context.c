#include "engine/context.h"

#include <string.h>

#include "providers-glue/hash.h"

uint64_t wf_context_derive(struct wf_comm *parent, uint64_t colour)
{
    uint64_t origin[] = {parent->derived++, colour};
    return wf_hash(parent->context, origin, sizeof origin);
}

uint64_t wf_context_draw(void)
{
    static uint64_t seed, drawn;
    if (drawn++ == 0) seed = wf_random(); /* Once only, as it is a system call. */
    return wf_hash(seed, &drawn, sizeof drawn);
}

wf_status wf_comm_make(uint64_t context, struct wf_group *local, struct wf_group *remote, struct wf_comm **made)
{
    *made = wf_comm_new(context, local, remote);
    return *made ? WF_OK : wf_no_memory();
}

wf_status wf_comm_make_like(const struct wf_comm *model, uint64_t context, struct wf_comm **made)
{
    return wf_comm_make(context, model->local, wf_comm_is_inter(model) ? model->remote : NULL, made);
}

wf_status wf_comm_make_shadow(const struct wf_comm *comm, const char *purpose, struct wf_comm **shadow)
{
    return wf_comm_make_like(comm, wf_hash(comm->context, purpose, strlen(purpose)), shadow);
}
