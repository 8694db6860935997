#include "providers-glue/host.h"

#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "providers-glue/hash.h"

/* Neither part would do alone: hosts may share a name, and containers share a boot. */
uint64_t wf_host_key(void)
{
    struct utsname system = {0};
    uname(&system);
    uint64_t key = wf_hash(0, system.nodename, strlen(system.nodename));

    char boot[64];
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file < 0) return key;
    ssize_t length = read(file, boot, sizeof boot);
    close(file);
    return length > 0 ? wf_hash(key, boot, length) : key;
}
