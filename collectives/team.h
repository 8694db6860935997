/* Teams: the members over which an algorithm runs, numbered so that a root is member 0. */
#pragma once

#include "collectives/schedule.h"

/* Where the members are. Each of them gets the same answer. */
enum wf_spread {
    WF_SPREAD_UNASKED,
    WF_SCATTERED, /* Over several jobs, or a host each, or too few to matter. */
    WF_ONE_HOST,
    WF_CROWDED,  /* On one host, whose ranks outnumber its CPUs. */
    WF_CLUSTERED /* Several hosts, some with several members. */
};

struct wf_team {
    struct wf_comm *comm;
    int tag;
    int size, rank; /* WF_NOT_MEMBER if this process is outside. */
    enum wf_spread spread;

    /* Member i is entry (first + i) % wrap of `ranks`, or that number itself if there is no such list. */
    const int *ranks;
    int first, wrap;
    int head; /* The rank of member 0, which need not be in the list. */
};

static inline struct wf_route wf_member(const struct wf_team *team, int member)
{
    int at = team->first + member;
    if (at >= team->wrap) at -= team->wrap;
    if (WF_UNLIKELY(team->ranks)) at = member ? team->ranks[at] : team->head;
    return (struct wf_route){team->comm, team->tag, at};
}

/* The member so far from this one, going round. The distance is at most the size, either way. */
static inline int wf_member_at(const struct wf_team *team, int distance)
{
    int member = team->rank + distance;
    return member < 0 ? member + team->size : member >= team->size ? member - team->size : member;
}

/* Those whom ranks in the call name: in an intercommunicator, the other side. */
static inline struct wf_team wf_peers_team(const struct wf_schedule *s)
{
    struct wf_comm *comm = s->comm;
    int size = comm->remote->size, rank = wf_comm_is_inter(comm) ? WF_NOT_MEMBER : comm->rank;
    return (struct wf_team){.comm = comm, .tag = s->tag, .size = size, .rank = rank, .wrap = size};
}

/* The local group, starting from its rank `root`. */
static inline struct wf_team wf_local_team(const struct wf_schedule *s, int root)
{
    struct wf_comm *comm = s->comm;
    bool inter = wf_comm_is_inter(comm);
    int size = comm->local->size;
    return (struct wf_team){.comm = inter ? comm->side : comm,
                            .tag = inter ? s->side_tag : s->tag,
                            .size = size,
                            .rank = comm->rank - root + (comm->rank < root ? size : 0),
                            .first = root,
                            .wrap = size};
}

static inline struct wf_route wf_peer(const struct wf_schedule *s, int rank)
{
    return (struct wf_route){s->comm, s->tag, rank};
}

/* Works out the spread of a whole local group. The first time in a job that spans hosts, it lets go of the baton. */
enum wf_spread wf_local_spread(struct wf_schedule *s);

static inline enum wf_spread wf_spread(struct wf_schedule *s, const struct wf_team *team)
{
    return team->size <= 2 ? WF_SCATTERED : team->spread ? team->spread : wf_local_spread(s);
}

/* A WF_CLUSTERED team as two levels. Its root leads its host, and is the root of the leaders. */
struct wf_levels {
    struct wf_team host, leaders;
    bool in_order; /* Given root 0, going through the hosts goes through the ranks in order. */
};

struct wf_levels wf_team_levels(const struct wf_schedule *s, const struct wf_team *team);

/* The same for a WF_CROWDED team, with CPUs for hosts. False if too few members are known to share one. */
bool wf_team_levels_by_cpu(struct wf_schedule *s, const struct wf_team *team, struct wf_levels *levels);

/* Around the steps between those leaders, during which all others on their CPUs wait for them. */
void wf_team_keep_cpu(struct wf_schedule *s, bool keep);
