#include "providers-glue/tcp_leak.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "providers-glue/base.h"

static const struct fi_ops_domain *providers_own;
static struct fi_ops_domain amended;
static void (*free_info)(struct fi_info *info);

/* A description with a handle is the provider's own, for a connection that it is accepting, and it needs only that
 * handle afterwards. The shell must stay, because the provider does free it if the accept fails. */
static int open_endpoint(struct fid_domain *domain, struct fi_info *info, struct fid_ep **ep, void *context)
{
    int error = providers_own->endpoint(domain, info, ep, context);
    struct fi_info *parts = !error && info->handle ? malloc(sizeof *parts) : NULL;
    if (!parts) return error;
    *parts = *info;
    *info = (struct fi_info){.handle = parts->handle};
    parts->handle = NULL;
    free_info(parts);
    return 0;
}

void wf_tcp_plug_leak(struct fid_domain *domain, void (*freeinfo)(struct fi_info *info))
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!providers_own) {
        providers_own = domain->ops;
        free_info = freeinfo;
        memcpy(&amended, providers_own, WF_MIN(providers_own->size, sizeof amended));
        amended.endpoint = open_endpoint;
    }
    pthread_mutex_unlock(&lock);
    domain->ops = &amended;
}
