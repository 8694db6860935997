#include "providers-glue/verbs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "providers-glue/registration.h"

#define QUOTED(text) #text
#define TEXT_OF(number) QUOTED(number)

enum {
    PROVIDER_BYTES = 80 * WF_MIB, /* Its queues, and two pools of 17 MiB that may each have to double. */
    LEAST_LOCKED = 128 * WF_MIB,
};

static const struct {
    const char *name, *value;
    bool forced; /* Otherwise it is only a default. */
} variables[] = {
    /* Its cache of registrations patches libc to learn of unmapping, and corrupts data whenever that is bypassed. */
    {"FI_MR_CACHE_MAX_COUNT", "0", true},
    /* With a receive queue for each connection, closing one that has an unread message crashes. Sharing one queue also
     * saves 2 MiB of buffers a peer. */
    {"FI_OFI_RXM_USE_SRX", "1", true},
    /* Packets must go in one piece to stay in order, and bulk must not be copied in segments. */
    {"FI_OFI_RXM_BUFFER_SIZE", TEXT_OF(WF_RXM_EAGER_BYTES), true},
    {"FI_OFI_RXM_SAR_LIMIT", TEXT_OF(WF_RXM_EAGER_BYTES), true},
    /* Its completion queue has 128 entries for each of this many peers, and some devices stop at 32,767. Further peers
     * share the entries. */
    {"FI_UNIVERSE_SIZE", "128", false},
    {"FI_OFI_RXM_MSG_RX_SIZE", "512", false},
    /* Microseconds for which a new connection goes unanswered, while it keeps the sleeper awake. */
    {"FI_OFI_RXM_CM_PROGRESS_INTERVAL", "1000", false},
};

/* Before Linux 5.12, fork() could leave registered pages to the child and give the parent copies. The cure hides those
 * pages from the child, so it is not for kernels that do without. */
static bool fork_needs_care(void)
{
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, "5.12") < 0;
}

void wf_verbs_configure(void)
{
    for (size_t i = 0; i < WF_LENGTH(variables); i++)
        setenv(variables[i].name, variables[i].value, variables[i].forced);
    if (fork_needs_care()) setenv("RDMAV_FORK_SAFE", "1", 0);
}

/* SIZE_MAX if there is none. Only the kernel knows whether it binds this process, so ask for more, with no pages. */
static size_t lock_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) || limit.rlim_cur > PTRDIFF_MAX) return SIZE_MAX;
    size_t more = limit.rlim_cur + WF_MIB;
    void *trial = mmap(NULL, more, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
    if (trial == MAP_FAILED) return limit.rlim_cur;
    munmap(trial, more);
    return SIZE_MAX;
}

wf_status wf_verbs_cannot_lock(void)
{
    size_t limit = lock_limit();
    if (limit == SIZE_MAX) return wf_fail(WF_ERR_NO_MEMORY, "the RDMA device can register no more memory");
    return wf_fail(WF_ERR_NO_MEMORY,
                   "the memlock limit of %zu KiB is too low for verbs: raise it to unlimited, or to at least %zu KiB "
                   "(`ulimit -l`; memlock in /etc/security/limits.conf, or LimitMEMLOCK for slurmd's or sshd's "
                   "service), or set WEFT_PROVIDER=tcp",
                   limit / WF_KIB, WF_MAX(2 * limit * (limit >= LEAST_LOCKED), (size_t)LEAST_LOCKED) / WF_KIB);
}

wf_status wf_verbs_reserve_memory(void)
{
    struct rlimit limits;
    if (getrlimit(RLIMIT_MEMLOCK, &limits) == 0) {
        limits.rlim_cur = limits.rlim_max;
        setrlimit(RLIMIT_MEMLOCK, &limits);
    }
    size_t limit = lock_limit();
    if (limit < LEAST_LOCKED) return wf_verbs_cannot_lock();
    wf_registrations_limit(limit - PROVIDER_BYTES);
    return WF_OK;
}
