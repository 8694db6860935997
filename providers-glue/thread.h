/* The library's own threads, which leave every signal to the application's. */
#pragma once

#include "providers-glue/status.h"

#include <pthread.h>

wf_status wf_thread_launch(pthread_t *thread, void *(*run)(void *), void *argument);
