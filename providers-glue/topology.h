/* This host's hardware, as hwloc sees it. It is read at the first call that needs it. Thread-safe. */
#pragma once

#include "providers-glue/status.h"

#include <pthread.h>

/* The object of one type that holds all the CPUs this process is bound to. */
struct wf_place {
    const char *type; /* hwloc's name for it, such as "Package", "NUMANode", "L3Cache" or "Core". Never freed. */
    int index;        /* Comparable between the processes of a host. -1 if no one object holds the binding. */
};

enum { WF_MOST_LEVELS = 24 };

/* `type` is any name that hwloc knows, in any case, with or without "hwloc://" before it.
 * A type that is unknown, or that this host lacks, is no error: it gives the index -1. */
wf_status wf_topology_place(const char *type, struct wf_place *place);

/* The place at each level below the whole machine, widest first. All processes of a host get the same types. */
wf_status wf_topology_places(struct wf_place places[WF_MOST_LEVELS], int *count);

/* A few lines for people, each ending in a newline. */
wf_status wf_topology_describe(char *text, size_t size);

/* Moves one of Weft's threads to the CPUs of a list like "2,6-7", unless that is NULL or empty. It reads no topology.
 */
void wf_topology_set_aside(pthread_t thread, const char *cpus);

/* The CPUs of the program's own threads, wherever Weft's are. The caller frees them. */
struct hwloc_bitmap_s;
wf_status wf_topology_binding(struct hwloc_bitmap_s **binding);

const char *wf_hwloc_version(void);

/* For callers of hwloc itself. It is shared, so it must not be changed. NULL if it cannot be read. */
struct hwloc_topology *wf_topology(void);
