#include "providers-glue/memory.h"

#include <dlfcn.h>
#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static struct {
    void *(*allocate)(size_t bytes, int flags); /* NULL while libc serves. */
    void (*release)(void *memory, int flags);
    int flags;
    char description[256];
} arena;

/* A sanitizer watches only the heap that it provides. */
static bool is_sanitized(void)
{
    return dlsym(RTLD_DEFAULT, "__asan_init") || dlsym(RTLD_DEFAULT, "__tsan_init");
}

/* Returns the reason if it fails. jemalloc's own malloc stays out of sight, behind libc's. */
static const char *open_arena(void)
{
    if (is_sanitized()) return "a sanitizer is watching the heap";
    void *library = dlopen("libjemalloc.so.2", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library) return dlerror();

    int (*control)(const char *, void *, size_t *, void *, size_t) = dlsym(library, "mallctl");
    void *allocate = dlsym(library, "mallocx"), *release = dlsym(library, "dallocx");
    if (!control || !allocate || !release) return "jemalloc was built with prefixed names";

    const char *version;
    unsigned index;
    if (control("version", &version, &(size_t){sizeof version}, NULL, 0) != 0 ||
        control("arenas.create", &index, &(size_t){sizeof index}, NULL, 0) != 0)
        return "jemalloc cannot make an arena";

    arena.allocate = allocate;
    arena.release = release;
    arena.flags = MALLOCX_ARENA(index) | MALLOCX_TCACHE_NONE; /* A thread's cache would mix arenas. */
    snprintf(arena.description, sizeof arena.description, "jemalloc %s", version);
    return NULL;
}

static void choose_allocator(void)
{
    const char *obstacle = open_arena();
    if (obstacle) snprintf(arena.description, sizeof arena.description, "libc (%s)", obstacle);
}

static void prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_allocator);
}

void *wf_memory_allocate(size_t bytes, size_t alignment)
{
    prepare();
    if (bytes > PTRDIFF_MAX || alignment > PTRDIFF_MAX) return NULL;
    bytes = WF_MAX(bytes, 1);
    alignment = alignment ? WF_MAX(alignment, sizeof(void *)) : WF_CACHE_LINE;
    if (arena.allocate) return arena.allocate(bytes, arena.flags | MALLOCX_LG_ALIGN(__builtin_ctzl(alignment)));

    void *memory;
    return posix_memalign(&memory, alignment, bytes) == 0 ? memory : NULL;
}

void wf_memory_free(void *memory)
{
    if (!memory) return;
    if (arena.release)
        arena.release(memory, arena.flags);
    else
        free(memory);
}

const char *wf_memory_allocator(void)
{
    prepare();
    return arena.description;
}
