/* What the program's threads are waiting for. A wait is noted only once it has become slow, and is described only when
 * somebody asks. */
#pragma once

#include "engine/progress.h"

/* The public call that this thread made last, of those that may wait. */
extern WF_THREAD_LOCAL const char *wf_this_call;

struct wf_slow_wait {
    int64_t since; /* 0 while it is not noted. */
    struct wf_list node;
    const char *call;
    int thread;
    wf_condition *holds; /* NULL for a meeting. */
    void *argument;
    bool timed;
};

void wf_slow_wait_begin(struct wf_slow_wait *wait, wf_condition *holds, void *argument, int64_t deadline, int64_t now);
void wf_slow_wait_end(struct wf_slow_wait *wait);

/* A loop of tests has found nothing `count` times running, and has done nothing but yield since `now`. */
void wf_note_empty_polls(unsigned count, int64_t now);

/* Around a wait for all of the job's ranks to come to the same point. */
void wf_meeting_enter(bool last);
void wf_meeting_leave(void);

/* In all. It advances only while the meter is on. */
int64_t wf_time_waited(int64_t now);

extern struct wf_waits {
    struct wf_list slow;
    struct wf_polling {
        const char *call;
        int64_t since, latest;
        unsigned count, completions;
    } polling;
    unsigned meetings;     /* How many this process has entered. */
    bool finishing;        /* The latest was the job's last. */
    _Atomic bool threaded; /* An interface lets other threads make calls while one waits. */
} wf_waits;

/* ---- Describing a wait. One that has no description may end at any time, for all that the asker knows. ---- */

/* A wait needs all that is added, unless this is called. */
void wf_needs_any_one(struct wf_needs *needs);

/* NULL, and a request that is done, add nothing. */
void wf_needs_request(struct wf_needs *needs, const struct wf_request *request);

/* A message that has not come, for a probe. */
void wf_needs_message(struct wf_needs *needs, const struct wf_comm *comm, int source, int tag);

/* A receive for a message to the process itself. */
void wf_needs_own_receive(struct wf_needs *needs, const struct wf_envelope *envelope);

/* What the present request adds belongs to a collective that this call began. */
void wf_needs_name(struct wf_needs *needs, const char *call);

/* For the ops of requests. */
void wf_send_describe(const struct wf_request *request, struct wf_needs *needs);
void wf_receive_describe(const struct wf_request *request, struct wf_needs *needs);

struct wf_describer {
    wf_condition *holds;
    void (*describe)(void *argument, struct wf_needs *needs);
    struct wf_describer *next;
};

void wf_describer_add(struct wf_describer *describer);

/* At file scope: pairs a condition with its description when the library loads, so that a wait pays nothing for it. */
#define WF_DESCRIBE_CONDITION(holds, describe)                                                                         \
    __attribute__((constructor)) static void describe_##holds(void)                                                    \
    {                                                                                                                  \
        static struct wf_describer describer = {holds, describe, NULL};                                                \
        wf_describer_add(&describer);                                                                                  \
    }

/* False if the condition has no description. */
bool wf_describe_wait(const struct wf_slow_wait *wait, struct wf_needs *needs);
