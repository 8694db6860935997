/* The report that WEFT_REPORT asks for. Rank 0 writes it, so the hosts need no common file system. */
#pragma once

#include "providers-glue/status.h"

/* Fails in rank 0 if the file cannot be written. */
wf_status wf_report_start(void);

/* Without the baton, before this rank aborts the job: saves what all have counted so far. */
void wf_report_salvage(void);
