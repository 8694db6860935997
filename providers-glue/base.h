/* Compiler hints and small helpers that every layer uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define WF_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define WF_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define WF_COLD __attribute__((cold, noinline))
#define WF_INLINE inline __attribute__((always_inline))
#define WF_NOINLINE __attribute__((noinline))
#define WF_UNUSED __attribute__((unused))
#define WF_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define WF_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* A constructor that gets main's arguments. With the usual attribute, link-time optimisation may drop them. */
#define WF_CALL_AT_LOAD(function)                                                                                      \
    __attribute__((section(".init_array"), used)) static __typeof__(&(function)) function##_at_load = (function)

#define WF_LENGTH(array) (sizeof(array) / sizeof *(array))
#define WF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define WF_MAX(a, b) ((a) > (b) ? (a) : (b))
#define WF_CONTAINER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

enum { WF_CACHE_LINE = 64, WF_KIB = 1024, WF_MIB = 1024 * 1024 };

#define WF_US INT64_C(1000)
#define WF_MS INT64_C(1000000)
#define WF_SECOND INT64_C(1000000000)
#define WF_NEVER INT64_MAX

/* Nanoseconds on the monotonic clock. */
static inline int64_t wf_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * WF_SECOND + now.tv_nsec;
}

/* When a timeout in seconds runs out, on that clock. A negative one never does. */
static inline int64_t wf_deadline(double timeout)
{
    const double longest = 1e9; /* Thirty years, which still fits the clock. */
    if (timeout == 0) return 0;
    return timeout > 0 && timeout < longest ? wf_now() + (int64_t)(timeout * (double)WF_SECOND) : WF_NEVER;
}

static inline void wf_prefetch_to_write(const void *line)
{
#if defined(__x86_64__) /* Every such processor takes it, but without -mprfchw the compiler would fetch to read. */
    __asm__ volatile("prefetchw %0" : : "m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

/* `multiple` is a power of two. */
static inline size_t wf_round_up(size_t size, size_t multiple)
{
    return (size + multiple - 1) & ~(multiple - 1);
}
