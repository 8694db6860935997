#include "providers-glue/process.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "providers-glue/hash.h"

uint64_t wf_network_stack_key(void)
{
    char kernel[256] = "";
    struct stat network = {0};
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file < 0 || read(file, kernel, sizeof kernel) <= 0) gethostname(kernel, sizeof kernel);
    if (file >= 0) close(file);
    stat("/proc/self/ns/net", &network);
    return wf_hash(network.st_ino, kernel, sizeof kernel);
}

uint64_t wf_neighbourhood_key(void)
{
    return wf_hash(wf_network_stack_key(), &(uid_t){geteuid()}, sizeof(uid_t));
}

bool wf_process_lives(int pid)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/exe", pid);
    return access(path, F_OK) == 0;
}

void wf_raise_descriptor_limit(void)
{
    enum { ENOUGH = 65536 }; /* Programs that close every possible descriptor crawl under a huge limit. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) || limit.rlim_cur >= ENOUGH) return;
    limit.rlim_cur = WF_MIN(limit.rlim_max, ENOUGH);
    setrlimit(RLIMIT_NOFILE, &limit);
}

wf_status wf_thread_start_with(pthread_t *thread, const char *name, void *(*body)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, body, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error) return wf_fail(WF_ERR_SYSTEM, "cannot start the thread %s: %s", name, strerror(error));
    pthread_setname_np(*thread, name);
    return WF_OK;
}

/* Since Linux 6.12 a thread with a shorter time slice preempts on waking. Earlier kernels ignore the request. */
void wf_thread_prefer_prompt(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0}; /* struct sched_attr, which glibc does not declare. */
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) || attributes.policy != SCHED_OTHER) return;
    attributes.runtime = 100 * WF_US;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void wf_thread_move_to(int place, int count)
{
    cpu_set_t allowed, one;
    if (sched_getaffinity(0, sizeof allowed, &allowed)) return;
    int cpu = 0;
    for (int skip = place * CPU_COUNT(&allowed) / count; !CPU_ISSET(cpu, &allowed) || skip-- > 0;) cpu++;
    if (cpu == sched_getcpu()) return;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (sched_setaffinity(0, sizeof one, &one) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

void wf_futex_wait(atomic_int *word, int64_t deadline)
{
    struct timespec until = wf_timespec(deadline);
    syscall(SYS_futex, word, FUTEX_WAIT_BITSET_PRIVATE, 0, deadline == WF_NEVER ? NULL : &until, NULL,
            FUTEX_BITSET_MATCH_ANY);
}

void wf_futex_wake(atomic_int *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}
