/* Noticing that a process on this host has gone, which libfabric's own providers never report. */
#pragma once

#include "providers-glue/provider.h"

/* Returns a descriptor that becomes readable when the process ends, or a negative errno if that is known already. */
int wf_sentinel_open(const struct wf_provider *provider, const char *address, int pid);
