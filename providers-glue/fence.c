#include "providers-glue/fence.h"

#include <linux/membarrier.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool available;

static bool membarrier(int command)
{
    return syscall(SYS_membarrier, command, 0, 0) == 0;
}

static bool ask_kernel(void)
{
    return membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) &&
           membarrier(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED);
}

static void enrol(void)
{
    available = ask_kernel();
}

void wf_fences_renew(void)
{
    if (available) ask_kernel();
}

bool wf_fences_available(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, enrol);
    return available;
}

void wf_fence_threads(void)
{
    if (!membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) && ask_kernel()) membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED);
}

void wf_fence_processes(void)
{
    membarrier(MEMBARRIER_CMD_GLOBAL_EXPEDITED);
}
