/* The sockets on which a process takes questions from its owner. None blocks, and failures are negative errnos. */
#pragma once

#include "providers-glue/address.h"
#include "providers-glue/status.h"

/* All of it is in the name of an abstract socket, which leaves no file and can be listed while its process is stopped.
 */
struct wf_control_name {
    uint64_t job;
    int rank, size;
    uint64_t salt; /* So that nobody can take the name first. */
    int warden;    /* Not in the name: a process in whose network the socket is, or 0 for this one. */
};

/* A job that was restarted in a network of its own is found through a claim of this kind, on its warden's pid. Its
 * original may still run, so from outside it has another id. */
#define WF_OWN_NETWORK_CLAIM "restart"

static inline uint64_t wf_control_seen_job(uint64_t job, int warden)
{
    return job ^ (uint64_t)warden << 32;
}

static inline uint64_t wf_control_own_job(const struct wf_control_name *name)
{
    return wf_control_seen_job(name->job, name->warden);
}

int wf_control_listen(const struct wf_control_name *name);

/* Also for the children that were forked with the descriptor. */
void wf_control_hang_up(int socket);

/* On the local socket, both give -EPERM if the other end is another user's. */
int wf_control_accept(int listener, bool local);
int wf_control_dial(const struct wf_control_name *name, int *pid);

/* The connection is made, or has failed, when it becomes writable. */
int wf_control_dial_network(const union wf_socket_address *address);

/* Both go on from *done. They give 0 once it has reached `size`, and -EAGAIN until then. */
int wf_control_send(int socket, const void *bytes, size_t size, size_t *done);
int wf_control_receive(int socket, void *bytes, size_t size, size_t *done);

/* The names on this host that claim to be this user's, by job and rank, in memory from malloc. */
wf_status wf_control_list(struct wf_control_name **names, size_t *count);
