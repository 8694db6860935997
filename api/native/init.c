/* Starting, stopping and errors. */
#include <pthread.h>

#include "api/native/native.h"
#include "collectives/dynamic/dynamic.h"
#include "engine/engine.h"
#include "providers-glue/hash.h"

struct wf_comm *wf_native_world;

static pthread_mutex_t lifecycle = PTHREAD_MUTEX_INITIALIZER;
static weft_group *world_handle;
static int depth;

const char *weft_last_error(void)
{
    return wf_last_error();
}

const char *weft_version(void)
{
    return PACKAGE_VERSION;
}

weft_status wf_native_failure(wf_status status, const char *call)
{
    wf_set_last_error("%s: %s", call, wf_last_error());
    if (status == WF_NATIVE_CANCELLED) return WEFT_ERR_CANCELLED;
    switch (status) {
    case WF_ERR_STATE:
        return WEFT_ERR_STATE;
    case WF_ERR_TRUNCATE:
    case WF_ERR_COUNT:
        return WEFT_ERR_TRUNCATED;
    case WF_ERR_PEER:
        return WEFT_ERR_PEER;
    case WF_ERR_TIMEOUT:
        return WEFT_ERR_TIMEOUT;
    case WF_ERR_NO_MEMORY:
        return WEFT_ERR_MEMORY;
    case WF_ERR_SETTING:
        return WEFT_ERR_SETTING;
    case WF_ERR_SYSTEM:
    case WF_ERR_UNSUPPORTED:
        return WEFT_ERR_SYSTEM;
    case WF_ERR_PORT:
        return WEFT_ERR_PORT;
    case WF_ERR_NAME:
    case WF_ERR_SERVICE:
        return WEFT_ERR_NAME;
    case WF_ERR_SPAWN:
        return WEFT_ERR_SPAWN;
    default:
        return WEFT_ERR_ARGUMENT;
    }
}

static wf_status start(void)
{
    static uint64_t starts; /* So that a message left over from one round is not seen in the next. */
    wf_this_call = "weft_init";
    wf_waits.threaded = true;
    wf_status status = wf_engine_open(WF_WHOLE_JOB);
    if (status) return status;
    wf_baton_take();
    struct wf_comm *world = wf_comm_new(wf_hash(wf_engine.job.id + starts++, "weft.h", 6), wf_engine.world, NULL);
    status = wf_native_export_group(world ? WF_OK : wf_no_memory(), world, &world_handle);
    if (!status && (status = wf_parent_meet())) wf_native_groups_free();
    if (!status) wf_native_world = world;
    wf_baton_give();
    if (status) (void)wf_engine_close(WF_WHOLE_JOB);
    return status;
}

weft_status weft_init(weft_group **world)
{
    pthread_mutex_lock(&lifecycle);
    wf_status status = wf_native_check_pointer(world, "world");
    if (!status && depth == 0) status = start();
    if (!status) depth++, *world = world_handle;
    pthread_mutex_unlock(&lifecycle);
    return status ? wf_native_failure(status, __func__) : WEFT_OK;
}

weft_status weft_finalize(void)
{
    pthread_mutex_lock(&lifecycle);
    wf_status status = wf_native_enter();
    bool last = !status && --depth == 0;
    if (last) {
        wf_native_world = NULL;
        wf_native_events_close();
        wf_native_groups_free();
    }
    wf_baton_give();
    if (last) status = wf_engine_close(WF_WHOLE_JOB);
    pthread_mutex_unlock(&lifecycle);
    return status ? wf_native_failure(status, __func__) : WEFT_OK;
}
