#include "api/tools/mpiexec/namespace.h"

#include "api/tools/mpiexec/departed.h"
#include "api/tools/mpiexec/environment.h"
#include "api/tools/mpiexec/fatal.h"
#include "providers-glue/cpus.h"
#include "providers-glue/mpiexec.h"

#include <pmix.h>
#include <pmix_server.h>
#include <stdio.h>
#include <unistd.h>

static int universe_size;

void namespace_set_universe(int size)
{
    universe_size = size;
}

static wf_status check(pmix_status_t result)
{
    if (result == PMIX_SUCCESS || result == PMIX_OPERATION_SUCCEEDED) return WF_OK;
    return wf_fail(WF_ERR_SPAWN, "the PMIx server does not take the job: %s", PMIx_Error_string(result));
}

static void add(void *list, const char *key, const void *value, pmix_data_type_t type)
{
    pmix_status_t result = PMIx_Info_list_add(list, key, value, type);
    if (result != PMIX_SUCCESS) fatal("cannot describe the job to PMIx: %s", PMIx_Error_string(result));
}

/* Releases the list. */
static pmix_data_array_t to_array(void *list)
{
    pmix_data_array_t array = {0};
    pmix_status_t result = PMIx_Info_list_convert(list, &array);
    if (result != PMIX_SUCCESS) fatal("cannot describe the job to PMIx: %s", PMIx_Error_string(result));
    PMIx_Info_list_release(list);
    return array;
}

static void free_array(pmix_data_array_t array)
{
    pmix_info_t *entries = array.array;
    PMIX_INFO_FREE(entries, array.size);
}

/* PMIx derives the local peers, the local ranks and the host's name from these two maps. */
static void add_maps(void *list, int size)
{
    add(list, PMIX_NODE_MAP, own_host_name(), PMIX_STRING);

    char *ranks = need(calloc(size, sizeof "65535,")), *end = ranks;
    for (int rank = 0; rank < size; rank++) end += sprintf(end, rank ? ",%d" : "%d", rank);
    add(list, PMIX_PROC_MAP, ranks, PMIX_STRING);
    free(ranks);
}

static void add_rank(void *list, const struct job *job, int rank)
{
    void *facts = need(PMIx_Info_list_start());
    add(facts, PMIX_RANK, &(pmix_rank_t){(pmix_rank_t)rank}, PMIX_PROC_RANK);
    add(facts, PMIX_APPNUM, &(uint32_t){(uint32_t)job->ranks[rank].program}, PMIX_UINT32);
    pmix_data_array_t array = to_array(facts);
    add(list, PMIX_PROC_DATA, &array, PMIX_DATA_ARRAY);
    free_array(array);
}

static pmix_proc_t name_rank(const struct job *job, int rank)
{
    pmix_proc_t process = {.rank = (pmix_rank_t)rank};
    memcpy(process.nspace, job->name, sizeof process.nspace);
    return process;
}

wf_status namespace_register(const struct job *job, int running)
{
    int cpus = wf_usable_cpus(0), universe = universe_size ? universe_size : cpus;
    void *list = need(PMIx_Info_list_start());
    add(list, PMIX_JOB_SIZE, &(uint32_t){(uint32_t)job->size}, PMIX_UINT32);
    add(list, PMIX_UNIV_SIZE, &(uint32_t){(uint32_t)WF_MAX(universe, job->size)}, PMIX_UINT32);
    add(list, PMIX_SPAWNED, &(bool){job->number > 0}, PMIX_BOOL);
    add(list, WF_KEY_CROWDED_CPUS, &(uint32_t){running > cpus ? (uint32_t)cpus : 0}, PMIX_UINT32);
    add(list, WF_KEY_BOARD, job->board_address, PMIX_STRING);
    add_maps(list, job->size);
    for (int rank = 0; rank < job->size; rank++) add_rank(list, job, rank);

    pmix_data_array_t array = to_array(list);
    wf_status status = check(PMIx_server_register_nspace(job->name, job->size, array.array, array.size, NULL, NULL));
    free_array(array);
    /* All before any starts: PMIx forgets to answer a rank that asks for a card while some are unregistered. */
    for (int rank = 0; rank < job->size && status == WF_OK; rank++) {
        pmix_proc_t process = name_rank(job, rank);
        status = check(PMIx_server_register_client(&process, geteuid(), getegid(), NULL, NULL, NULL));
    }
    return status;
}

static void on_deregistered(WF_UNUSED pmix_status_t result, WF_UNUSED void *context)
{
    departed_forget();
}

/* With a callback it does not wait, so the end of a job never depends on PMIx. */
void namespace_deregister(const struct job *job)
{
    PMIx_server_deregister_nspace(job->name, on_deregistered, NULL);
}

wf_status namespace_variables(const struct job *job, int rank, char ***variables)
{
    pmix_proc_t process = name_rank(job, rank);
    *variables = need(calloc(2, sizeof **variables));
    **variables = binding_variable(job->binding, rank);
    return check(PMIx_server_setup_fork(&process, variables));
}
