#include "providers-glue/job_hosts.h"

#include <pmix.h>
#include <pthread.h>

/* Returns how many ranks the node has. */
static int mark_ranks_of_node(const char *node, const pmix_proc_t *self, int number, int *hosts, int size)
{
    pmix_proc_t *peers = NULL;
    size_t count = 0;
    int marked = 0;
    if (PMIx_Resolve_peers(node, self->nspace, &peers, &count) != PMIX_SUCCESS) return 0;
    for (size_t i = 0; i < count; i++) {
        if (peers[i].rank >= (pmix_rank_t)size) continue;
        hosts[peers[i].rank] = number;
        marked++;
    }
    free(peers);
    return marked;
}

/* One question for each node: one for each rank would take seconds in a large job. */
static bool fill(int *hosts, int size)
{
    pmix_proc_t self;
    if (!PMIx_Initialized() || PMIx_Init(&self, NULL, 0) != PMIX_SUCCESS) return false;
    char *nodes = NULL;
    int marked = 0, number = 0;
    if (PMIx_Resolve_nodes(self.nspace, &nodes) == PMIX_SUCCESS) {
        for (char *rest = nodes; rest && marked < size;) {
            int count = mark_ranks_of_node(strsep(&rest, ","), &self, number, hosts, size);
            marked += count;
            number += count > 0;
        }
    }
    free(nodes);
    PMIx_Finalize(NULL, 0); /* Initialisations are counted; this one was only to learn the job's name. */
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
