#include "engine/group_wire.h"

#include <stdlib.h>
#include <string.h>

#include "engine/cards.h"
#include "engine/engine.h"

typedef uint64_t wire_run_count;

wf_status wf_group_encode(const struct wf_group *group, bool with_cards, size_t headroom, void **bytes, size_t *size)
{
    void *cards = NULL;
    size_t card_bytes = 0;
    wf_status status = with_cards ? wf_cards_export(group, &cards, &card_bytes) : WF_OK;
    if (status) return status;

    wire_run_count run_count = group->run_count;
    size_t run_bytes = run_count * sizeof *group->runs;
    *size = headroom + sizeof run_count + run_bytes + card_bytes;
    char *at = *bytes = malloc(*size);
    if (at) {
        at = mempcpy(at + headroom, &run_count, sizeof run_count);
        at = mempcpy(at, group->runs, run_bytes);
        if (cards) memcpy(at, cards, card_bytes);
    }
    free(cards);
    return at ? WF_OK : wf_no_memory();
}

static wf_status garbled(const char *fault)
{
    return wf_fail(WF_ERR_GROUP, "a group arrived garbled: %s", fault);
}

static struct wf_run read_run(const char *runs, size_t index)
{
    struct wf_run run;
    memcpy(&run, runs + index * sizeof run, sizeof run);
    return run;
}

static bool is_sound(struct wf_run run, int job_size)
{
    if (run.job == 0 || run.count < 1 || run.stride == 0) return false;
    int64_t last = run.first + (int64_t)run.stride * (run.count - 1);
    return WF_MIN(run.first, last) >= 0 && WF_MAX(run.first, last) < job_size;
}

/* Bounding the members by our job's size and the cards' keeps a few bytes from asking for much time or memory. */
static wf_status check_runs(const char *runs, size_t run_count, size_t card_bytes)
{
    size_t ours = 0, strangers = 0;
    for (size_t i = 0; i < run_count; i++) {
        struct wf_run run = read_run(runs, i);
        bool is_ours = run.job == wf_this_process.job;
        if (!is_sound(run, is_ours ? wf_engine.job.size : WF_GROUP_MAX_SIZE))
            return garbled("it names processes that cannot exist");
        *(is_ours ? &ours : &strangers) += run.count;
    }
    if (ours > (size_t)wf_engine.job.size) return garbled("it names more of this job's processes than there are");
    return strangers > card_bytes ? garbled("members of another job have no address") : WF_OK;
}

wf_status wf_group_decode(const void *bytes, size_t size, struct wf_group **group)
{
    wire_run_count run_count;
    if (size < sizeof run_count) return garbled("it is cut short");
    memcpy(&run_count, bytes, sizeof run_count);
    size -= sizeof run_count;
    if (run_count > size / sizeof(struct wf_run)) return garbled("it is cut short");

    const char *runs = (const char *)bytes + sizeof run_count;
    size_t run_bytes = run_count * sizeof(struct wf_run), card_bytes = size - run_bytes;
    wf_status status = check_runs(runs, run_count, card_bytes);
    if (!status && card_bytes) status = wf_cards_import(runs + run_bytes, card_bytes);
    if (status) return status;

    struct wf_group_builder builder = {0};
    for (size_t i = 0; i < run_count; i++) wf_group_add_run(&builder, read_run(runs, i));
    status = wf_group_build_checked(&builder, group);
    return status == WF_ERR_RANK ? garbled(wf_last_error()) : status;
}
