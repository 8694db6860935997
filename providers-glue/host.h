/* Telling hosts apart. */
#pragma once

#include "providers-glue/base.h"

/* The same in all processes of a host, whatever their jobs, and different between hosts. Thread-safe. */
uint64_t wf_host_key(void);
