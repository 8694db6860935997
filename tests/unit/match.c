/* The match queues against a model that searches plain arrays from the front. */
#include "engine/match.h"

#include <criterion/criterion.h>

#include "tests/jobs/check.h"

enum { MOST = 600, STEPS = 60000 };

struct item {
    union {
        struct wf_match_entry entry;
        struct wf_posted posted;
        struct wf_unmatched unmatched;
    };
};

struct side {
    struct wf_match_queue queue;
    struct item *items[MOST];
    int count;
};

static bool model_accepts(struct wf_envelope receive, struct wf_envelope message)
{
    if (receive.source == WF_ANY_SOURCE) receive.source = message.source;
    if (receive.tag == WF_ANY_TAG) receive.tag = message.tag;
    return memcmp(&receive, &message, sizeof receive) == 0;
}

static struct wf_envelope random_envelope(uint64_t *seed, int variety, bool wildcards)
{
    struct wf_envelope envelope = {random_below(seed, 2), random_below(seed, variety), random_below(seed, variety)};
    if (wildcards && random_below(seed, 2 * variety) == 0) envelope.source = WF_ANY_SOURCE;
    if (wildcards && random_below(seed, 2 * variety) == 0) envelope.tag = WF_ANY_TAG;
    return envelope;
}

static void append(struct side *side, struct wf_envelope envelope)
{
    if (side->count == MOST) return;
    struct item *item = side->items[side->count++] = allocate(sizeof *item);
    item->entry.envelope = envelope;
    wf_match_append(&side->queue, &item->entry);
}

static void forget(struct side *side, int index)
{
    free(side->items[index]);
    memmove(&side->items[index], &side->items[index + 1], (size_t)(--side->count - index) * sizeof *side->items);
}

static void arrive(struct side *receives, struct side *messages, struct wf_envelope message)
{
    int at = 0;
    while (at < receives->count && !model_accepts(receives->items[at]->entry.envelope, message)) at++;
    cr_assert_eq(wf_posted_take(&receives->queue, &message),
                 at < receives->count ? &receives->items[at]->posted : NULL);
    if (at < receives->count)
        forget(receives, at);
    else
        append(messages, message);
}

static void remove_message(struct side *messages, int index)
{
    wf_unmatched_remove(&messages->queue, &messages->items[index]->unmatched);
    forget(messages, index);
}

static void remove_receive(struct side *receives, int index)
{
    wf_posted_remove(&receives->queue, &receives->items[index]->posted);
    forget(receives, index);
}

static void receive(struct side *receives, struct side *messages, struct wf_envelope envelope, bool only_probe)
{
    int at = 0;
    while (at < messages->count && !model_accepts(envelope, messages->items[at]->entry.envelope)) at++;
    cr_assert_eq(wf_unmatched_find(&messages->queue, &envelope),
                 at < messages->count ? &messages->items[at]->unmatched : NULL);
    if (only_probe) return;
    if (at < messages->count)
        remove_message(messages, at);
    else
        append(receives, envelope);
}

static void run(uint64_t seed, int variety)
{
    static struct side receives, messages;
    wf_match_queue_init(&receives.queue);
    wf_match_queue_init(&messages.queue);
    for (int step = 0; step < STEPS; step++) {
        /* Each side in turn runs ahead, so that both queues grow long and drain again. */
        int choice = random_below(&seed, 100), arrivals = step / 1500 % 2 ? 70 : 20;
        if (choice < arrivals)
            arrive(&receives, &messages, random_envelope(&seed, variety, false));
        else if (choice < 96)
            receive(&receives, &messages, random_envelope(&seed, variety, true), choice >= 90);
        else if (choice < 98 && receives.count)
            remove_receive(&receives, random_below(&seed, receives.count));
        else if (messages.count)
            remove_message(&messages, random_below(&seed, messages.count));
    }
    while (receives.count) remove_receive(&receives, 0);
    while (messages.count) remove_message(&messages, 0);
    cr_assert_eq(receives.queue.chains.count + messages.queue.chains.count, 0);
    wf_match_queue_destroy(&receives.queue);
    wf_match_queue_destroy(&messages.queue);
}

Test(match, agrees_with_the_model)
{
    for (int variety = 1; variety <= 27; variety *= 3) run(variety, variety);
}

Test(match, matching_in_order_builds_no_index)
{
    static struct wf_posted receives[1000];
    struct wf_match_queue queue;
    wf_match_queue_init(&queue);
    for (int i = 0; i < 1000; i++) {
        receives[i].entry.envelope = (struct wf_envelope){.tag = i};
        wf_match_append(&queue, &receives[i].entry);
    }
    for (int i = 0; i < 1000; i++) cr_assert_eq(wf_posted_take(&queue, &(struct wf_envelope){.tag = i}), &receives[i]);
    cr_assert_null(queue.chains.slots);
}
