#include "api/tools/mpiexec/slurm.h"

#include "api/tools/mpiexec/environment.h"
#include "api/tools/mpiexec/options.h"
#include "providers-glue/mpiexec.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A number for each node, written like "4(x2),3". */
struct per_node {
    int nodes, sum, own;
};

static struct per_node read_per_node(const char *name)
{
    int64_t nodes = 0, sum = 0, own = 0, own_node = environment_number("SLURM_NODEID");
    for (char *at = getenv(name); at && *at; at += strcspn(at, ","), at += *at == ',') {
        int64_t value = (uint16_t)strtol(at, &at, 10);
        int64_t repeats = strncmp(at, "(x", 2) == 0 ? (int32_t)strtol(at + 2, &at, 10) : 1;
        if (nodes <= own_node) own = value;
        nodes += repeats;
        sum = WF_MIN(sum + value * repeats, MOST_CLUSTER_RANKS);
    }
    return (struct per_node){(int)nodes, (int)sum, (int)own};
}

bool slurm_has_allocation(void)
{
    return *wf_environment_value(environ, "SLURM_JOB_ID");
}

bool slurm_serves_pmix(void)
{
    return strncmp(wf_environment_value(environ, "PMIX_NAMESPACE"), WF_SLURM_JOBS, strlen(WF_SLURM_JOBS)) == 0;
}

/* Where PMIx is Slurm's default, an interactive shell has its variables too. */
bool slurm_is_one_of_many(void)
{
    return environment_number("SLURM_STEP_NUM_TASKS") > 1 || (getenv("PMIX_NAMESPACE") && !slurm_serves_pmix());
}

int slurm_count_nodes(void)
{
    int nodes = read_per_node("SLURM_JOB_CPUS_PER_NODE").nodes;
    if (nodes <= 0) nodes = environment_number("SLURM_JOB_NUM_NODES");
    return WF_MAX(nodes, 1);
}

int slurm_count_tasks(void)
{
    int tasks = environment_number("SLURM_NTASKS");
    if (!tasks) tasks = read_per_node("SLURM_TASKS_PER_NODE").sum;
    return WF_MAX(tasks, 1);
}

int slurm_count_cpus(void)
{
    return read_per_node("SLURM_JOB_CPUS_PER_NODE").sum;
}

int slurm_count_local_tasks(void)
{
    return read_per_node("SLURM_STEP_TASKS_PER_NODE").own;
}

const char *slurm_own_node(void)
{
    const char *node = getenv("SLURMD_NODENAME"), *host = own_host_name();
    return node ? node : need(strndup(host, strcspn(host, ".")));
}

static void unset_all(const char *const *names)
{
    while (*names) unsetenv(*names++);
}

void slurm_forget_layout(void)
{
    unset_all((const char *const[]){"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE", "SLURM_NNODES",
                                    "SLURM_JOB_NUM_NODES", "SLURM_DISTRIBUTION", "SLURM_HOSTFILE", NULL});
}

void slurm_forget_step(void)
{
    if (!getenv("SLURM_STEP_ID")) return;
    unset_all((const char *const[]){
        "SLURM_CPU_BIND", "SLURM_CPU_BIND_LIST", "SLURM_CPU_BIND_TYPE", "SLURM_CPU_BIND_VERBOSE", "SLURM_MEM_BIND",
        "SLURM_MEM_BIND_LIST", "SLURM_MEM_BIND_TYPE", "SLURM_LABELIO", "SLURM_DISTRIBUTION", "SLURM_EXPORT_ENV", NULL});
}
