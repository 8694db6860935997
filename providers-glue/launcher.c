#include "providers-glue/launcher.h"

#include "providers-glue/claim.h"
#include "providers-glue/cpus.h"
#include "providers-glue/hash.h"
#include "providers-glue/mpiexec.h"
#include "providers-glue/pmix_client.h"
#include "providers-glue/process.h"

#include <errno.h>
#include <pmix.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { JOIN_PATIENCE_S = 30 };

struct wf_launcher wf_launcher;
struct wf_pmix wf_pmix;

static struct {
    enum wf_launcher_kind kind;
    bool holds_rank;
    uint8_t *local; /* A bit for each rank. */
} client;

/* ---- Job data ---- */

pmix_proc_t wf_pmix_process(pmix_rank_t rank)
{
    pmix_proc_t named = wf_pmix.self;
    named.rank = rank;
    return named;
}

pmix_value_t *wf_pmix_get(pmix_rank_t rank, const char *key, pmix_data_type_t type, const char *reach)
{
    pmix_proc_t owner = wf_pmix_process(rank);
    pmix_info_t directive = {0};
    PMIx_Info_load(&directive, reach, NULL, PMIX_BOOL);
    pmix_value_t *value = NULL;
    if (PMIx_Get(&owner, key, &directive, 1, &value) != PMIX_SUCCESS || !value) return NULL;
    if (value->type == type) return value;
    PMIX_VALUE_RELEASE(value);
    return NULL;
}

void wf_pmix_release(pmix_value_t *value)
{
    if (value) PMIX_VALUE_RELEASE(value);
}

static int get_number(pmix_rank_t rank, const char *key, pmix_data_type_t type, int otherwise)
{
    pmix_value_t *value = wf_pmix_get(rank, key, type, PMIX_OPTIONAL);
    if (!value) return otherwise;
    int number = type == PMIX_BOOL ? value->data.flag : (int)value->data.uint32;
    wf_pmix_release(value);
    return number;
}

static int number_from_mpiexec(const char *variable, int otherwise)
{
    const char *text = client.kind == WF_OTHER_LAUNCHER ? getenv(variable) : NULL;
    return text ? (int)strtol(text, NULL, 10) : otherwise;
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
    return text ? wf_hash(seed, text, strlen(text)) : seed;
}

/* Slurm names a job by its number, which other clusters use too. */
static uint64_t make_job_id(void)
{
    uint64_t id = hash_text(0, wf_pmix.self.nspace);
    if (wf_launcher.is_slurm) id = hash_text(id, getenv("SLURM_CLUSTER_NAME"));
    pmix_value_t *hosts = wf_pmix_get(PMIX_RANK_WILDCARD, PMIX_NODE_LIST, PMIX_STRING, PMIX_OPTIONAL);
    if (hosts) id = hash_text(id, hosts->data.string);
    wf_pmix_release(hosts);
    return id | 1;
}

static wf_status read_local_ranks(struct wf_job *job)
{
    client.local = calloc((size_t)job->size / 8 + 1, 1);
    if (!client.local) return wf_no_memory();
    pmix_value_t *peers = wf_pmix_get(PMIX_RANK_WILDCARD, PMIX_LOCAL_PEERS, PMIX_STRING, PMIX_IMMEDIATE);
    if (!peers) return wf_fail(WF_ERR_SYSTEM, "the launcher does not say which ranks are on this host");
    for (char *rest = peers->data.string; rest;) {
        long rank = strtol(strsep(&rest, ","), NULL, 10);
        if (rank < 0 || rank >= job->size) continue;
        client.local[rank / 8] |= (uint8_t)(1 << rank % 8);
        job->local_size++;
    }
    wf_pmix_release(peers);
    return WF_OK;
}

