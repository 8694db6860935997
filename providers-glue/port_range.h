/* The TCP ports on which this process may listen. */
#pragma once

#include "providers-glue/status.h"

/* Takes WEFT_PORT_RANGE's value, or NULL to let the kernel choose. */
wf_status wf_port_range_set(const char *text);

int wf_port_range_size(void);

/* Tries to listen on a port, or on any if that is 0, and sets *taken if it fails because another socket has it. */
typedef wf_status wf_port_attempt(uint16_t port, void *argument, bool *taken);

/* Makes attempts until one finds its port free. */
wf_status wf_port_range_try(wf_port_attempt *attempt, void *argument);
