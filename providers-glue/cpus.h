/* How much of the host this process may use. Unlike the topology, it is cheap enough to ask at every start. */
#pragma once

#include <sys/types.h>

/* The CPUs that this process or `other` (0 for none) may run on, or the cgroup's quota, rounded up, if that is less. */
int wf_usable_cpus(pid_t other);
