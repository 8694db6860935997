#include "providers-glue/job_hosts.h"

#include "providers-glue/launcher.h"
#include "providers-glue/spawn.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Returns how many ranks the node has. */
static int mark_ranks_of_node(const char *node, int number, int *hosts, int size)
{
    char *ranks = wf_launcher_ranks_on(node);
    int marked = 0;
    for (char *rest = ranks; rest && *rest;) {
        long rank = strtol(strsep(&rest, ","), NULL, 10);
        if (rank < 0 || rank >= size) continue;
        hosts[rank] = number;
        marked++;
    }
    free(ranks);
    return marked;
}

/* One question for each node: one for each rank would take seconds in a large job. */
static bool fill(int *hosts, int size)
{
    /* Open MPI 4's daemons can differ on where a spawned job is, and its ranks must not. */
    if (wf_launcher.is_open_mpi_4 && wf_spawn_variable(WF_PARENT_VARIABLE)) return false;
    char *nodes = wf_launcher_nodes();
    int marked = 0, number = 0;
    for (char *rest = nodes; rest && marked < size;) {
        int count = mark_ranks_of_node(strsep(&rest, ","), number, hosts, size);
        marked += count;
        number += count > 0;
    }
    free(nodes);
    return marked == size;
}

wf_status wf_job_hosts(int size, const int **hosts)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static int *table;
    static bool filled;
    pthread_mutex_lock(&mutex);
    if (!table && (table = calloc((size_t)size, sizeof *table))) filled = fill(table, size);
    *hosts = filled ? table : NULL;
    wf_status status = table ? WF_OK : wf_no_memory();
    pthread_mutex_unlock(&mutex);
    return status;
}
