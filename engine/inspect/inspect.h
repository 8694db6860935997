/* Looking into a running process: all that the engine has to start and stop for it. */
#pragma once

#include "providers-glue/status.h"

/* A question about rivals is a list of ranks, as ints. Those answer with a struct wf_rivals after this long. */
#define WF_RIVALS_WATCHED_FOR (400 * WF_MS)

/* After the endpoints have opened, and before the card is published. */
wf_status wf_inspect_start(void);
void wf_inspect_stop(void);
