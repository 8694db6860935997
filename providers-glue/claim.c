#include "providers-glue/claim.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static socklen_t make_address(const char *kind, uint64_t number, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "weft-%s-%" PRIu64, kind, number);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

int wf_claim(const char *kind, uint64_t number)
{
    struct sockaddr_un address;
    socklen_t length = make_address(kind, number, &address);
    int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (claim < 0) return -1;
    /* It listens only so that others can ask the kernel whose it is. */
    if (bind(claim, (struct sockaddr *)&address, length) == 0 && listen(claim, SOMAXCONN) == 0) return claim;
    int cause = errno;
    close(claim);
    errno = cause;
    return -1;
}

bool wf_claim_is_ours(const char *kind, uint64_t number)
{
    struct sockaddr_un address;
    socklen_t length = make_address(kind, number, &address);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (probe < 0) return false;
    struct ucred holder;
    bool ours;
    if (connect(probe, (struct sockaddr *)&address, length) != 0)
        ours = errno == EAGAIN; /* Earlier probes have filled the queue. */
    else
        ours = getsockopt(probe, SOL_SOCKET, SO_PEERCRED, &holder, &(socklen_t){sizeof holder}) == 0 &&
               holder.uid == geteuid();
    close(probe);
    return ours;
}
