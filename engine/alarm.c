#include "engine/alarm.h"

#include <sys/timerfd.h>

#include "engine/service.h"
#include "providers-glue/process.h"

static struct wf_list alarms = WF_LIST_EMPTY(alarms); /* Earliest first. */
static struct wf_service timer = {.descriptor = -1};
static int64_t timer_due; /* No later than the first alarm. It is not put off when that is cleared. */

static struct wf_alarm *alarm_at(struct wf_list *node)
{
    return WF_CONTAINER(node, struct wf_alarm, node);
}

static void set_timer(int64_t due)
{
    struct itimerspec setting = {.it_value = wf_timespec(due == WF_NEVER ? 0 : WF_MAX(due, 1))};
    timerfd_settime(timer.descriptor, TFD_TIMER_ABSTIME, &setting, NULL);
    timer_due = due;
}

void wf_alarm_clear(struct wf_alarm *alarm)
{
    if (alarm->ring) wf_list_remove(&alarm->node);
    alarm->ring = NULL;
}

void wf_alarm_set(struct wf_alarm *alarm, int64_t due, void (*ring)(struct wf_alarm *alarm))
{
    wf_alarm_clear(alarm);
    if (due == WF_NEVER) return;
    struct wf_list *later = &alarms;
    while (later->previous != &alarms && alarm_at(later->previous)->due > due) later = later->previous;
    wf_list_append(later, &alarm->node);
    alarm->due = due;
    alarm->ring = ring;
    if (due < timer_due) set_timer(due);
}

static void ring_those_due(struct wf_service *service WF_UNUSED)
{
    for (int64_t now = wf_now(); !wf_list_is_empty(&alarms) && alarm_at(alarms.next)->due <= now;) {
        struct wf_alarm *alarm = alarm_at(alarms.next);
        void (*ring)(struct wf_alarm *) = alarm->ring;
        wf_alarm_clear(alarm);
        ring(alarm);
    }
    set_timer(wf_list_is_empty(&alarms) ? WF_NEVER : alarm_at(alarms.next)->due);
}

wf_status wf_alarms_start(void)
{
    timer.ready = ring_those_due;
    timer_due = WF_NEVER;
    return wf_service_adopt(&timer, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
}

void wf_alarms_stop(void)
{
    wf_service_close(&timer);
}
