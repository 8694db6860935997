/* Open addressing with linear probing, at most half full. */
#include "engine/map.h"

#include <stdlib.h>

static size_t home_of(const struct wf_map *map, struct wf_key key)
{
    uint64_t mixed = (key.high ^ key.low * UINT64_C(0x9e3779b97f4a7c15));
    mixed = (mixed ^ mixed >> 32) * UINT64_C(0xd6e8feb86659fd93);
    return (mixed >> 32) & (map->capacity - 1);
}

static struct wf_map_slot *probe(const struct wf_map *map, struct wf_key key)
{
    for (size_t i = home_of(map, key);; i = (i + 1) & (map->capacity - 1)) {
        struct wf_map_slot *slot = &map->slots[i];
        if (!slot->value || (slot->key.high == key.high && slot->key.low == key.low)) return slot;
    }
}

struct wf_map_slot *wf_map_find(const struct wf_map *map, struct wf_key key)
{
    struct wf_map_slot *slot = map->count ? probe(map, key) : NULL;
    return slot && slot->value ? slot : NULL;
}

static bool grow(struct wf_map *map)
{
    struct wf_map larger = {.capacity = WF_MAX(2 * map->capacity, 16), .count = map->count};
    if (!(larger.slots = calloc(larger.capacity, sizeof *larger.slots))) return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value) *probe(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

struct wf_map_slot *wf_map_claim(struct wf_map *map, struct wf_key key)
{
    if (2 * map->count >= map->capacity && !grow(map)) return NULL;
    struct wf_map_slot *slot = probe(map, key);
    if (slot->value) return slot;
    slot->key = key;
    map->count++;
    return slot;
}

/* Later slots of the run move back into the gap, unless that would put them before their homes. */
void wf_map_remove(struct wf_map *map, struct wf_map_slot *slot)
{
    size_t mask = map->capacity - 1, gap = (size_t)(slot - map->slots);
    for (size_t i = (gap + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        if (((i - home_of(map, map->slots[i].key)) & mask) < ((i - gap) & mask)) continue;
        map->slots[gap] = map->slots[i];
        gap = i;
    }
    map->slots[gap].value = NULL;
    map->count--;
}

void wf_map_clear(struct wf_map *map)
{
    free(map->slots);
    *map = (struct wf_map){0};
}
