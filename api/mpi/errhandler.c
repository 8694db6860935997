/* Error handlers, and raising errors on them. */
#include <stdio.h>
#include <stdlib.h>

#include "api/mpi/call.h"
#include "engine/engine.h"
#include "engine/inspect/report.h"

struct wf_mpi_errhandler {
    MPI_Errhandler handle;
    /* The program's own handlers have one of these. */
    MPI_Comm_errhandler_function *on_comm;
    MPI_Session_errhandler_function *on_session;
    int references;
    int program_references; /* Counted apart, so that freeing once too often cannot take an object's. */
};

/* An object with a copy of its handler, which stays usable without the baton. */
struct target {
    intptr_t object;
    struct wf_mpi_errhandler errhandler;
};

static struct wf_mpi_errhandler predefined[] = {
    {.handle = MPI_ERRORS_ARE_FATAL},
    {.handle = MPI_ERRORS_ABORT},
    {.handle = MPI_ERRORS_RETURN},
};

static _Thread_local struct target blamed;
static _Thread_local bool has_blamed;

static bool is_counted(const struct wf_mpi_errhandler *errhandler)
{
    return errhandler && (errhandler->on_comm || errhandler->on_session);
}

static struct wf_mpi_errhandler *errhandler_or_null(MPI_Errhandler handle)
{
    for (size_t i = 0; i < WF_LENGTH(predefined); i++)
        if (predefined[i].handle == handle) return &predefined[i];
    return wf_mpi_handle_find(WF_MPI_ERRHANDLER, (intptr_t)handle);
}

wf_status wf_mpi_find_errhandler(MPI_Errhandler handle, const char *argument, struct wf_mpi_errhandler **errhandler)
{
    *errhandler = errhandler_or_null(handle);
    return *errhandler ? WF_OK : wf_mpi_bad_handle(MPI_ERR_ERRHANDLER, WF_MPI_ERRHANDLER, handle, argument);
}

wf_status wf_mpi_errhandler_check(const struct wf_mpi_errhandler *errhandler, enum wf_mpi_kind kind)
{
    if (kind != WF_MPI_COMM && errhandler->on_comm)
        return wf_mpi_fail(MPI_ERR_ERRHANDLER, "errhandler was made for communicators");
    if (kind != WF_MPI_SESSION && errhandler->on_session)
        return wf_mpi_fail(MPI_ERR_ERRHANDLER, "errhandler was made for sessions");
    return WF_OK;
}

struct wf_mpi_errhandler *wf_mpi_errhandler_hold(struct wf_mpi_errhandler *errhandler)
{
    if (is_counted(errhandler)) errhandler->references++;
    return errhandler;
}

void wf_mpi_errhandler_release(struct wf_mpi_errhandler *errhandler)
{
    if (!is_counted(errhandler) || --errhandler->references > 0) return;
    wf_mpi_handle_free(WF_MPI_ERRHANDLER, (intptr_t)errhandler->handle);
    free(errhandler);
}

static struct target target_of(intptr_t object, const struct wf_mpi_errhandler *errhandler)
{
    return (struct target){object, errhandler ? *errhandler : predefined[0]};
}

static struct target comm_target(const struct wf_comm *comm)
{
    if (!comm) return target_of((intptr_t)MPI_COMM_NULL, NULL);
    return target_of((intptr_t)wf_mpi_state(comm)->handle, wf_mpi_state(comm)->errhandler);
}

/* MPI 4 moved such errors from MPI_COMM_WORLD to MPI_COMM_SELF. Older programs set a handler on the first only. */
struct wf_comm *wf_mpi_default_comm(void)
{
    return wf_mpi_self && wf_mpi_state(wf_mpi_self)->errhandler ? wf_mpi_self : wf_mpi_world;
}

