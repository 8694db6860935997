/* Waiting, and making progress meanwhile. */
#pragma once

#include "engine/request.h"
#include "providers-glue/list.h"

/* Looks once for news, without waiting. */
void wf_progress_poll(void);

/* Takes in all the news that there is, before a verdict that it might change. Keeps the baton. */
void wf_progress_catch_up(void);

/* Waits until `holds` is true or wf_now() reaches `deadline` (WF_NEVER, or 0 to poll once); returns whether it holds.
 * Any thread may evaluate `holds`, with the baton. It can only become true through a completion, an arrival or
 * wf_progress_notify().
 */
typedef bool wf_condition(void *argument);
bool wf_wait_until(wf_condition *holds, void *argument, int64_t deadline);

/* Tells sleeping waiters that their conditions may have changed. */
void wf_progress_notify(void);

/* `keep_cpu` says that no other rank on this CPU can go on before the request is done, so yielding is no use. */
void wf_await(struct wf_request *request, bool keep_cpu);

/* Waits for a request and returns wf_request_status(). */
wf_status wf_wait(struct wf_request *request);

/* The same, and frees it. NULL, a send that finished at once, gives WF_OK. `outcome` may be NULL. */
wf_status wf_finish(struct wf_request *request, struct wf_outcome *outcome);

/* The caller leaves work that should advance while it computes: the progress thread will look soon. */
void wf_progress_leave_work(void);

/* The same if any link has work, and no waiter is seeing to it. */
void wf_progress_leave_pending(void);

/* Sends what is held. Every wait and test starts with this, though its requests be done. */
void wf_progress_flush(void);

/* Someone outside the library who is to hear once of the next completion, arrival or errand. */
struct wf_sleeper {
    struct wf_list node;
    wf_condition *holds; /* NULL for anything at all. */
    void *argument;
    void (*wake)(struct wf_sleeper *sleeper);
};

/* Has the progress thread take over at once. False, and does nothing, if an errand is waiting. */
bool wf_progress_add_sleeper(struct wf_sleeper *sleeper);

/* Work that calls user code. The next application thread that waits or polls runs it, without the baton. */
struct wf_errand {
    struct wf_list node;
    void (*run)(struct wf_errand *errand);
};

void wf_errand_post(struct wf_errand *errand);
