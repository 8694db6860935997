/* Communicators made of members of another, or of a group.
 *
 * Unless it says otherwise, a call is collective over its parent, which may be an intercommunicator. A process that
 * belongs to no result gets NULL. */
#pragma once

#include "engine/context.h"

/* Sends nothing and never waits. */
static inline wf_status wf_comm_dup(struct wf_comm *parent, struct wf_comm **made)
{
    return wf_comm_make_like(parent, wf_context_derive(parent, 0), made);
}

#define WF_NO_COLOUR UINT64_MAX

/* Joins those of one colour, in order of key and then of rank. */
wf_status wf_comm_split(struct wf_comm *parent, uint64_t colour, int key, struct wf_comm **made);

/* `group` is part of the parent's local group. In an intracommunicator nothing is sent, and members may pass
 * different groups if these are disjoint. */
wf_status wf_comm_create(struct wf_comm *parent, struct wf_group *group, struct wf_comm **made);

/* These two are collective over `group` only. Calls that run at once differ in their parents, groups or tags. */
wf_status wf_comm_create_among(const struct wf_comm *parent, struct wf_group *group, int tag, struct wf_comm **made);
wf_status wf_comm_create_from_group(struct wf_group *group, const char *tag, struct wf_comm **made);
