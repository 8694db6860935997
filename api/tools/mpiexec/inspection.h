/* What mpiexec has the `weft` command do before it ends a job. These block for a few seconds at most, and are silent
 * about a job that cannot be asked, such as one of plain programs. */
#pragma once

#include <sys/types.h>

#include "api/tools/mpiexec/layout.h"

/* Before any rank starts: adds this process's mark and the report's path to the variables of all. */
void inspection_prepare(struct options *options, const struct layout *layout);

/* Prints what `weft why` says of the job of this rank, or with 0, of the job on the command line. */
void inspection_explain(pid_t rank);

/* If the job on the command line records a report, saves what it has counted. Only the first call does anything. */
void inspection_save_report(bool at_timeout);
