/* What the engine needs from the operating system about its own process and threads. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "providers-glue/status.h"

/* Equal in processes that have the same addresses: one kernel, one network namespace. */
uint64_t wf_network_stack_key(void);

/* Equal in processes that can reach each other's `ring`: one kernel, one network namespace, one user. */
uint64_t wf_neighbourhood_key(void);

/* Whether a process of this user's is there, and no zombie. Opens no descriptor. */
bool wf_process_lives(int pid);

/* Each peer on the host takes two descriptors. */
void wf_raise_descriptor_limit(void);

/* Starts a thread that blocks all signals. */
wf_status wf_thread_start_with(pthread_t *thread, const char *name, void *(*body)(void *), void *argument);

static inline wf_status wf_thread_start(pthread_t *thread, const char *name, void *(*body)(void *))
{
    return wf_thread_start_with(thread, name, body, NULL);
}

/* Asks the scheduler to run this thread promptly when it wakes, though its core is busy. */
void wf_thread_prefer_prompt(void);

/* Moves this thread to where it belongs if `count` share the CPUs that it may use, neighbours together. It stays free
 * to move on. */
void wf_thread_move_to(int place, int count);

/* Sleeps while *word is 0, at most until wf_now() reaches `deadline`. It may return early. */
void wf_futex_wait(atomic_int *word, int64_t deadline);
void wf_futex_wake(atomic_int *word);

static inline struct timespec wf_timespec(int64_t nanoseconds)
{
    return (struct timespec){nanoseconds / WF_SECOND, nanoseconds % WF_SECOND};
}

static inline void wf_cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}
