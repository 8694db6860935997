/* Looking into a running process: all that the engine has to start and stop for it. */
#pragma once

#include "providers-glue/status.h"

/* After the endpoints have opened, and before the card is published. */
wf_status wf_inspect_start(void);
void wf_inspect_stop(void);
