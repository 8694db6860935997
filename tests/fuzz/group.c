/* Any bytes as a group that has travelled. One that passes is consistent, and leaves nothing behind when it goes. */
#include "engine/group_wire.h"
#include "tests/fuzz/fuzz.h"

enum { JOBS = 2, RANKS = 6, MOST_RUNS = 12 };

static void check_group(struct wf_group *group)
{
    struct wf_group *again;
    void *bytes;
    size_t size;
    for (int rank = 0; rank < group->size; rank++) REQUIRE(wf_group_find(group, wf_group_member(group, rank)) == rank);
    REQUIRE(!wf_group_encode(group, true, 0, &bytes, &size));
    REQUIRE(!wf_group_decode(bytes, size, &again) && wf_group_equals(group, again));
    wf_group_release(again);
    free(bytes);
}

static void decode(const void *bytes, size_t size)
{
    struct wf_group *group;
    if (wf_group_decode(bytes, size, &group) == WF_OK) {
        check_group(group);
        wf_group_release(group);
    }
    wf_progress_catch_up();
    REQUIRE(wf_peers.foreign_count == 0);
}

/* Raw bytes seldom get past the cards, so runs of small numbers are also tried before cards that are sound. */
static void decode_with_sound_cards(struct input input)
{
    char bytes[sizeof(uint64_t) + MOST_RUNS * sizeof(struct wf_run) + sizeof(struct wf_card[JOBS][RANKS])];
    uint64_t count = take_byte(&input) % MOST_RUNS;
    char *end = mempcpy(bytes, &count, sizeof count);
    while (count--) {
        int8_t fields[4];
        take_bytes(&input, fields, sizeof fields);
        struct wf_run run = {fields[0] < 0 ? wf_this_process.job : 1 + (uint64_t)fields[0] % (JOBS + 1), fields[1],
                             fields[2], fields[3], 0};
        end = mempcpy(end, &run, sizeof run);
    }
    for (int i = 0; i < JOBS * RANKS; i++) {
        struct wf_card card = stranger(1 + i / RANKS, i % RANKS);
        end = mempcpy(end, &card, sizeof card);
    }
    decode(bytes, (size_t)(end - bytes));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    start_engine();
    decode(data, size);
    decode_with_sound_cards((struct input){data, size});
    return 0;
}
