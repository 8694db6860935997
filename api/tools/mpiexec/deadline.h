#pragma once

#include "providers-glue/base.h"

#include <limits.h>

/* The timeout with which poll or epoll_wait returns no earlier than `deadline`. */
static inline int milliseconds_until(int64_t deadline)
{
    if (deadline == WF_NEVER) return -1;
    int64_t left = (deadline - wf_now() + WF_MS - 1) / WF_MS;
    return left < 0 ? 0 : (int)WF_MIN(left, INT_MAX);
}
