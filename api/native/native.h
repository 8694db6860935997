/* What the weft_* calls share. A call takes the baton with wf_native_enter() and gives it with wf_native_leave(). */
#pragma once

#include <weft.h>

#include "engine/baton.h"
#include "engine/inspect/waits.h"
#include "engine/request.h"

/* NULL unless Weft is initialised. */
extern struct wf_comm *wf_native_world;

/* A status of this interface's own, past the engine's. */
#define WF_NATIVE_CANCELLED ((wf_status)(WF_ERR_UNSUPPORTED + 1))

/* Also puts the call's name before the cause. */
WF_COLD weft_status wf_native_failure(wf_status status, const char *call);

static inline wf_status wf_native_enter(void)
{
    wf_baton_take();
    return WF_LIKELY(wf_native_world) ? WF_OK : wf_fail(WF_ERR_STATE, "Weft is not initialised");
}

#define wf_native_leave(status) wf_native_leave_call(status, __func__)

static inline weft_status wf_native_leave_call(wf_status status, const char *call)
{
    wf_baton_give();
    return WF_LIKELY(!status) ? WEFT_OK : wf_native_failure(status, call);
}

static inline wf_status wf_native_check_pointer(const void *pointer, const char *argument)
{
    return WF_LIKELY(pointer) ? WF_OK : wf_fail(WF_ERR_ARG, "%s is NULL", argument);
}

/* Enters, and checks an argument that must not be NULL. */
static inline wf_status wf_native_enter_with(const void *pointer, const char *argument)
{
    wf_status status = wf_native_enter();
    return status ? status : wf_native_check_pointer(pointer, argument);
}

static inline wf_status wf_native_check_buffer(const void *buffer, size_t bytes, const char *argument)
{
    if (WF_UNLIKELY(bytes > PTRDIFF_MAX)) return wf_fail(WF_ERR_ARG, "%s cannot have %zu bytes", argument, bytes);
    return bytes ? wf_native_check_pointer(buffer, argument) : WF_OK;
}

static inline wf_status wf_native_check_rank(const struct wf_comm *comm, int rank, const char *argument)
{
    if (WF_LIKELY((unsigned)rank < (unsigned)comm->remote->size)) return WF_OK;
    return wf_fail(WF_ERR_ARG, "%s is %d, but the ranks are 0 to %d", argument, rank, comm->remote->size - 1);
}

static inline wf_status wf_native_check_tag(int tag)
{
    return WF_LIKELY(tag >= 0) ? WF_OK : wf_fail(WF_ERR_ARG, "tag is %d, which is negative", tag);
}

/* ---- Handles are numbers, never addresses, so a stale or wild one is only an error ---- */

wf_status wf_native_find_group(const weft_group *group, const char *argument, struct wf_comm **comm);

/* Ends a call that makes a group. Takes over the reference to `made`, which may be NULL. */
wf_status wf_native_export_group(wf_status status, struct wf_comm *made, weft_group **group);

/* Ends the handle at `group`, and gives the caller its reference. */
wf_status wf_native_retire_group(weft_group **group, struct wf_comm **comm);

/* Enters, and looks up the argument `group`. */
static inline wf_status wf_native_enter_group(const weft_group *group, struct wf_comm **comm)
{
    wf_status status = wf_native_enter();
    return status ? status : wf_native_find_group(group, "group", comm);
}

/* Has a public call give its name for `weft why` before it enters. A helper that enters for it gives none. */
#define WF_NATIVE_NAMED(entry) (__builtin_strncmp(__func__, "weft_", 5) == 0 ? wf_this_call = __func__ : NULL, (entry))
#define wf_native_enter() WF_NATIVE_NAMED(wf_native_enter())
#define wf_native_enter_with(...) WF_NATIVE_NAMED(wf_native_enter_with(__VA_ARGS__))
#define wf_native_enter_group(...) WF_NATIVE_NAMED(wf_native_enter_group(__VA_ARGS__))

/* NULL stands for an operation that finished at once. */
weft_request *wf_native_export_request(struct wf_request *request);

/* Of a request that is done: its status, with cancellation as a failure. Frees it. */
wf_status wf_native_collect(struct wf_request *request, weft_message *message);

void wf_native_groups_free(void);
void wf_native_events_close(void);