static struct target find_target(enum wf_mpi_kind kind, intptr_t handle)
{
    const struct wf_comm *comm = kind == WF_MPI_COMM ? wf_mpi_comm_or_null((MPI_Comm)handle) : NULL;
    const struct wf_mpi_session *session = kind == WF_MPI_SESSION ? wf_mpi_handle_find(kind, handle) : NULL;
    const struct wf_mpi_errhandler *given =
        kind == WF_MPI_ERRHANDLER ? errhandler_or_null((MPI_Errhandler)handle) : NULL;
    if (session) return target_of(handle, session->errhandler);
    if (given) return target_of(given->on_session ? (intptr_t)MPI_SESSION_NULL : (intptr_t)MPI_COMM_NULL, given);
    if (kind == WF_MPI_UNHANDLED) return target_of(0, errhandler_or_null(MPI_ERRORS_RETURN));
    return comm_target(comm ? comm : wf_mpi_default_comm());
}

void wf_mpi_blame(const struct wf_comm *comm)
{
    has_blamed = comm && wf_mpi_state(comm);
    if (has_blamed) blamed = comm_target(comm);
}

static _Noreturn void end_job(int class, const char *reason)
{
    /* If a rank of this job has died, the launcher is about to say so, and its status is the one that counts. */
    if (class == MPI_ERR_PROC_ABORTED) nanosleep(&(struct timespec){.tv_nsec = 500 * WF_MS}, NULL);
    wf_report_salvage();
    /* An exit status has eight bits, and must not read as success. */
    wf_launcher_abort(class > 0 && class <= MPI_ERR_LASTCODE ? class : MPI_ERR_OTHER, reason);
}

/* Gives up the baton while the program's handler runs, and for good if the error is fatal. */
static void invoke(struct target target, int code, const char *text)
{
    if (target.errhandler.handle == MPI_ERRORS_RETURN) return;
    int class = wf_mpi_class_of(code);
    char reason[MPI_MAX_ERROR_STRING];
    snprintf(reason, sizeof reason, "%s", text);
    wf_baton_give();
    if (target.errhandler.on_comm)
        target.errhandler.on_comm(&(MPI_Comm){(MPI_Comm)target.object}, &code);
    else if (target.errhandler.on_session)
        target.errhandler.on_session(&(MPI_Session){(MPI_Session)target.object}, &code);
    else
        end_job(class, reason);
    wf_baton_take();
}

static void name_call(const char *call)
{
    if (wf_engine.job.size > 0)
        wf_set_last_error("%s on rank %d: %s", call, wf_engine.job.rank, wf_last_error());
    else
        wf_set_last_error("%s: %s", call, wf_last_error());
}

int wf_mpi_raise(wf_status status, const char *call, enum wf_mpi_kind kind, intptr_t handle)
{
    name_call(call);
    wf_baton_take();
    struct target target = has_blamed ? blamed : find_target(kind, handle);
    has_blamed = false;
    int code = wf_mpi_code_of(status), class = wf_mpi_class_of(code);
    bool has_own_text = code != class && code < MPI_ERR_LASTCODE && wf_mpi_text_of(code);
    invoke(target, code, has_own_text ? wf_mpi_text_of(code) : wf_last_error());
    wf_baton_give();
    return code;
}

int wf_mpi_unsupported(const char *call, enum wf_mpi_kind kind, intptr_t handle)
{
    /* No handler will speak up for these, and programs seldom check them. */
    static atomic_flag has_warned = ATOMIC_FLAG_INIT;
    if (kind == WF_MPI_UNHANDLED && !atomic_flag_test_and_set(&has_warned))
        wf_warn("%s is not implemented, and returns MPI_ERR_UNSUPPORTED_OPERATION", call);
    return wf_mpi_raise(wf_fail(WF_ERR_UNSUPPORTED, "Weft does not implement this call"), call, kind, handle);
}

int wf_mpi_refuse(const char *call)
{
    const char *when = wf_mpi_is_finalized() ? "after MPI_Finalize" : "before MPI_Init, and outside any session";
    return wf_mpi_raise(wf_fail(WF_ERR_STATE, "called %s", when), call, WF_MPI_COMM, (intptr_t)MPI_COMM_NULL);
}

