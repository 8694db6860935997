/* libfabric's core, opened only when one of its own providers is needed: loading Debian's build takes 300 ms. */
#pragma once

#include <rdma/fabric.h>

#include "providers-glue/status.h"

struct wf_libfabric {
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_freeinfo) *freeinfo;
    __typeof__(fi_fabric) *fabric;
    __typeof__(fi_strerror) *strerror;
    __typeof__(fi_version) *version;
};

/* The interface version that Weft asks for, whatever the headers' own. */
#define WF_FABRIC_API FI_VERSION(1, 17)

wf_status wf_libfabric_load(const struct wf_libfabric **library);
