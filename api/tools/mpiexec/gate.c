#include "api/tools/mpiexec/gate.h"

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SILENCE_S = 3600, GREETING_US = 100000 };

union endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static struct {
    bool in_place;
    bool knows_owners; /* Some sandboxes have no sock_diag. The job's secret name is then the only guard. */
} gate;

static void copy_endpoint(const union endpoint *from, uint32_t address[4], uint16_t *port)
{
    bool v4 = from->any.sa_family == AF_INET;
    *port = v4 ? from->v4.sin_port : from->v6.sin6_port;
    if (v4)
        address[0] = from->v4.sin_addr.s_addr;
    else
        memcpy(address, &from->v6.sin6_addr, sizeof from->v6.sin6_addr);
}

/* Asks the kernel whether this user owns the TCP socket at `near` that leads to `far`, and whether it is in `state`.
 * The state matters: a socket that has been closed is reported as root's. */
static bool is_ours(const union endpoint *near, const union endpoint *far, int state)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {.nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = (uint8_t)near->any.sa_family,
         .sdiag_protocol = IPPROTO_TCP,
         .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}},
    };
    copy_endpoint(near, question.body.id.idiag_src, &question.body.id.idiag_sport);
    copy_endpoint(far, question.body.id.idiag_dst, &question.body.id.idiag_dport);
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;

    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (kernel < 0) return false;
    bool answered = write(kernel, &question, sizeof question) == sizeof question &&
                    recv(kernel, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer;
    close(kernel);
    return answered && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY && answer.body.idiag_state == state &&
           answer.body.idiag_uid == geteuid();
}

static bool find_own_end(int descriptor, union endpoint *end)
{
    *end = (union endpoint){0};
    return getsockname(descriptor, &end->any, &(socklen_t){sizeof *end}) == 0 &&
           (end->any.sa_family == AF_INET || end->any.sa_family == AF_INET6);
}

static bool may_enter(int visitor)
{
    union endpoint ours, theirs = {0};
    if (!find_own_end(visitor, &ours) || getpeername(visitor, &theirs.any, &(socklen_t){sizeof theirs}) != 0)
        return false;
    return !gate.knows_owners || is_ours(&theirs, &ours, TCP_ESTABLISHED);
}

/* Connections inherit these options. The kernel keeps a silent one to itself, and a client sends its greeting in one
 * piece, so PMIx has next to nothing to wait for. */
int listen(int fd, int n)
{
    union endpoint own, nobody = {0};
    if (syscall(SYS_listen, fd, n) != 0) return -1;
    if (!find_own_end(fd, &own)) return 0;
    setsockopt(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){SILENCE_S}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = GREETING_US}, sizeof(struct timeval));
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    gate.knows_owners = is_ours(&own, &nobody, TCP_LISTEN);
    gate.in_place = true;
    return 0;
}

/* PMIx stops listening after most errors, so in place of a stranger it gets a socket that leads nowhere. */
int accept(int fd, __SOCKADDR_ARG addr, socklen_t *restrict addr_len)
{
    int visitor = accept4(fd, addr, addr_len, SOCK_CLOEXEC);
    if (visitor < 0 || may_enter(visitor)) return visitor;
    close(visitor);
    return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

/* PMIx 4.2 frees a rank's record twice if it cannot answer the greeting. It copes with a client that is found dead at
 * the next read. */
ssize_t send(int fd, const void *buf, size_t n, int flags)
{
    ssize_t sent = sendto(fd, buf, n, flags | MSG_NOSIGNAL, NULL, 0);
    return sent < 0 && (errno == EPIPE || errno == ECONNRESET) ? (ssize_t)n : sent;
}

/* When the rest of a greeting does not come in time, PMIx 5 would ask again for ever. */
ssize_t recv(int fd, void *buf, size_t n, int flags)
{
    ssize_t received = recvfrom(fd, buf, n, flags, NULL, NULL);
    if (received < 0 && errno == EAGAIN && flags & MSG_WAITALL) errno = ETIMEDOUT;
    return received;
}

bool gate_is_in_place(void)
{
    return gate.in_place;
}
