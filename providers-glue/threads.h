/* What the threads of this process are doing. */
#pragma once

#include "providers-glue/base.h"

/* This thread's id, without a system call after the first. */
int wf_thread_id(void);

/* Counts the program's threads that are not `excused`, except those that sleep until another of its threads acts: on a
 * lock, a condition or a join, with no timeout. *switches gets a sum that changes whenever one of those has run. */
unsigned wf_threads_awake(bool (*excused)(int thread), uint64_t *switches);
