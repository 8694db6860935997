/* A job's CPUs. They are claimed from all other jobs on the host, any user's, for as long as the job runs. */
#pragma once

#include "api/tools/mpiexec/placement.h"

#include <sched.h>

struct binding;

/* NULL if the job is to run unbound, which the other calls accept. `label` goes before "rank N" in the report. */
struct binding *binding_claim(const struct policy *policy, int ranks, const char *label);
void binding_release(struct binding *binding);

/* The same without claims or a report, so that separate processes arrive at the same. */
struct binding *binding_plan(const struct policy *policy, int ranks);

void binding_report(const struct binding *binding, int rank, const char *who);

/* "NAME=value", which tells the rank where its progress thread is to run. The caller frees it. */
char *binding_variable(const struct binding *binding, int rank);

/* The rank's mask for sched_setaffinity, to be freed with CPU_FREE, or NULL. */
cpu_set_t *binding_mask(const struct binding *binding, int rank, size_t *bytes);
