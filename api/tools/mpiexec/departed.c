/* PMIx 4's server never frees its record of a client, nor that of the client's job: 3 KB for each rank ever spawned. No
 * public call does so either. This is the one place that uses the headers which PMIx installs for its launchers. */
#include "api/tools/mpiexec/departed.h"

#include <pmix.h>

#if PMIX_VERSION_MAJOR == 4 && __has_include(<src/server/pmix_server_ops.h>) && __has_include(<include/pmix_server.h>)

#include "api/tools/mpiexec/pmix_internals.h"

/* Those headers hold for one release only. */
static bool is_release_of_headers(void)
{
    char release[32];
    snprintf(release, sizeof release, " %ld.%ld.%ld", PMIX_VERSION_MAJOR, PMIX_VERSION_MINOR, PMIX_VERSION_RELEASE);
    const char *found = strstr(PMIx_Get_version(), release);
    return found && !isdigit((unsigned char)found[strlen(release)]);
}

static bool is_registered(const pmix_namespace_t *job)
{
    pmix_namespace_t *registered;
    PMIX_LIST_FOREACH(registered, &pmix_globals.nspaces, pmix_namespace_t)
    {
        if (registered == job) return true;
    }
    return false;
}

/* A client whose connection is still open is left for the next time. */
void departed_forget(void)
{
    if (!is_release_of_headers()) return;
    pmix_pointer_array_t *clients = &pmix_server_globals.clients;
    for (int i = 0; i < clients->size; i++) {
        pmix_peer_t *client = pmix_pointer_array_get_item(clients, i);
        if (!client || client->sd >= 0 || is_registered(client->nptr)) continue;
        pmix_pointer_array_set_item(clients, i, NULL);
        PMIX_RELEASE(client);
    }
}

#else

void departed_forget(void)
{
}

#endif
