/* Pausing and resuming the job. */
#include "engine/pause.h"

#include <stdio.h>

#include "api/native/native.h"
#include "engine/inspect/pausing.h"
#include "engine/progress.h"

struct caller {
    struct wf_pause_waiter waiter;
    bool done;
    wf_status status;
    char cause[WF_ERROR_TEXT_SIZE];
};

static void tell(struct wf_pause_waiter *waiter, wf_status status)
{
    struct caller *caller = WF_CONTAINER(waiter, struct caller, waiter);
    snprintf(caller->cause, sizeof caller->cause, "%s", wf_last_error());
    caller->status = status;
    caller->done = true;
    wf_progress_notify();
}

static bool is_done(void *caller)
{
    return ((struct caller *)caller)->done;
}

static wf_status ask(void (*begin)(struct wf_pause_waiter *waiter, int64_t deadline), double timeout)
{
    struct caller caller = {.waiter = {.done = tell, .is_program = true}};
    begin(&caller.waiter, wf_deadline(timeout));
    wf_wait_until(is_done, &caller, WF_NEVER);
    return caller.status ? wf_fail(caller.status, "%s", caller.cause) : WF_OK;
}

/* Another leader is reached over the control channel. */
static wf_status resume(double timeout)
{
    enum wf_pause_state state = wf_pause_state();
    if (state == WF_RUNNING || state == WF_RESUMING || wf_pause_is_led_here()) return ask(wf_resume, timeout);
    int64_t patience = wf_deadline(timeout) - wf_now();
    wf_baton_give();
    wf_status status = wf_job_resume_by_id(wf_this_process.job, patience);
    wf_baton_take();
    return status;
}

weft_status weft_pause(double timeout)
{
    wf_status status = wf_native_enter();
    return wf_native_leave(status ? status : ask(wf_pause, timeout));
}

weft_status weft_resume(double timeout)
{
    wf_status status = wf_native_enter();
    return wf_native_leave(status ? status : resume(timeout));
}
