#include "providers-glue/libfabric.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "providers-glue/rdma_device.h"
#include "providers-glue/verbs.h"

static struct wf_libfabric calls;
static char failure[WF_ERROR_TEXT_SIZE / 2];

static void *find(void *handle, const char *name, const char *version)
{
    void *symbol = dlvsym(handle, name, version);
    if (!symbol) snprintf(failure, sizeof failure, "%s", dlerror());
    return symbol;
}

static void load(void)
{
    /* Libraries that it pulls in would otherwise take over six signals as they load. */
    setenv("IPATH_NO_BACKTRACE", "1", 0);
    setenv("HFI_NO_BACKTRACE", "1", 0);
    if (wf_rdma_devices_exist()) wf_verbs_configure();
    void *handle = dlopen("libfabric.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        snprintf(failure, sizeof failure, "%s", dlerror());
        return;
    }
    /* Later symbol versions only lengthen structures, at ends that Weft does not touch. */
    calls.getinfo = find(handle, "fi_getinfo", "FABRIC_1.3");
    calls.dupinfo = find(handle, "fi_dupinfo", "FABRIC_1.3");
    calls.freeinfo = find(handle, "fi_freeinfo", "FABRIC_1.3");
    calls.fabric = find(handle, "fi_fabric", "FABRIC_1.1");
    calls.strerror = find(handle, "fi_strerror", "FABRIC_1.0");
    calls.version = find(handle, "fi_version", "FABRIC_1.0");
}

wf_status wf_libfabric_load(const struct wf_libfabric **library)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (*failure) return wf_fail(WF_ERR_SYSTEM, "cannot load libfabric (Debian's package libfabric1): %s", failure);
    *library = &calls;
    return WF_OK;
}
