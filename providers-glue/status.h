/* How every layer reports failure: a code, and a sentence that is kept for the calling thread. */
#pragma once

#include "providers-glue/base.h"

typedef enum {
    WF_OK,
    WF_ERR_ARG,
    WF_ERR_BUFFER,
    WF_ERR_COUNT,
    WF_ERR_TYPE,
    WF_ERR_TAG,
    WF_ERR_RANK,
    WF_ERR_ROOT,
    WF_ERR_COMM,
    WF_ERR_GROUP,
    WF_ERR_OP,
    WF_ERR_REQUEST,
    WF_ERR_TRUNCATE,
    WF_ERR_NO_MEMORY,
    WF_ERR_PEER, /* A process died or cannot be reached. */
    WF_ERR_PORT,
    WF_ERR_NAME,    /* No such name is published. */
    WF_ERR_SERVICE, /* A name cannot be published or withdrawn. */
    WF_ERR_SPAWN,
    WF_ERR_TIMEOUT,
    WF_ERR_SETTING,
    WF_ERR_STATE, /* The call is not allowed now. */
    WF_ERR_SYSTEM,
    WF_ERR_UNSUPPORTED,
} wf_status;

enum { WF_ERROR_TEXT_SIZE = 512 };

/* Records the cause for wf_last_error(), which may itself be an argument. The format takes %m for errno. */
WF_COLD WF_PRINTF(1) void wf_set_last_error(const char *format, ...);
const char *wf_last_error(void);

/* Records the cause and yields `status`: return wf_fail(WF_ERR_RANK, "dest is %d", dest); */
#define wf_fail(status, ...) (wf_set_last_error(__VA_ARGS__), (status))
#define wf_no_memory() wf_fail(WF_ERR_NO_MEMORY, "out of memory")

/* Writes one line to stderr. */
WF_COLD WF_PRINTF(1) void wf_warn(const char *format, ...);
