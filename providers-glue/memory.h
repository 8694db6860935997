/* Memory meant for messages: a private jemalloc arena where jemalloc can be loaded, and libc's heap elsewhere.
 * An RDMA device registers it once, however often it is used. Thread-safe. */
#pragma once

#include "providers-glue/base.h"

/* `alignment` is a power of two, or 0 for a cache line. NULL when memory runs out. */
void *wf_memory_allocate(size_t bytes, size_t alignment);
void wf_memory_free(void *memory);

/* The allocator in use and its version, for people. */
const char *wf_memory_allocator(void);
