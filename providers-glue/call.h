/* Calls: plain TCP connections that find out what libfabric never tells, such as whether and why an address is out of
 * reach. They sit out failures that may pass, and back off meanwhile. The peer's kernel answers for it, so a process
 * that is slow or stopped fails no call. None of this blocks, and all of it needs one lock. */
#pragma once

#include "providers-glue/beacon.h"
#include "providers-glue/path.h"

struct wf_call;

struct wf_call_result {
    int error;                               /* 0, or the errno of the best path. The cause tells of all. */
    union wf_socket_address address, caller; /* Where the beacon answered, and whom it saw calling. */
};

/* Runs once, from wf_calls_attend(). The call is gone by then. */
typedef void wf_call_ended(void *owner, const struct wf_call_result *result);

/* The descriptor is readable while wf_calls_attend() has work. A call fails after `patience` without an answer. */
wf_status wf_calls_start(const struct wf_contact *ours, int64_t patience, int *descriptor);
void wf_calls_attend(void);
void wf_calls_stop(void);

/* Asks for a process at its beacon's port, adding a path whenever those before it are slow to answer. NULL when memory
 * runs out. */
struct wf_call *wf_call_search(const struct wf_paths *paths, uint16_t port, struct wf_beacon_query query,
                               wf_call_ended *ended, void *owner);

/* Holds a silent connection to a listener, and ends only by failing: when the process ends or its host falls silent. */
struct wf_call *wf_call_hold(const union wf_socket_address *listener, wf_call_ended *ended, void *owner);

/* Both take NULL too. */
bool wf_call_is_connected(const struct wf_call *call);
void wf_call_cancel(struct wf_call *call);
