#include "providers-glue/thread.h"

#include <errno.h>
#include <signal.h>

wf_status wf_thread_launch(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = error;
    return error ? wf_fail(WF_ERR_SYSTEM, "cannot start a thread: %m") : WF_OK;
}
