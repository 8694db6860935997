/* Names that one process of a host can hold at a time. A claim is an abstract socket: it leaves no file, and ends when
 * its descriptor is closed, however the holder ends. */
#pragma once

#include "providers-glue/base.h"

/* A descriptor that is closed on exec, or -1 with errno set, to EADDRINUSE if the name is held. */
int wf_claim(const char *kind, uint64_t number);

/* Whether a process of this user holds the name. */
bool wf_claim_is_ours(const char *kind, uint64_t number);
