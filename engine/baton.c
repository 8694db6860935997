#include "engine/baton.h"

#include <pthread.h>
#include <sched.h>

#include "providers-glue/fence.h"

/* Withdrawing a favour costs about as much as this many turns on the mutex. */
enum { TURNS_FOR_FAVOUR = 256 };

WF_THREAD_LOCAL struct wf_baton_claim wf_baton_claim;

static pthread_mutex_t mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static struct wf_baton_claim *favourite, *last_holder;
static unsigned turns_running;

static pthread_key_t exit_key;
static bool has_exit_key;

static void withdraw_favour(void)
{
    atomic_store_explicit(&favourite->favoured, false, memory_order_relaxed);
    wf_fence_threads();
    while (atomic_load_explicit(&favourite->inside, memory_order_acquire)) sched_yield();
    favourite = NULL;
}

/* A claim lives in its thread's own storage, so it must not be the favourite when that goes. */
static void forget_thread(void *claim)
{
    pthread_mutex_lock(&mutex);
    if (favourite == claim) favourite = NULL;
    atomic_store_explicit(&wf_baton_claim.favoured, false, memory_order_relaxed);
    last_holder = NULL;
    pthread_mutex_unlock(&mutex);
}

static void grant_favour(void)
{
    if (!has_exit_key) has_exit_key = pthread_key_create(&exit_key, forget_thread) == 0;
    if (!has_exit_key || !wf_fences_available() || pthread_setspecific(exit_key, &wf_baton_claim) != 0) return;
    favourite = &wf_baton_claim;
    atomic_store_explicit(&favourite->favoured, true, memory_order_relaxed);
}

void wf_baton_take_mutex(void)
{
    atomic_store_explicit(&wf_baton_claim.inside, false, memory_order_release);
    pthread_mutex_lock(&mutex);
    if (favourite) withdraw_favour();
    turns_running = last_holder == &wf_baton_claim ? turns_running + 1 : 0;
    last_holder = &wf_baton_claim;
}

void wf_baton_give_mutex(void)
{
    if (turns_running == TURNS_FOR_FAVOUR) grant_favour();
    pthread_mutex_unlock(&mutex);
}
