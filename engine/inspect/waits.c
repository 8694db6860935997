#include "engine/inspect/waits.h"

#include "engine/baton.h"
#include "engine/inspect/meter.h"
#include "providers-glue/threads.h"

#define TIGHT_POLL (2 * WF_US) /* A loop that takes longer for a turn does other work too. */

WF_THREAD_LOCAL const char *wf_this_call;
struct wf_waits wf_waits = {.slow = WF_LIST_EMPTY(wf_waits.slow)};

static int64_t waited, waiting_since; /* A process waits while any of its threads does. */
static struct wf_describer *describers;
static struct wf_slow_wait meeting;

WF_NOINLINE void wf_slow_wait_begin(struct wf_slow_wait *wait, wf_condition *holds, void *argument, int64_t deadline,
                                    int64_t now)
{
    if (wf_list_is_empty(&wf_waits.slow)) waiting_since = now;
    *wait = (struct wf_slow_wait){.since = now,
                                  .call = wf_this_call,
                                  .thread = wf_thread_id(),
                                  .holds = holds,
                                  .argument = argument,
                                  .timed = deadline != WF_NEVER};
    wf_list_append(&wf_waits.slow, &wait->node);
}

WF_NOINLINE void wf_slow_wait_end(struct wf_slow_wait *wait)
{
    wait->since = 0;
    wf_list_remove(&wait->node);
    if (wf_meter.on && wf_list_is_empty(&wf_waits.slow)) waited += wf_now() - waiting_since;
}

int64_t wf_time_waited(int64_t now)
{
    return waited + (wf_list_is_empty(&wf_waits.slow) ? 0 : now - waiting_since);
}

WF_NOINLINE void wf_note_empty_polls(unsigned count, int64_t now)
{
    struct wf_polling *polling = &wf_waits.polling;
    bool goes_on = polling->since && count > polling->count && polling->completions == wf_requests.completions;
    bool tight = goes_on && now - polling->latest < (count - polling->count) * TIGHT_POLL;
    int64_t end = wf_meter.on ? wf_now() : now;
    if (wf_meter.on && wf_list_is_empty(&wf_waits.slow)) waited += end - (tight ? polling->latest : now);
    *polling = (struct wf_polling){wf_this_call, goes_on ? polling->since : now, end, count, wf_requests.completions};
}

void wf_meeting_enter(bool last)
{
    wf_waits.meetings++;
    wf_waits.finishing = last;
    wf_slow_wait_begin(&meeting, NULL, NULL, WF_NEVER, wf_now());
}

void wf_meeting_leave(void)
{
    wf_slow_wait_end(&meeting);
}

void wf_describer_add(struct wf_describer *describer)
{
    wf_baton_take();
    describer->next = describers;
    describers = describer;
    wf_baton_give();
}

bool wf_describe_wait(const struct wf_slow_wait *wait, struct wf_needs *needs)
{
    const struct wf_describer *describer = describers;
    while (describer && describer->holds != wait->holds) describer = describer->next;
    if (describer) describer->describe(wait->argument, needs);
    return describer != NULL;
}
