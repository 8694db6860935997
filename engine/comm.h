/* Communicators, as far as messages need them. collectives/ has the calls that derive new ones. */
#pragma once

#include "engine/group.h"
#include "providers-glue/list.h"

/* A communicator's context has this bit clear, and its collectives use the context with it set. */
#define WF_CONTEXT_COLLECTIVE UINT64_C(1)

/* A persistent collective keeps its tag for ever, so it must not meet a later one when the sequence wraps. */
enum { WF_PERSISTENT_TAG = 1 << 30 };

struct wf_comm {
    uint64_t context;
    struct wf_group *remote; /* Whom ranks in calls name: `local` itself, except in an intercommunicator. */
    struct wf_group *local;
    int rank;
    int references;
    uint32_t collectives; /* How many have been started: the next one's tag. */
    uint64_t derived;     /* How many communicators have been derived by calls collective over this one. */
    struct wf_comm *side; /* In an intercommunicator: a private intracommunicator over `local`. */

    /* The interface's own state, and how to free it when the last reference goes (with the baton held). */
    void *owner;
    void (*free_owner)(void *owner);
    char *const *name; /* Where the interface keeps it, or NULL. */

    struct wf_list node; /* In wf_comms. */
};

extern struct wf_list wf_comms;

/* Holds the groups. `remote` is NULL for an intracommunicator. NULL when memory runs out. */
struct wf_comm *wf_comm_new(uint64_t context, struct wf_group *local, struct wf_group *remote);
void wf_comm_destroy(struct wf_comm *comm);

static inline bool wf_comm_is_inter(const struct wf_comm *comm)
{
    return comm->side != NULL;
}

static inline struct wf_comm *wf_comm_hold(struct wf_comm *comm)
{
    comm->references++;
    return comm;
}

static inline void wf_comm_release(struct wf_comm *comm)
{
    if (WF_UNLIKELY(--comm->references == 0)) wf_comm_destroy(comm);
}
