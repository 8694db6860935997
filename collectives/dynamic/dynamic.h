/* Spawning, joining and disconnecting. port.h and rendezvous.h have the ports that the first two are built on. */
#pragma once

#include "engine/comm.h"
#include "providers-glue/program.h"

/* What the root of a spawn asks for. */
struct wf_spawn_order {
    wf_status status; /* If its arguments were bad: all members fail with this, and its wf_last_error(). */
    const struct wf_program *programs;
    int count;
    int64_t deadline; /* For the children to initialise. */
};

/* Collective. Tells all members how many processes were asked for, also on failure. */
wf_status wf_comm_spawn(struct wf_comm *comm, int root, const struct wf_spawn_order *order, int *processes,
                        struct wf_comm **made);

/* Collective over the job: connects it to its parent if it has one, the first time that it is called. */
wf_status wf_parent_meet(void);

/* Hands over the intercommunicator that this made. NULL if there is none, or somebody has taken it. */
struct wf_comm *wf_parent_take(void);

/* Connects this process to the one that makes the same call at the other end of a stream socket. It reads no more
 * from the socket than that call writes. */
wf_status wf_comm_join(int socket, struct wf_comm **made);

/* Collective. Waits for this member's sends and for the requests that the program has let go of, then for the other
 * members, and then for those links to close that nothing else needs. Takes over the caller's reference. It cannot
 * fail: a member that is dead has nothing more to say. */
void wf_comm_disconnect(struct wf_comm *comm);
