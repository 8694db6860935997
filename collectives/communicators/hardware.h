/* Splitting communicators along the hardware. Members that want no part call wf_comm_split() with WF_NO_COLOUR. */
#pragma once

#include "engine/comm.h"

/* Joins those that can share memory, whatever their jobs. */
wf_status wf_comm_split_by_host(struct wf_comm *parent, int key, struct wf_comm **made);

/* Joins those bound within one object of an hwloc type. A process that no such object holds gets NULL. */
wf_status wf_comm_split_by_place(struct wf_comm *parent, const char *type, int key, struct wf_comm **made);

/* Does so at the widest level that divides the members, and names it in *type. If none does, all get NULL. */
wf_status wf_comm_split_by_widest(struct wf_comm *parent, int key, const char **type, struct wf_comm **made);
