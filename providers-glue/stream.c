#include "providers-glue/stream.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

static wf_status check_socket(int socket)
{
    int type;
    if (getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}))
        return wf_fail(WF_ERR_ARG, "descriptor %d cannot be used: %m", socket);
    return type == SOCK_STREAM ? WF_OK : wf_fail(WF_ERR_ARG, "descriptor %d is not a stream socket", socket);
}

static wf_status move(int socket, short direction, char *bytes, size_t size)
{
    while (size) {
        ssize_t moved = direction == POLLOUT ? send(socket, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL)
                                             : recv(socket, bytes, size, MSG_DONTWAIT);
        if (moved > 0)
            bytes += moved, size -= (size_t)moved;
        else if (moved == 0 || errno == EPIPE || errno == ECONNRESET)
            return wf_fail(WF_ERR_PORT, "the other end has closed the socket");
        else if (errno == EAGAIN || errno == EINTR)
            poll(&(struct pollfd){.fd = socket, .events = direction}, 1, -1);
        else
            return wf_fail(WF_ERR_ARG, "descriptor %d cannot be used: %m", socket);
    }
    return WF_OK;
}

wf_status wf_stream_trade(int socket, const void *ours, void *theirs, size_t size)
{
    wf_status status = check_socket(socket);
    if (!status) status = move(socket, POLLOUT, (char *)ours, size);
    return status ? status : move(socket, POLLIN, theirs, size);
}
