#include "collectives/hosts.h"

#include <stdlib.h>
#include <string.h>

#include "engine/engine.h"

/* A description takes time and memory in proportion to its group, so only those used lately are kept, latest first. */
static struct wf_hosts *recent[16];

void wf_hosts_release(struct wf_hosts *hosts)
{
    if (--hosts->references) return;
    wf_group_release(hosts->group);
    free(hosts);
}

/* `numbers` is zeroed, and gets 1 more than our number for each of the job's hosts that is met. */
static void number_hosts(struct wf_hosts *hosts, int *numbers)
{
    const struct wf_group *group = hosts->group;
    for (int member = 0; member < group->size; member++) {
        int *number = &numbers[hosts->job_hosts[wf_group_member(group, member).rank]];
        if (!*number) {
            hosts->leaders[hosts->count] = member;
            *number = ++hosts->count;
        }
        hosts->host_of[member] = *number - 1;
        hosts->in_order &= *number == hosts->count;
    }
    for (int member = 0; member < group->size; member++)
        if (hosts->host_of[member] == hosts->host_of[group->rank]) hosts->here[hosts->here_count++] = member;
}

static struct wf_hosts *describe(struct wf_group *group, const int *job_hosts)
{
    size_t size = (size_t)group->size;
    struct wf_hosts *hosts = malloc(sizeof *hosts + 3 * size * sizeof(int));
    int *numbers = calloc((size_t)wf_engine.job.size, sizeof *numbers);
    if (!hosts || !numbers) {
        free(hosts);
        free(numbers);
        return NULL;
    }
    int *arrays = (int *)(hosts + 1);
    *hosts = (struct wf_hosts){.references = 1,
                               .group = wf_group_hold(group),
                               .job_hosts = job_hosts,
                               .in_order = true,
                               .host_of = arrays,
                               .leaders = arrays + size,
                               .here = arrays + 2 * size};
    number_hosts(hosts, numbers);
    free(numbers);
    return hosts;
}

static bool describes(const struct wf_hosts *hosts, const struct wf_group *group, const int *job_hosts)
{
    return hosts && hosts->group == group && hosts->job_hosts == job_hosts;
}

struct wf_hosts *wf_hosts_of(struct wf_group *group, const int *job_hosts)
{
    size_t at = 0;
    while (at + 1 < WF_LENGTH(recent) && !describes(recent[at], group, job_hosts)) at++;
    struct wf_hosts *hosts = recent[at];
    if (!describes(hosts, group, job_hosts)) {
        if (!(hosts = describe(group, job_hosts))) return NULL;
        if (recent[at]) wf_hosts_release(recent[at]);
    }
    memmove(recent + 1, recent, at * sizeof *recent);
    recent[0] = hosts;
    hosts->references++;
    return hosts;
}
