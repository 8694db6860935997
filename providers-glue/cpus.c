#include "providers-glue/cpus.h"

#include "providers-glue/base.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_CPUS = 16384 };

static int count_affinity(pid_t other)
{
    cpu_set_t ours[MOST_CPUS / CPU_SETSIZE], theirs[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof ours, ours) != 0) return 1;
    if (other && sched_getaffinity(other, sizeof theirs, theirs) == 0) CPU_OR_S(sizeof ours, ours, ours, theirs);
    return CPU_COUNT_S(sizeof ours, ours);
}

/* The first two numbers of a cgroup's file. What is missing, or is "max", reads as 0. */
static void read_numbers(const char *hierarchy, const char *group, const char *name, long numbers[2])
{
    char path[PATH_MAX], text[64] = "", *rest;
    snprintf(path, sizeof path, "/sys/fs/cgroup/%s%s/%s", hierarchy, group, name);
    FILE *file = fopen(path, "re");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        fclose(file);
    }
    numbers[0] = strtol(text, &rest, 10);
    numbers[1] = strtol(rest, NULL, 10);
}

static long group_quota(const char *hierarchy, const char *group)
{
    bool unified = *hierarchy == '\0';
    long limit[2], period[2];
    read_numbers(hierarchy, group, unified ? "cpu.max" : "cpu.cfs_quota_us", limit);
    if (limit[0] > 0 && !unified) {
        read_numbers(hierarchy, group, "cpu.cfs_period_us", period);
        limit[1] = period[0];
    }
    return limit[0] > 0 && limit[1] > 0 ? (limit[0] + limit[1] - 1) / limit[1] : INT_MAX;
}

/* `line` is "id:controllers:group". A group is held to the quota of every group above it. */
static long line_quota(char *line)
{
    strsep(&line, ":");
    const char *hierarchy = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    if (!group || (*hierarchy && strcmp(hierarchy, "cpu") != 0 && !strstr(hierarchy, "cpu,"))) return INT_MAX;

    long least = group_quota(hierarchy, group);
    for (char *slash; (slash = strrchr(group, '/')) && slash[1];) {
        *slash = '\0';
        long quota = group_quota(hierarchy, group);
        least = WF_MIN(least, quota);
    }
    return least;
}

int wf_usable_cpus(pid_t other)
{
    long cpus = count_affinity(other);
    FILE *groups = fopen("/proc/self/cgroup", "re");
    if (!groups) return (int)cpus;
    for (char line[PATH_MAX / 2]; fgets(line, sizeof line, groups);) {
        long quota = line_quota(line);
        cpus = WF_MIN(cpus, quota);
    }
    fclose(groups);
    return (int)cpus;
}
