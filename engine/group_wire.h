/* The form in which a group travels: its runs, then its members' address cards. */
#pragma once

#include "engine/group.h"

/* Allocates *bytes, whose first `headroom` are left for the caller and counted in *size. Cards may be left out only
 * if all members are of the reader's job. With them it may wait. */
wf_status wf_group_encode(const struct wf_group *group, bool with_cards, size_t headroom, void **bytes, size_t *size);

/* Takes any bytes: all but a well-formed group give an error. The cards are imported. */
wf_status wf_group_decode(const void *bytes, size_t size, struct wf_group **group);
