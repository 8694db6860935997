#pragma once

#include <hwloc.h>

/* Adds the CPUs that serve the interrupts of this host's network devices, as far as Linux tells. */
void interrupts_find_cpus(hwloc_bitmap_t cpus);