static wf_status call_errhandler(struct target target, int code, const char *call)
{
    const char *text = wf_mpi_text_of(code);
    wf_set_last_error("error code %d%s%s", code, text && *text ? ": " : "", text ? text : "");
    name_call(call);
    invoke(target, code, wf_last_error());
    return WF_OK;
}

wf_status wf_mpi_comm_call_errhandler(struct wf_comm *comm, int code)
{
    return call_errhandler(comm_target(comm), code, "MPI_Comm_call_errhandler");
}

wf_status wf_mpi_session_call_errhandler(struct wf_mpi_session *session, int code)
{
    struct target target = target_of((intptr_t)session->handle, session->errhandler);
    return call_errhandler(target, code, "MPI_Session_call_errhandler");
}

static wf_status get(struct wf_mpi_errhandler *errhandler, MPI_Errhandler *handle)
{
    if (is_counted(errhandler)) wf_mpi_errhandler_hold(errhandler)->program_references++;
    *handle = errhandler ? errhandler->handle : MPI_ERRORS_ARE_FATAL;
    return WF_OK;
}

static wf_status set(struct wf_mpi_errhandler **place, struct wf_mpi_errhandler *errhandler, enum wf_mpi_kind kind)
{
    wf_status status = wf_mpi_errhandler_check(errhandler, kind);
    if (status) return status;
    struct wf_mpi_errhandler *old = *place;
    *place = wf_mpi_errhandler_hold(errhandler);
    wf_mpi_errhandler_release(old);
    return WF_OK;
}

static wf_status create(struct wf_mpi_errhandler model, MPI_Errhandler *handle)
{
    intptr_t made = 0;
    struct wf_mpi_errhandler *errhandler = wf_mpi_object_new(WF_MPI_ERRHANDLER, sizeof *errhandler, &made);
    if (!errhandler) return WF_ERR_NO_MEMORY;
    *errhandler = model;
    errhandler->handle = (MPI_Errhandler)made;
    return get(errhandler, handle);
}

wf_status wf_mpi_comm_create_errhandler(MPI_Comm_errhandler_function *function, MPI_Errhandler *handle)
{
    return create((struct wf_mpi_errhandler){.on_comm = function}, handle);
}

wf_status wf_mpi_session_create_errhandler(MPI_Session_errhandler_function *function, MPI_Errhandler *handle)
{
    return create((struct wf_mpi_errhandler){.on_session = function}, handle);
}

wf_status wf_mpi_comm_get_errhandler(struct wf_comm *comm, MPI_Errhandler *handle)
{
    return get(wf_mpi_state(comm)->errhandler, handle);
}

wf_status wf_mpi_session_get_errhandler(struct wf_mpi_session *session, MPI_Errhandler *handle)
{
    return get(session->errhandler, handle);
}

wf_status wf_mpi_comm_set_errhandler(struct wf_comm *comm, struct wf_mpi_errhandler *errhandler)
{
    return set(&wf_mpi_state(comm)->errhandler, errhandler, WF_MPI_COMM);
}

wf_status wf_mpi_session_set_errhandler(struct wf_mpi_session *session, struct wf_mpi_errhandler *errhandler)
{
    return set(&session->errhandler, errhandler, WF_MPI_SESSION);
}

wf_status wf_mpi_errhandler_free(MPI_Errhandler *handle)
{
    struct wf_mpi_errhandler *own = wf_mpi_handle_find(WF_MPI_ERRHANDLER, (intptr_t)*handle);
    if (own) {
        if (own->program_references == 0) return wf_mpi_fail(MPI_ERR_ERRHANDLER, "errhandler has been freed");
        own->program_references--;
        wf_mpi_errhandler_release(own);
    } else if (!errhandler_or_null(*handle)) {
        return wf_mpi_bad_handle(MPI_ERR_ERRHANDLER, WF_MPI_ERRHANDLER, *handle, "errhandler");
    }
    *handle = MPI_ERRHANDLER_NULL;
    return WF_OK;
}
