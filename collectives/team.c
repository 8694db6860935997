#include "collectives/team.h"

#include <stdlib.h>

#include "collectives/hosts.h"
#include "collectives/tuning.h"
#include "engine/baton.h"
#include "engine/engine.h"
#include "providers-glue/job_hosts.h"

static bool lies_in_this_job(const struct wf_group *group)
{
    for (int run = 0; run < group->run_count; run++)
        if (group->runs[run].job != wf_engine.job.id) return false;
    return true;
}

static enum wf_spread spread_on_one_host(void)
{
    if (wf_tuning.cpus) return wf_tuning.cpus == WF_CPUS_TOO_FEW ? WF_CROWDED : WF_ONE_HOST;
    return wf_engine.job.crowded_cpus ? WF_CROWDED : WF_ONE_HOST;
}

static wf_status find_job_hosts(const int **job_hosts)
{
    static const int *known;
    static bool asked;
    if (!asked) {
        wf_baton_give();
        wf_status status = wf_job_hosts(wf_engine.job.size, job_hosts);
        wf_baton_take();
        if (status) return status;
        known = *job_hosts;
        asked = true;
    }
    *job_hosts = known;
    return WF_OK;
}

static enum wf_spread spread_over_hosts(struct wf_schedule *s, struct wf_group *group)
{
    const int *job_hosts = wf_tuning.hosts;
    wf_status status = job_hosts ? WF_OK : find_job_hosts(&job_hosts);
    if (job_hosts && !s->hosts && !(s->hosts = wf_hosts_of(group, job_hosts))) status = wf_no_memory();
    if (status) wf_schedule_fail(s, status);
    if (!s->hosts || s->hosts->count == group->size) return WF_SCATTERED;
    return s->hosts->count == 1 ? spread_on_one_host() : WF_CLUSTERED;
}

enum wf_spread wf_local_spread(struct wf_schedule *s)
{
    struct wf_group *group = s->comm->local;
    if (!s->hosts && !lies_in_this_job(group)) return WF_SCATTERED;
    if (wf_engine.job.local_size == wf_engine.job.size && !wf_tuning.hosts) return spread_on_one_host();
    return spread_over_hosts(s, group);
}

/* The entries of `ranks`, starting from `first`; this process is at `own`. */
static struct wf_team part_of(const struct wf_team *team, const int *ranks, int count, int first, int own)
{
    return (struct wf_team){.comm = team->comm,
                            .tag = team->tag,
                            .size = count,
                            .rank = own - first + (own < first ? count : 0),
                            .ranks = ranks,
                            .first = first,
                            .wrap = count,
                            .head = ranks[first]};
}

/* 0 if the rank is on another host. */
static int place_here(const struct wf_hosts *hosts, int rank)
{
    for (int place = 0; place < hosts->here_count; place++)
        if (hosts->here[place] == rank) return place;
    return 0;
}

struct wf_levels wf_team_levels(const struct wf_schedule *s, const struct wf_team *team)
{
    const struct wf_hosts *hosts = s->hosts;
    int root = team->first, rank = s->comm->rank;
    struct wf_levels levels = {
        .host = part_of(team, hosts->here, hosts->here_count, place_here(hosts, root), place_here(hosts, rank)),
        .leaders = part_of(team, hosts->leaders, hosts->count, hosts->host_of[root], hosts->host_of[rank]),
        .in_order = hosts->in_order};
    levels.host.spread = spread_on_one_host();
    levels.leaders.spread = WF_SCATTERED;
    levels.leaders.head = root;
    if (levels.host.rank != 0) levels.leaders.rank = WF_NOT_MEMBER;
    return levels;
}

/* As waiters spread themselves. NULL when memory runs out. */
static const int *job_cpus(void)
{
    static int *cpus;
    const struct wf_job *job = &wf_engine.job;
    if (cpus || !(cpus = calloc((size_t)job->size, sizeof *cpus))) return cpus;
    for (int rank = 0; rank < job->size; rank++) cpus[rank] = (int)((int64_t)rank * job->crowded_cpus / job->size);
    return cpus;
}

bool wf_team_levels_by_cpu(struct wf_schedule *s, const struct wf_team *team, struct wf_levels *levels)
{
    if (team->spread || wf_tuning.hosts || (wf_tuning.cpus && !wf_tuning.shared_cpus)) return false;
    const int *cpus = wf_tuning.cpus ? wf_tuning.shared_cpus : job_cpus();
    if (cpus && !s->hosts) s->hosts = wf_hosts_of(s->comm->local, cpus);
    if (!s->hosts) wf_schedule_fail(s, wf_no_memory());
    if (!s->hosts || s->hosts->count == team->size) return false;
    if (team->size <= WF_MIN(wf_tuning.crowded_direct_ranks, wf_tuning.direct_ranks_per_cpu * s->hosts->count))
        return false;
    *levels = wf_team_levels(s, team);
    return true;
}

void wf_team_keep_cpu(struct wf_schedule *s, bool keep)
{
    s->keeps_cpu = keep && s->comm->local->size == wf_engine.job.size;
}
