/* Alarms: deadlines for operations that nobody need be waiting for. The progress thread rings them. */
#pragma once

#include "providers-glue/list.h"
#include "providers-glue/status.h"

/* It starts zeroed. */
struct wf_alarm {
    struct wf_list node;
    int64_t due;
    void (*ring)(struct wf_alarm *alarm); /* NULL while it is not set. */
};

/* `ring` runs once, under the rules for a request's on_done, when wf_now() has reached `due`. Setting an alarm replaces
 * its earlier setting, and seldom takes a system call. */
void wf_alarm_set(struct wf_alarm *alarm, int64_t due, void (*ring)(struct wf_alarm *alarm));
void wf_alarm_clear(struct wf_alarm *alarm);

wf_status wf_alarms_start(void);
void wf_alarms_stop(void);
