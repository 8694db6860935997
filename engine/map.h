/* A hash map from 16-byte keys to pointers that are not NULL. It starts zeroed. */
#pragma once

#include "providers-glue/base.h"

struct wf_key {
    uint64_t high, low;
};

struct wf_map {
    struct wf_map_slot {
        struct wf_key key;
        void *value;
    } * slots;
    size_t capacity, count;
};

/* The key's slot, or NULL. It stays in place until the next claim or removal. */
struct wf_map_slot *wf_map_find(const struct wf_map *map, struct wf_key key);

/* The same, but makes a slot for a new key, whose value the caller must then set. NULL when memory runs out. */
struct wf_map_slot *wf_map_claim(struct wf_map *map, struct wf_key key);

void wf_map_remove(struct wf_map *map, struct wf_map_slot *slot);
void wf_map_clear(struct wf_map *map);
