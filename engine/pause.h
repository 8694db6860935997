/* Pausing the job: all links come to rest and all endpoints close, while requests stay as they are.
 *
 * Any rank may lead a pause. It calls the roll (roll_call.h), which holds nobody up and can be called off. If all are
 * ready, each goes through the steps of rest.h, and the job stays paused until the leader lets go. */
#pragma once

#include "engine/alarm.h"

enum wf_pause_state { WF_RUNNING, WF_PAUSING, WF_PAUSED, WF_RESUMING };

enum wf_pause_state wf_pause_state(void);

/* Whether this rank leads the pause that is under way. */
bool wf_pause_is_led_here(void);

/* Someone who waits for the job to pause or to resume. */
struct wf_pause_waiter {
    /* Runs once, perhaps at once, under the rules for a request's on_done. wf_last_error() has a failure's cause. */
    void (*done)(struct wf_pause_waiter *waiter, wf_status status);
    bool is_program; /* Its pause ends when the program finalises. */

    bool resumes;
    struct wf_list node;
    struct wf_alarm timeout;
};

/* A pause that has not finished by the deadline, or that nobody waits for any more, is undone. */
void wf_pause(struct wf_pause_waiter *waiter, int64_t deadline);

/* Ends a pause that this rank leads. Under another's, it only waits. */
void wf_resume(struct wf_pause_waiter *waiter, int64_t deadline);

/* Before `done` has run, which it then does not. */
void wf_pause_withdraw(struct wf_pause_waiter *waiter);

/* Ends the pause that this rank leads, without waiting. */
void wf_pause_let_go(void);

/* Around anything that gives this process's addresses to other jobs, who would not learn the new ones. The first waits
 * for the end of a pause. They are counted. */
void wf_pause_forbid(void);
void wf_pause_allow(void);

/* ---- For engine.c ---- */

void wf_pause_start(void);
void wf_pause_stop(void);

/* Waits until all ranks have called it, as wf_launcher_fence() does. The job can be paused meanwhile. */
wf_status wf_pause_last_fence(void);
