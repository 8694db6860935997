/* Passing on the cards of a group's members, so that processes of other jobs can reach them. */
#pragma once

#include "engine/card.h"
#include "engine/group.h"

/* Sets *bytes to memory from malloc. Waits for the cards that this process has not needed so far. */
wf_status wf_cards_export(const struct wf_group *group, void **bytes, size_t *size);

/* Their owners are forgotten again unless a group takes them in before the baton is next passed on. */
wf_status wf_cards_import(const void *bytes, size_t size);

/* Of a group that holds this process, and whose cards have been exported. */
struct wf_reach wf_reach_of_group(const struct wf_group *group);