static wf_status read_job(struct wf_job *job)
{
    pmix_rank_t rank = wf_pmix.self.rank;
    int size = get_number(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32, 0);
    if (size <= 0 || rank >= (pmix_rank_t)size)
        return wf_fail(WF_ERR_SYSTEM, "the launcher calls this process rank %u of %d", rank, size);
    wf_launcher.is_open_mpi_4 =
        getenv("OMPI_MCA_orte_hnp_uri") != NULL && !wf_pmix.self.nspace[strspn(wf_pmix.self.nspace, "0123456789")];
    wf_launcher.is_slurm = strncmp(wf_pmix.self.nspace, WF_SLURM_JOBS, strlen(WF_SLURM_JOBS)) == 0;
    *job = (struct wf_job){
        .id = make_job_id(),
        .rank = (int)rank,
        .size = size,
        .app_number = get_number(rank, PMIX_APPNUM, PMIX_UINT32, 0),
        .universe_size = get_number(PMIX_RANK_WILDCARD, PMIX_UNIV_SIZE, PMIX_UINT32, size),
    };
    wf_status status = read_local_ranks(job);
    if (status != WF_OK) return status;

    int cpus = get_number(PMIX_RANK_WILDCARD, WF_KEY_CROWDED_CPUS, PMIX_UINT32, -1);
    client.kind = cpus >= 0 ? WF_OWN_MPIEXEC : WF_OTHER_LAUNCHER;
    wf_launcher.may_be_spawned = cpus < 0 || get_number(PMIX_RANK_WILDCARD, PMIX_SPAWNED, PMIX_BOOL, false);
    wf_launcher.free_slots = rank == 0 ? job->universe_size - size : 0;
    wf_launcher.spare_cpus = getenv(WF_SPARE_CPUS_VARIABLE);
    job->app_number = number_from_mpiexec(WF_PROGRAM_VARIABLE, job->app_number);
    job->universe_size = number_from_mpiexec(WF_UNIVERSE_VARIABLE, job->universe_size);
    wf_pmix.size = size;
    job->crowded_cpus = WF_MAX(cpus, 0);
    /* A rank that is bound sees only its share of the job's CPUs. The daemon that started it has them all. */
    if (cpus < 0) cpus = wf_usable_cpus(getppid());
    /* Our mpiexec counts the ranks of the job's parents too. */
    job->ranks_per_cpu = cpus ? WF_MAX((job->local_size + cpus - 1) / cpus, job->crowded_cpus ? 2 : 1) : 1;
    return WF_OK;
}

/* ---- Leaks ---- */

/* PMIx leaks in every process and libfabric for every TCP connection, which must not fail a program under
 * LeakSanitizer. That looks for this name, which the version exports. What PMIx_Init allocates through libc cannot be
 * traced to PMIx, so it is not watched at all. */
#if __has_attribute(symver)
const char *wf_known_leaks(void);
__attribute__((symver("__lsan_default_suppressions@@WEFT_PRIVATE"))) const char *wf_known_leaks(void)
{
    return "leak:libpmix.so\nleak:libfabric.so\n";
}
#endif

__attribute__((weak)) void __lsan_disable(void);
__attribute__((weak)) void __lsan_enable(void);

/* ---- Joining ---- */

static void on_launcher_lost(WF_UNUSED size_t handler, WF_UNUSED pmix_status_t event,
                             WF_UNUSED const pmix_proc_t *source, WF_UNUSED pmix_info_t info[],
                             WF_UNUSED size_t info_count, WF_UNUSED pmix_info_t results[],
                             WF_UNUSED size_t result_count, pmix_event_notification_cbfunc_fn_t done, void *context)
{
    if (wf_pmix.connected) {
        dprintf(STDERR_FILENO, "weft: rank %u is ending, because its launcher is gone\n", wf_pmix.self.rank);
        _exit(EXIT_FAILURE);
    }
    done(PMIX_SUCCESS, NULL, 0, NULL, NULL, context);
}

static void *initialize(WF_UNUSED void *argument)
{
    pthread_setname_np(pthread_self(), "weft-pmix"); /* In time for PMIx's threads to inherit it. */
    /* Unless it is given a topology, even an empty one, PMIx 5 explores every I/O device in every rank. */
    pmix_topology_t none = {(char *)"hwloc", NULL};
    pmix_info_t info = {.key = PMIX_TOPOLOGY2, .value = {.type = PMIX_TOPO, .data.topo = &none}};
    if (__lsan_disable) __lsan_disable();
    pmix_status_t result = PMIx_Init(&wf_pmix.self, &info, 1);
    if (__lsan_enable) __lsan_enable();
    if (result != PMIX_SUCCESS) return (void *)(intptr_t)result;
    pmix_status_t event = PMIX_ERR_LOST_CONNECTION;
    result = PMIx_Register_event_handler(&event, 1, NULL, 0, on_launcher_lost, NULL, NULL);
    return (void *)(intptr_t)(result < 0 ? result : PMIX_SUCCESS);
}

