/* Where contexts come from. They are 64 random-looking bits, so they need no agreement and never run out. */
#pragma once

#include "engine/comm.h"

/* For a call that is collective over all of `parent`: members that pass the same colour get the same context. */
uint64_t wf_context_derive(struct wf_comm *parent, uint64_t colour);

/* One that no other process will draw. */
uint64_t wf_context_draw(void);

/* Makes wf_comm_new() report its failure. */
wf_status wf_comm_make(uint64_t context, struct wf_group *local, struct wf_group *remote, struct wf_comm **made);

/* A communicator with the members of `model` and another context. */
wf_status wf_comm_make_like(const struct wf_comm *model, uint64_t context, struct wf_comm **made);

/* The same, with a context that all members get for the same `purpose`, whenever they ask. Our own messages travel
 * on such a shadow, where no receive of the user's can match them. */
wf_status wf_comm_make_shadow(const struct wf_comm *comm, const char *purpose, struct wf_comm **shadow);
