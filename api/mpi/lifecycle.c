/* MPI_Init to MPI_Finalize. */
#include "api/mpi/lifecycle.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "api/mpi/call.h"
#include "collectives/dynamic/dynamic.h"
#include "engine/engine.h"
#include "engine/inspect/report.h"

enum phase { UNTOUCHED, STARTING, RUNNING, ENDING, ENDED };

atomic_int wf_mpi_users;

static _Atomic enum phase phase;
static int thread_level = MPI_THREAD_MULTIPLE;
static pthread_t main_thread;
static struct wf_mpi_finalizer *finalizers;

static const struct {
    int level;
    const char *name;
} thread_levels[] = {
    {MPI_THREAD_SINGLE, "MPI_THREAD_SINGLE"},
    {MPI_THREAD_FUNNELED, "MPI_THREAD_FUNNELED"},
    {MPI_THREAD_SERIALIZED, "MPI_THREAD_SERIALIZED"},
    {MPI_THREAD_MULTIPLE, "MPI_THREAD_MULTIPLE"},
};

const char *wf_mpi_thread_level_name(int level)
{
    for (size_t i = 0; i < WF_LENGTH(thread_levels); i++)
        if (thread_levels[i].level == level) return thread_levels[i].name;
    return NULL;
}

const char *wf_mpi_thread_level_named(const char *text)
{
    for (size_t i = 0; i < WF_LENGTH(thread_levels); i++)
        if (strcmp(thread_levels[i].name, text) == 0) return thread_levels[i].name;
    return NULL;
}

static wf_status start_world(const char *level_name)
{
    wf_status status = wf_engine_open(WF_WHOLE_JOB);
    if (status) return status;
    wf_baton_take();
    status = wf_mpi_environment_put("maxprocs", WF_MPI_DECIMAL(wf_engine.job.size));
    if (!status) status = wf_mpi_environment_put("thread_level", level_name);
    if (!status) status = wf_mpi_world_create();
    if (!status) status = wf_parent_meet();
    wf_baton_give();
    return status;
}

/* Every call is thread-safe whatever the level, so the program is given what it asks for. */
wf_status wf_mpi_init_thread(WF_UNUSED int *argc, WF_UNUSED char ***argv, int required, int *provided)
{
    const char *level_name = wf_mpi_thread_level_name(required);
    if (!level_name) return wf_fail(WF_ERR_ARG, "required is %d, which is no thread level", required);
    enum phase found = UNTOUCHED;
    if (!atomic_compare_exchange_strong(&phase, &found, STARTING))
        return wf_fail(WF_ERR_STATE, "MPI has been %s already", found == ENDED ? "finalised" : "initialised");
    wf_status status = start_world(level_name);
    if (status) return status;
    *provided = thread_level = required;
    main_thread = pthread_self();
    if (required == MPI_THREAD_MULTIPLE) wf_waits.threaded = true;
    wf_mpi_users++;
    phase = RUNNING;
    return WF_OK;
}

wf_status wf_mpi_init(int *argc, char ***argv)
{
    return wf_mpi_init_thread(argc, argv, MPI_THREAD_SINGLE, &(int){0});
}

void wf_mpi_at_finalize(struct wf_mpi_finalizer *finalizer)
{
    for (const struct wf_mpi_finalizer *each = finalizers; each; each = each->next)
        if (each == finalizer) return;
    finalizer->next = finalizers;
    finalizers = finalizer;
}

static wf_status last_failure(wf_status earlier, wf_status later)
{
    return later ? later : earlier;
}

wf_status wf_mpi_run_finalizers(struct wf_mpi_session *session)
{
    wf_status status = WF_OK;
    for (const struct wf_mpi_finalizer *each = finalizers; each; each = each->next)
        status = last_failure(status, each->run(session));
    return status;
}

/* It carries on after a failure, because the other ranks wait for this one to close. */
wf_status wf_mpi_finalize(void)
{
    enum phase found = RUNNING;
    if (!atomic_compare_exchange_strong(&phase, &found, ENDING))
        return wf_fail(WF_ERR_STATE, found < RUNNING ? "MPI_Init has not been called" : "it has been called already");
    wf_baton_take();
    wf_status status = wf_mpi_attributes_delete(&wf_mpi_state(wf_mpi_self)->attributes, (intptr_t)MPI_COMM_SELF);
    if (!status) status = wf_mpi_attributes_delete(&wf_mpi_state(wf_mpi_world)->attributes, (intptr_t)MPI_COMM_WORLD);
    status = last_failure(status, wf_mpi_run_finalizers(NULL));
    wf_mpi_blame(wf_mpi_default_comm()); /* Its handler is gone by the time a failure is raised. */
    wf_mpi_world_destroy();
    wf_this_call = "MPI_Finalize"; /* The attributes' callbacks may have made other calls. */
    wf_baton_give();
    status = last_failure(status, wf_engine_close(WF_WHOLE_JOB));
    if (!status) wf_mpi_blame(NULL);
    phase = ENDED;
    wf_mpi_users--;
    return status;
}

bool wf_mpi_is_finalized(void)
{
    return phase == ENDED;
}

wf_status wf_mpi_initialized(int *flag)
{
    *flag = phase >= RUNNING;
    return WF_OK;
}

wf_status wf_mpi_finalized(int *flag)
{
    *flag = wf_mpi_is_finalized();
    return WF_OK;
}

wf_status wf_mpi_query_thread(int *provided)
{
    *provided = thread_level;
    return WF_OK;
}

wf_status wf_mpi_is_thread_main(int *flag)
{
    *flag = phase >= RUNNING ? pthread_equal(main_thread, pthread_self()) != 0 : gettid() == getpid();
    return WF_OK;
}

wf_status wf_mpi_abort(WF_UNUSED MPI_Comm comm, int code)
{
    wf_report_salvage();
    wf_set_last_error("MPI_Abort was called with the code %d", code);
    wf_launcher_abort(code, wf_last_error());
}
