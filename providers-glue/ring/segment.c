#include "providers-glue/ring/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { LAYOUT_VERSION = 1 };

static int close_with(int descriptor, int error)
{
    close(descriptor);
    return -error;
}

void *wf_ring_segment_map(int descriptor, size_t bytes)
{
    struct stat file;
    int seals = fcntl(descriptor, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(descriptor, &file) || (size_t)file.st_size != bytes) return NULL;
    /* Writable though a pool is only read: processors fetch read-only lines as shared, which slows their next write. */
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory == MAP_FAILED) return NULL;
    madvise(memory, bytes, MADV_DONTFORK);
    return memory;
}

int wf_ring_segment_create(size_t bytes, void **memory)
{
    int descriptor = memfd_create("weft-ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (descriptor < 0) return -errno;
    if (ftruncate(descriptor, (off_t)bytes) || fcntl(descriptor, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL))
        return close_with(descriptor, errno);
    *memory = wf_ring_segment_map(descriptor, bytes);
    return *memory ? descriptor : close_with(descriptor, ENOMEM);
}

/* An abstract name, which leaves no file and goes with its socket. */
static socklen_t name_socket(uint64_t address, struct sockaddr_un *name)
{
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(name->sun_path + 1, sizeof name->sun_path - 1, "weft-ring-%016" PRIx64, address);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

static int new_socket(void)
{
    return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int admit(int connection, pid_t *pid)
{
    struct ucred other;
    socklen_t size = sizeof other;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &other, &size)) return close_with(connection, errno);
    if (other.uid != geteuid()) return close_with(connection, EACCES);
    *pid = other.pid;
    return connection;
}

int wf_ring_listen(uint64_t address)
{
    struct sockaddr_un name;
    socklen_t size = name_socket(address, &name);
    int listener = new_socket();
    if (listener < 0) return -errno;
    if (bind(listener, (struct sockaddr *)&name, size) || listen(listener, SOMAXCONN))
        return close_with(listener, errno);
    return listener;
}

int wf_ring_dial(uint64_t address, pid_t *pid)
{
    struct sockaddr_un name;
    socklen_t size = name_socket(address, &name);
    int connection = new_socket();
    if (connection < 0) return -errno;
    if (connect(connection, (struct sockaddr *)&name, size)) return close_with(connection, errno);
    return admit(connection, pid);
}

int wf_ring_accept(int listener)
{
    pid_t pid;
    int connection = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    return connection < 0 ? -errno : admit(connection, &pid);
}

struct greeting {
    char version;
    struct iovec data;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int[WF_RING_GREETING_FILES]))];
};

static struct msghdr describe(struct greeting *greeting)
{
    greeting->data = (struct iovec){&greeting->version, 1};
    return (struct msghdr){.msg_iov = &greeting->data,
                           .msg_iovlen = 1,
                           .msg_control = greeting->control,
                           .msg_controllen = sizeof greeting->control};
}

int wf_ring_send_greeting(int socket, const int files[WF_RING_GREETING_FILES])
{
    struct greeting greeting = {.version = LAYOUT_VERSION};
    struct msghdr message = describe(&greeting);
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof(int[WF_RING_GREETING_FILES]));
    memcpy(CMSG_DATA(rights), files, sizeof(int[WF_RING_GREETING_FILES]));
    if (sendmsg(socket, &message, MSG_NOSIGNAL) == 1) return 0;
    /* The kernel limits the descriptors that one user has in flight; they land soon. */
    return errno == ETOOMANYREFS ? -EAGAIN : errno == EPIPE ? -ECONNREFUSED : -errno;
}

int wf_ring_receive_greeting(int socket, int files[WF_RING_GREETING_FILES])
{
    struct greeting greeting = {0};
    struct msghdr message = describe(&greeting);
    if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) < 0) return -errno;
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (!rights || rights->cmsg_type != SCM_RIGHTS) return -EPROTO;
    size_t count = (rights->cmsg_len - CMSG_LEN(0)) / sizeof(int);
    memcpy(files, CMSG_DATA(rights), count * sizeof(int));
    if (count == WF_RING_GREETING_FILES && greeting.version == LAYOUT_VERSION) return 0;
    for (size_t i = 0; i < count; i++) close(files[i]);
    return -EPROTO;
}
