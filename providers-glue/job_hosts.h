/* Which ranks of this job share a host, as PMIx tells it. */
#pragma once

#include "providers-glue/status.h"

/* Gives a table that lasts as long as the process: for each of the job's `size` ranks, a number below `size` that
 * stands for its host. NULL if the launcher does not say. Thread-safe. */
wf_status wf_job_hosts(int size, const int **hosts);
