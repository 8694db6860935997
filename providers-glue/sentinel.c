#include "providers-glue/sentinel.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "providers-glue/interface.h"
#include "providers-glue/ring/segment.h"

static void set_option(int connection, int level, int name, int value)
{
    setsockopt(connection, level, name, &value, sizeof value);
}

/* A silent connection to the provider's listener. The peer's kernel answers for it, and closes it when it dies. */
static int call_listener(const char *address, int patience_s)
{
    union wf_socket_address listener;
    memcpy(&listener, address, sizeof listener);
    int connection = socket(listener.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection < 0) return -errno;
    set_option(connection, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(connection, IPPROTO_TCP, TCP_KEEPIDLE, WF_MAX(patience_s / 3, 1));
    set_option(connection, IPPROTO_TCP, TCP_KEEPINTVL, WF_MAX(patience_s / 10, 1));
    set_option(connection, IPPROTO_TCP, TCP_USER_TIMEOUT, patience_s * 1000);
    if (connect(connection, &listener.any, (socklen_t)wf_address_size(&listener)) == 0 || errno == EINPROGRESS)
        return connection;
    int error = errno;
    close(connection);
    return -error;
}

int wf_sentinel_open(const struct wf_provider *provider, const char *address, int pid, int patience_s)
{
    if (!provider->one_host) return call_listener(address, patience_s);
    if (provider->id == WF_PROVIDER_RING) {
        /* Likewise a connection that never sends its greeting. Unlike a pid, it works across containers. */
        uint64_t name;
        memcpy(&name, address, sizeof name);
        return wf_ring_dial(name, &pid);
    }
    int process = pidfd_open(pid, 0);
    return process < 0 ? -errno : process;
}

int wf_sentinel_cause(int sentinel)
{
    int error = 0;
    socklen_t size = sizeof error;
    if (getsockopt(sentinel, SOL_SOCKET, SO_ERROR, &error, &size)) return ESRCH;
    return error ? error : ECONNRESET;
}
