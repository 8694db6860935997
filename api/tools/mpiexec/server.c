#include "api/tools/mpiexec/server.h"

#include "api/tools/mpiexec/fatal.h"
#include "api/tools/mpiexec/gate.h"
#include "api/tools/mpiexec/job.h"
#include "api/tools/mpiexec/spawn.h"
#include "providers-glue/mpiexec.h"
#include "providers-glue/topology.h"

#include <fcntl.h>
#include <pmix.h>
#include <pmix_server.h>
#include <pthread.h>
#include <sys/eventfd.h>

enum subject { JOINED, LEFT, FENCED, LOST, ABORTED, SPAWN };

struct letter {
    struct wf_list link;
    enum subject subject;
    pmix_proc_t from;
    int code;
    char reason[WF_ERROR_TEXT_SIZE];
    struct reply reply;
    struct spawn_request spawn;
};

static struct {
    pthread_mutex_t lock;
    struct wf_list letters;
    int bell;
} mailbox = {PTHREAD_MUTEX_INITIALIZER, WF_LIST_EMPTY(mailbox.letters), -1};

/* ---- In PMIx's thread ---- */

static void post(struct letter contents)
{
    struct letter *letter = need(malloc(sizeof *letter));
    *letter = contents;
    pthread_mutex_lock(&mailbox.lock);
    wf_list_append(&mailbox.letters, &letter->link);
    pthread_mutex_unlock(&mailbox.lock);
    eventfd_write(mailbox.bell, 1);
}

static pmix_status_t on_connected(const pmix_proc_t *from, WF_UNUSED void *object, WF_UNUSED pmix_op_cbfunc_t done,
                                  WF_UNUSED void *context)
{
    post((struct letter){.subject = JOINED, .from = *from});
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalized(const pmix_proc_t *from, WF_UNUSED void *object, WF_UNUSED pmix_op_cbfunc_t done,
                                  WF_UNUSED void *context)
{
    post((struct letter){.subject = LEFT, .from = *from});
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_publish(const pmix_proc_t *from, const pmix_info_t info[], size_t info_count,
                                pmix_op_cbfunc_t done, void *context)
{
    if (info_count == 0 || !PMIX_CHECK_KEY(info, WF_KEY_FENCE)) return PMIX_ERR_NOT_SUPPORTED;
    post((struct letter){.subject = FENCED, .from = *from, .reply = {done, context}});
    return PMIX_SUCCESS;
}

/* The rank gets no answer. It waits to be killed with the others, who so see no death to complain of. */
static pmix_status_t on_abort(const pmix_proc_t *from, WF_UNUSED void *object, int code, const char *reason,
                              WF_UNUSED pmix_proc_t victims[], WF_UNUSED size_t victim_count,
                              WF_UNUSED pmix_op_cbfunc_t done, WF_UNUSED void *context)
{
    struct letter letter = {.subject = ABORTED, .from = *from, .code = code};
    if (reason) snprintf(letter.reason, sizeof letter.reason, "%s", reason);
    post(letter);
    return PMIX_SUCCESS;
}

static pmix_status_t on_spawn(const pmix_proc_t *from, const pmix_info_t info[], size_t info_count,
                              const pmix_app_t apps[], size_t app_count, pmix_spawn_cbfunc_t done, void *context)
{
    post((struct letter){.subject = SPAWN, .from = *from, .spawn = {info, info_count, apps, app_count, done, context}});
    return PMIX_SUCCESS;
}

/* Losses that come together are one event, which lists all but the first. */
static void on_lost(WF_UNUSED size_t handler, WF_UNUSED pmix_status_t event, const pmix_proc_t *first,
                    pmix_info_t info[], size_t info_count, WF_UNUSED pmix_info_t results[],
                    WF_UNUSED size_t result_count, pmix_event_notification_cbfunc_fn_t done, void *context)
{
    post((struct letter){.subject = LOST, .from = *first});
    for (size_t i = 0; i < info_count; i++)
        if (PMIX_CHECK_KEY(&info[i], PMIX_PROCID))
            post((struct letter){.subject = LOST, .from = *info[i].value.data.proc});
    done(PMIX_EVENT_ACTION_COMPLETE, NULL, 0, NULL, NULL, context);
}

/* ---- In the main thread ---- */

static struct letter *take_letter(void)
{
    struct letter *letter = NULL;
    pthread_mutex_lock(&mailbox.lock);
    if (!wf_list_is_empty(&mailbox.letters)) {
        letter = WF_CONTAINER(mailbox.letters.next, struct letter, link);
        wf_list_remove(&letter->link);
    }
    pthread_mutex_unlock(&mailbox.lock);
    return letter;
}

static void act_on(const struct letter *letter)
{
    struct job *job = job_find(letter->from.nspace);
    if (letter->subject == SPAWN) spawn_for_rank(job, &letter->from, &letter->spawn);
    if (!job || letter->from.rank >= (pmix_rank_t)job->size) return;
    int rank = (int)letter->from.rank;
    if (letter->subject == JOINED) job_rank_joined(job, rank);
    if (letter->subject == LEFT) job_rank_left(job, rank);
    if (letter->subject == FENCED) job_rank_fenced(job, rank, letter->reply);
    if (letter->subject == LOST) job_rank_lost(job, rank);
    if (letter->subject == ABORTED) job_rank_aborted(job, rank, letter->code, letter->reason);
}

void server_read_mail(void)
{
    eventfd_read(mailbox.bell, &(eventfd_t){0});
    for (struct letter *letter; (letter = take_letter());) {
        act_on(letter);
        free(letter);
    }
}

/* These halve the time to start, and keep PMIx from making files. Ranks do not inherit them. */
static void tune_libraries(void)
{
    setenv("HWLOC_PLUGINS_PATH", "", true);
    setenv("PMIX_MCA_gds", "hash", true);
    setenv("PMIX_MCA_psec", "native", true);
    setenv("PMIX_MCA_pmix_event_caching_window", "0", true);

    /* PMIx complains of each write to a rank that has died, which buries the message that matters. */
    char nowhere[16];
    snprintf(nowhere, sizeof nowhere, "%d", open("/dev/null", O_WRONLY | O_CLOEXEC));
    setenv("PMIX_OUTPUT_STDERR_FD", nowhere, false);
}

int server_start(void)
{
    static pmix_server_module_t module = {
        .client_connected = on_connected,
        .client_finalized = on_finalized,
        .publish = on_publish,
        .abort = on_abort,
        .spawn = on_spawn,
    };
    tune_libraries();
    mailbox.bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (mailbox.bell < 0) fatal("cannot make an eventfd: %m");
    if (!wf_topology()) die();

    /* Without a topology, PMIx would explore every I/O device. */
    pmix_topology_t topology = {(char *)"hwloc", wf_topology()};
    pmix_info_t info = {.key = PMIX_TOPOLOGY2, .value = {.type = PMIX_TOPO, .data.topo = &topology}};
    pmix_status_t result = PMIx_server_init(&module, &info, 1), event = PMIX_ERR_LOST_CONNECTION;
    if (result == PMIX_SUCCESS) result = PMIx_Register_event_handler(&event, 1, NULL, 0, on_lost, NULL, NULL);
    if (result < 0)
        fatal("cannot start the PMIx server, which needs a loopback interface: %s", PMIx_Error_string(result));
    if (!gate_is_in_place()) fatal("this build of PMIx does not let mpiexec check who connects to it");
    return mailbox.bell;
}
