/* Groups made from other groups. Each operation takes time n log n at worst. */
#pragma once

#include "engine/group.h"

/* A rank outside the group, or named twice, gives WF_ERR_RANK. */
wf_status wf_group_include(const struct wf_group *group, int count, const int ranks[], struct wf_group **result);

/* Each range is {first, last, stride}. One that does not lead from first towards last gives WF_ERR_ARG. */
wf_status wf_group_include_ranges(const struct wf_group *group, int count, const int ranges[][3],
                                  struct wf_group **result);

/* These keep the order of `a`, followed in a union by that of `b`. */
wf_status wf_group_union(struct wf_group *a, struct wf_group *b, struct wf_group **result);
wf_status wf_group_intersection(struct wf_group *a, struct wf_group *b, struct wf_group **result);
wf_status wf_group_difference(struct wf_group *a, struct wf_group *b, struct wf_group **result);

/* How many processes belong to both. */
int wf_group_overlap(struct wf_group *a, struct wf_group *b);

/* In rising order of difference. */
enum wf_likeness { WF_SAME_ORDER, WF_SAME_MEMBERS, WF_OTHER_MEMBERS };

enum wf_likeness wf_group_compare(struct wf_group *a, struct wf_group *b);
