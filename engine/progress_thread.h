/* What the progress thread shares with callers who borrow its work. For the engine alone. */
#pragma once

#include <poll.h>
#include <stdatomic.h>

#include "engine/progress.h"

enum wf_watcher { WF_NO_WATCHER, WF_CALLER_WATCHES, WF_THREAD_WATCHES };

/* The dozing thread reads the atomic ones without the baton. */
extern struct wf_progress {
    uint64_t passes;
    bool passing; /* A pass is under way, further up the stack. */
    bool stirred; /* Something has happened that sleepers have not been told of. */
    bool borrowing;
    atomic_bool callers_active; /* One has waited or tested since this was last cleared. */
    atomic_int spinners;
    _Atomic enum wf_watcher watcher; /* Who sleeps on the endpoints' descriptors. */
    atomic_int yielders, held_bursts;
    bool held_for_threads; /* A send waits for those of other threads, which have yielded the core. */
    struct wf_list sleepers, errands;
} wf_progress;

/* Only the holder of the baton writes these counts, so it needs no locked instruction. */
static inline void wf_progress_count(atomic_int *count, int change)
{
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + change, memory_order_relaxed);
}

/* ---- progress.c ---- */

wf_status wf_progress_start(void);
void wf_progress_stop(void);

/* Moves every link and drains every completion queue, once. Returns whether anything happened. */
bool wf_progress_pass(void);

/* Right after a pass without news, when there is no watcher: sleeps until there may be some, one of `others` is
 * readable, or `deadline`. */
enum { WF_OTHER_DESCRIPTORS = 2 };
void wf_progress_watch(enum wf_watcher who, int64_t idle_since, int64_t deadline, struct pollfd *others);

/* Has the progress thread watch for the sleepers, if nobody does. */
void wf_progress_leave_sleepers(void);

/* Ends that sleep. */
void wf_progress_rouse_watcher(void);

/* ---- progress_thread.c ---- */

wf_status wf_progress_thread_prepare(void);
wf_status wf_progress_thread_start(void);

/* Passes the baton on until the thread has ended. */
void wf_progress_thread_stop(void);
void wf_progress_thread_clean_up(void);

/* Makes the thread look within this time, unless a caller is doing its work then. */
void wf_progress_due(int64_t within);

/* The same if any burst is still held then. */
void wf_progress_due_for_bursts(int64_t within);

/* A caller has stopped watching. */
void wf_progress_thread_unpark(void);
