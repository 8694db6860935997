/* Choosing a grid's extents. */
#pragma once

#include "providers-glue/status.h"

/* Replaces the zeros in `extents` with falling factors that make the product `points`, and whose largest and smallest
 * are as close as can be. Fails with WF_ERR_ARG if there are none. Needs no baton. */
wf_status wf_balance_extents(int points, int dimensions, int *extents);
