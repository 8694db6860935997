/* Asymmetric fences: the frequent side orders only its compiler, and the rare side fences for both. */
#pragma once

#include "providers-glue/base.h"

/* Whether this process may use them. The first call is quick only while the process has one thread. */
bool wf_fences_available(void);

/* For a process that may have been restored from a checkpoint, which has lost the right to them. */
void wf_fences_renew(void);

/* A full fence in every running thread of this process. */
void wf_fence_threads(void);

/* The same in every process for which wf_fences_available() was true. */
void wf_fence_processes(void);
