/* Waiting, and making progress meanwhile. */
#pragma once

#include "engine/request.h"
#include "providers-glue/list.h"

/* Looks once for news, without waiting. */
void wf_progress_poll(void);

/* Waits until `holds` is true or wf_now() reaches `deadline` (or WF_NEVER); returns whether it holds. Any thread may
 * evaluate `holds`, with the baton. It can only become true through a completion, an arrival or wf_progress_notify().
 */
typedef bool wf_condition(void *argument);
bool wf_wait_until(wf_condition *holds, void *argument, int64_t deadline);

/* Tells sleeping waiters that their conditions may have changed. */
void wf_progress_notify(void);

/* Waits for a request and returns wf_request_status(). */
wf_status wf_wait(struct wf_request *request);

/* The same, and frees it. NULL, a send that finished at once, gives WF_OK. `outcome` may be NULL. */
wf_status wf_finish(struct wf_request *request, struct wf_outcome *outcome);

/* The caller leaves work that should advance while it computes: the progress thread will look soon. */
void wf_progress_leave_work(void);

/* Work that calls user code. The next application thread that waits or polls runs it, without the baton. */
struct wf_errand {
    struct wf_list node;
    void (*run)(struct wf_errand *errand);
};

void wf_errand_post(struct wf_errand *errand);
