/* Noticing that a process has gone, which libfabric's own providers never report. */
#pragma once

#include "providers-glue/fabric.h"

/* Returns a descriptor that becomes readable when the process ends or its host has not answered for `patience_s`, or
 * a negative errno if that is known already. A process that is slow or stopped does not set it off. */
int wf_sentinel_open(const struct wf_provider *provider, const char *address, int pid, int patience_s);

/* Why it became readable, as a positive errno. */
int wf_sentinel_cause(int sentinel);
