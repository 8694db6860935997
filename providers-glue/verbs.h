/* What libfabric's verbs;ofi_rxm needs of the process before it can be used safely. */
#pragma once

#include "providers-glue/status.h"

/* The longest message that ofi_rxm sends in one piece. */
#define WF_RXM_EAGER_BYTES 16384

/* Before libfabric reads its environment, which is the only way to tell it these things. */
void wf_verbs_configure(void);

/* Raises the soft limit on locked memory, and fails if it is still too low. The provider itself would stall. */
wf_status wf_verbs_reserve_memory(void);

/* WF_ERR_NO_MEMORY, with the limit to raise as the cause. */
WF_COLD wf_status wf_verbs_cannot_lock(void);
