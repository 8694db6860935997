/* Sessions and their process sets. */
#include <stdlib.h>
#include <strings.h>

#include "api/mpi/call.h"
#include "engine/engine.h"

static const struct {
    const char *name;
    struct wf_group *const *group;
} process_sets[] = {
    {"mpi://WORLD", &wf_engine.world},
    {"mpi://SELF", &wf_engine.self},
};

static wf_status without_baton(wf_status (*engine_call)(enum wf_user))
{
    wf_baton_give();
    wf_status status = engine_call(WF_SESSION);
    wf_baton_take();
    return status;
}

static void destroy(struct wf_mpi_session *session)
{
    wf_mpi_handle_free(WF_MPI_SESSION, (intptr_t)session->handle);
    wf_mpi_errhandler_release(session->errhandler);
    free(session);
}

wf_status wf_mpi_session_init(struct wf_mpi_info *info, struct wf_mpi_errhandler *errhandler, MPI_Session *handle)
{
    const char *wanted = wf_mpi_info_value(info, "thread_level");
    const char *level = wanted ? wf_mpi_thread_level_named(wanted) : wf_mpi_thread_level_name(MPI_THREAD_MULTIPLE);
    if (!level) return wf_mpi_fail(MPI_ERR_INFO_VALUE, "thread_level is \"%s\", which is no thread level", wanted);
    wf_status status = wf_mpi_errhandler_check(errhandler, WF_MPI_SESSION);
    if (status) return status;

    intptr_t made = 0;
    struct wf_mpi_session *session = wf_mpi_object_new(WF_MPI_SESSION, sizeof *session, &made);
    if (!session) return WF_ERR_NO_MEMORY;
    session->handle = (MPI_Session)made;
    session->thread_level = level;
    wf_waits.threaded = true; /* Other sessions may be in other threads, whatever the level. */
    session->errhandler = wf_mpi_errhandler_hold(errhandler);
    status = without_baton(wf_engine_open);
    if (status) {
        destroy(session);
        return status;
    }
    wf_mpi_users++;
    *handle = session->handle;
    return WF_OK;
}

/* After a failure the session is still there, so that its handler can hear of it. */
wf_status wf_mpi_session_finalize(MPI_Session *handle)
{
    struct wf_mpi_session *session = NULL;
    wf_status status = wf_mpi_find_session(*handle, "session", &session);
    if (!status) status = wf_mpi_run_finalizers(session);
    if (status) return status;
    if (!session->is_closed) {
        session->is_closed = true;
        status = without_baton(wf_engine_close);
        if (status) return status;
    }
    destroy(session);
    wf_mpi_users--;
    *handle = MPI_SESSION_NULL;
    return WF_OK;
}

wf_status wf_mpi_session_get_info(struct wf_mpi_session *session, MPI_Info *info)
{
    const char *const pairs[] = {"thread_level", session->thread_level, "mpi_memory_alloc_kinds", "mpi,system", NULL};
    return wf_mpi_info_export_pairs(pairs, info);
}

wf_status wf_mpi_session_get_num_psets(WF_UNUSED struct wf_mpi_session *session, WF_UNUSED struct wf_mpi_info *info,
                                       int *count)
{
    *count = WF_LENGTH(process_sets);
    return WF_OK;
}

wf_status wf_mpi_session_get_nth_pset(WF_UNUSED struct wf_mpi_session *session, WF_UNUSED struct wf_mpi_info *info,
                                      int n, int *size, char *name)
{
    if ((size_t)n >= WF_LENGTH(process_sets))
        return wf_fail(WF_ERR_ARG, "n is %d, but there are %zu process sets", n, WF_LENGTH(process_sets));
    return wf_mpi_return_string(process_sets[n].name, name, "pset_name", size, "pset_len");
}

static wf_status find_process_set(const char *name, struct wf_group **group)
{
    for (size_t i = 0; i < WF_LENGTH(process_sets); i++) {
        *group = *process_sets[i].group;
        if (strcasecmp(name, process_sets[i].name) == 0) return WF_OK;
    }
    return wf_fail(WF_ERR_ARG, "pset_name is \"%s\", which is no process set", name);
}

wf_status wf_mpi_session_get_pset_info(WF_UNUSED struct wf_mpi_session *session, const char *name, MPI_Info *info)
{
    struct wf_group *group = NULL;
    wf_status status = find_process_set(name, &group);
    if (status) return status;
    return wf_mpi_info_export_pairs((const char *const[]){"mpi_size", WF_MPI_DECIMAL(group->size), NULL}, info);
}

wf_status wf_mpi_group_from_session_pset(WF_UNUSED struct wf_mpi_session *session, const char *name, MPI_Group *handle)
{
    struct wf_group *group = NULL;
    wf_status status = find_process_set(name, &group);
    return status ? status : wf_mpi_group_export(wf_group_hold(group), handle);
}
