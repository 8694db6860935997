#include "providers-glue/beacon.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "providers-glue/port_range.h"

/* The kernel keeps a silent caller to itself for this long, so a query is there when its connection is accepted. */
enum { QUERY_PATIENCE_S = 30, LONGEST_QUEUE = 65535 };

struct listener {
    union wf_socket_address address;
    int descriptor;
};

static wf_status listen_on(uint16_t port, void *argument, bool *taken)
{
    struct listener *listener = argument;
    union wf_socket_address *address = &listener->address;
    socklen_t size = (socklen_t)wf_address_size(address);
    wf_address_set_port(address, port);
    int beacon = listener->descriptor = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (beacon >= 0 && !setsockopt(beacon, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) &&
        !setsockopt(beacon, IPPROTO_TCP, TCP_DEFER_ACCEPT, &(int){QUERY_PATIENCE_S}, sizeof(int)) &&
        !bind(beacon, &address->any, size) && !listen(beacon, LONGEST_QUEUE) &&
        !getsockname(beacon, &address->any, &size))
        return WF_OK;
    *taken = errno == EADDRINUSE;
    wf_status status = wf_fail(WF_ERR_SYSTEM, "cannot listen on port %u: %m", port);
    if (beacon >= 0) close(beacon);
    return status;
}

wf_status wf_beacon_open(struct wf_contact *contact, int *beacon)
{
    struct listener listener = {.address = wf_contact_binding(contact)};
    wf_status status = wf_port_range_try(listen_on, &listener);
    if (status) return status;
    contact->beacon_port = wf_address_port(&listener.address);
    *beacon = listener.descriptor;
    return WF_OK;
}

int wf_beacon_answer(int beacon, uint64_t job, int rank)
{
    struct wf_beacon_query query;
    struct wf_beacon_reply reply = {.caller.v6 = {0}};
    int caller = accept4(beacon, &reply.caller.any, &(socklen_t){sizeof reply.caller}, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (caller < 0) return WF_NO_INVITER;
    bool asked = recv(caller, &query, sizeof query, 0) == sizeof query;
    bool found = asked && query.job == job && query.rank == rank;
    if (found) reply.job = job, reply.rank = rank;
    if (asked) (void)send(caller, &reply, sizeof reply, MSG_NOSIGNAL);
    close(caller);
    return found ? query.inviter : WF_NO_INVITER;
}
