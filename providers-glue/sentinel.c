#include "providers-glue/sentinel.h"

#include <errno.h>
#include <string.h>
#include <sys/pidfd.h>

#include "providers-glue/ring/segment.h"

int wf_sentinel_open(const struct wf_provider *provider, const char *address, int pid)
{
    if (provider->id == WF_PROVIDER_RING) {
        /* A connection that never sends its greeting. Unlike a pid, it works across containers. */
        uint64_t name;
        memcpy(&name, address, sizeof name);
        return wf_ring_dial(name, &pid);
    }
    int process = pidfd_open(pid, 0);
    return process < 0 ? -errno : process;
}