/* In a thread, since PMIx_Init takes no deadline, and since its own threads inherit the caller's signal mask. */
static wf_status connect_to_launcher(void)
{
    static bool failed; /* PMIx is then half started, and can be neither stopped nor started again. */
    if (failed) return wf_fail(WF_ERR_SYSTEM, "an earlier attempt to reach the launcher failed");
    pthread_t thread;
    wf_status status = wf_thread_start(&thread, "weft-pmix", initialize);
    if (status != WF_OK) return status;

    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += JOIN_PATIENCE_S;
    void *result;
    failed = true;
    if (pthread_timedjoin_np(thread, &result, &deadline) != 0) {
        pthread_detach(thread);
        return wf_fail(WF_ERR_TIMEOUT, "the launcher's PMIx server has not answered in %d s", JOIN_PATIENCE_S);
    }
    if ((intptr_t)result != PMIX_SUCCESS)
        return wf_fail(WF_ERR_SYSTEM,
                       "cannot reach the launcher's PMIx server (%s). To run alone, unset PMIX_NAMESPACE",
                       PMIx_Error_string((pmix_status_t)(intptr_t)result));
    failed = false;
    wf_pmix.connected = true;
    return WF_OK;
}

/* The programs that a rank starts inherit its PMIX_ variables. The first process to join keeps the rank for life. */
static bool take_rank(const char *namespace)
{
    uint64_t number = hash_text(hash_text(0, namespace), getenv("PMIX_RANK"));
    if (!client.holds_rank)
        client.holds_rank = wf_claim("rank", number) >= 0 || errno != EADDRINUSE || !wf_claim_is_ours("rank", number);
    return client.holds_rank;
}

/* SLURM_NTASKS is not among these: it is also set in a batch script, whose commands each run once. */
static wf_status check_not_one_of_many(void)
{
    static const char *const sizes[] = {"SLURM_STEP_NUM_TASKS", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE",
                                        "MV2_COMM_WORLD_SIZE", "FLUX_JOB_SIZE"};
    for (size_t i = 0; i < WF_LENGTH(sizes); i++) {
        const char *size = getenv(sizes[i]);
        if (size && strtol(size, NULL, 10) > 1)
            return wf_fail(WF_ERR_UNSUPPORTED,
                           "this process is one of %s, started by a launcher that offers no PMIx. Use Weft's mpiexec, "
                           "srun --mpi=pmix or prterun; or, to run each process alone, unset %s",
                           size, sizes[i]);
    }
    return WF_OK;
}

static wf_status join_alone(struct wf_job *job)
{
    wf_pmix.size = 1;
    *job = (struct wf_job){
        .id = wf_random() | 1, .size = 1, .local_size = 1, .ranks_per_cpu = 1, .universe_size = wf_usable_cpus(0)};
    return WF_OK;
}

wf_status wf_launcher_join(struct wf_job *job)
{
    wf_launcher.joins++;
    wf_launcher.fences_passed = 0;
    const char *namespace = getenv("PMIX_NAMESPACE");
    if (!namespace) {
        wf_status status = check_not_one_of_many();
        return status == WF_OK ? join_alone(job) : status;
    }
    if (!take_rank(namespace)) return join_alone(job);

    wf_status status = connect_to_launcher();
    if (status == WF_OK) status = read_job(job);
    if (status != WF_OK)
        return status; /* Without leaving, so that the launcher ends the ranks that wait for this one. */
    wf_pmix_cards_open();
    return WF_OK;
}

void wf_launcher_leave(void)
{
    wf_launcher.leaves = wf_launcher.joins;
    if (atomic_exchange(&wf_pmix.connected, false)) PMIx_Finalize(NULL, 0);
    free(client.local);
    client.local = NULL;
    wf_pmix_cards_close();
}

bool wf_launcher_is_local(int rank)
{
    if (rank < 0 || rank >= wf_pmix.size) return false;
    return !client.local || client.local[rank / 8] >> rank % 8 & 1;
}

static char *take_text(pmix_value_t *value)
{
    char *text = value && value->type == PMIX_STRING ? strdup(value->data.string) : NULL;
    wf_pmix_release(value);
    return text;
}

char *wf_launcher_nodes(void)
{
    return wf_pmix.connected ? take_text(wf_pmix_get(PMIX_RANK_WILDCARD, PMIX_NODE_LIST, PMIX_STRING, PMIX_OPTIONAL))
                             : NULL;
}

/* PMIx_Resolve_peers would ask the server for what is missing, and wait for ever. */
char *wf_launcher_ranks_on(const char *node)
{
    const pmix_info_t directives[] = {{PMIX_OPTIONAL, .value = {PMIX_BOOL, .data.flag = true}},
                                      {PMIX_NODE_INFO, .value = {PMIX_BOOL, .data.flag = true}},
                                      {PMIX_HOSTNAME, .value = {PMIX_STRING, .data.string = (char *)node}}};
    pmix_proc_t job = wf_pmix_process(PMIX_RANK_UNDEF);
    pmix_value_t *ranks = NULL;
    PMIx_Get(&job, PMIX_LOCAL_PEERS, directives, WF_LENGTH(directives), &ranks);
    return take_text(ranks);
}

enum wf_launcher_kind wf_launcher_kind(void)
{
    return client.kind;
}

const char *wf_pmix_version(void)
{
    return PMIx_Get_version();
}

/* ---- Fences and aborting ---- */

static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    uintptr_t number; /* A fence that was broken may still end later. */
    pmix_status_t result;
    char cause[WF_ERROR_TEXT_SIZE];
} fence = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

static void end_fence(const void *number, pmix_status_t result, const char *cause)
{
    pthread_mutex_lock(&fence.lock);
    if (wf_launcher.fencing && (!number || (uintptr_t)number == fence.number)) {
        wf_launcher.fencing = false;
        fence.result = result;
        snprintf(fence.cause, sizeof fence.cause, "%s", cause);
        pthread_cond_signal(&fence.ended);
    }
    pthread_mutex_unlock(&fence.lock);
}

static void fence_ended(pmix_status_t result, void *number)
{
    end_fence(number, result, "");
}

void wf_launcher_break_fence(const char *cause)
{
    end_fence(NULL, PMIX_ERR_UNREACH, cause);
}

static pmix_status_t breakable_fence(const pmix_info_t *directive)
{
    pthread_mutex_lock(&fence.lock);
    void *number = (void *)++fence.number;
    wf_launcher.fencing = true;
    pthread_mutex_unlock(&fence.lock);
    pmix_status_t result = PMIx_Fence_nb(NULL, 0, directive, 1, fence_ended, number);
    if (result != PMIX_SUCCESS) fence_ended(result, number);
    pthread_mutex_lock(&fence.lock);
    while (wf_launcher.fencing) pthread_cond_wait(&fence.ended, &fence.lock);
    pthread_mutex_unlock(&fence.lock);
    return fence.result;
}

wf_status wf_launcher_fence(bool collect)
{
    if (!wf_pmix.connected || wf_pmix.size == 1) return WF_OK;
    pmix_info_t directive = {0};
    bool own = client.kind == WF_OWN_MPIEXEC;
    /* Under Slurm 22.05, a fence that collects nothing may not wait for other hosts. */
    bool gather = collect || wf_launcher.is_slurm;
    PMIx_Info_load(&directive, own ? WF_KEY_FENCE : PMIX_COLLECT_DATA, &gather, PMIX_BOOL);
    pmix_status_t result = own ? PMIx_Publish(&directive, 1) : breakable_fence(&directive);
    if (result == PMIX_SUCCESS || result == PMIX_OPERATION_SUCCEEDED) {
        if (collect && !own) wf_pmix_cards_share();
        wf_launcher.fences_passed++;
        return WF_OK;
    }
    if (*fence.cause) return wf_fail(WF_ERR_PEER, "%s", fence.cause);
    return wf_fail(WF_ERR_PEER, "a rank or the launcher ended while this rank waited for the job (%s)",
                   PMIx_Error_string(result));
}

bool wf_launcher_wants_fence(void)
{
    return client.kind == WF_OTHER_LAUNCHER;
}

void wf_launcher_abort(int code, const char *reason)
{
    fflush(stdout);
    /* Our mpiexec prints the reason of the first failure only, which spares the user its echoes from other ranks. */
    if (!wf_pmix.connected || client.kind != WF_OWN_MPIEXEC) wf_warn("%s", reason);
    if (wf_pmix.connected) PMIx_Abort(code, reason, NULL, 0);
    _exit(wf_exit_status(code));
}
