#include "providers-glue/memory.h"

#include <dlfcn.h>
#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "providers-glue/registration.h"

static struct {
    void *(*allocate)(size_t bytes, int flags); /* NULL while libc serves. */
    void (*release)(void *memory, int flags);
    int flags;
    extent_hooks_t hooks, *own_hooks; /* Ours, and jemalloc's. */
    char description[256];
} arena;

/* ---- Extent hooks: they tell when a registration of the arena's memory may be kept, and when it must end ---- */

/* An extent that cannot be recorded is only registered more often. */
static void *map_extent(extent_hooks_t *hooks WF_UNUSED, void *where, size_t bytes, size_t alignment, bool *zero,
                        bool *commit, unsigned index)
{
    void *extent = arena.own_hooks->alloc(arena.own_hooks, where, bytes, alignment, zero, commit, index);
    if (extent) (void)wf_extent_add(extent, bytes);
    return extent;
}

/* Afterwards, so that no registration made meanwhile survives. Nothing is allocated there until the hook returns. */
static bool after_purge(bool refused, const char *start, size_t bytes)
{
    if (!refused) wf_extent_purged(start, bytes);
    return refused;
}

static bool decommit(extent_hooks_t *hooks WF_UNUSED, void *extent, size_t size, size_t offset, size_t bytes,
                     unsigned index)
{
    return after_purge(arena.own_hooks->decommit(arena.own_hooks, extent, size, offset, bytes, index),
                       (char *)extent + offset, bytes);
}

static bool purge(extent_hooks_t *hooks WF_UNUSED, void *extent, size_t size, size_t offset, size_t bytes,
                  unsigned index)
{
    return after_purge(arena.own_hooks->purge_forced(arena.own_hooks, extent, size, offset, bytes, index),
                       (char *)extent + offset, bytes);
}

/* Without the hooks that are left out, addresses are never unmapped and pages never vanish at a time of the kernel's
 * choosing. */
static extent_hooks_t *make_hooks(const extent_hooks_t *own)
{
    arena.hooks = (extent_hooks_t){.alloc = map_extent,
                                   .commit = own->commit,
                                   .decommit = decommit,
                                   .purge_forced = purge,
                                   .split = own->split,
                                   .merge = own->merge};
    return &arena.hooks;
}

/* ---- The allocator ---- */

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
        control("arena.0.extent_hooks", &arena.own_hooks, &(size_t){sizeof(void *)}, NULL, 0) != 0 ||
        control("arenas.create", &index, &(size_t){sizeof index}, &(extent_hooks_t *){make_hooks(arena.own_hooks)},
                sizeof(void *)) != 0)
        return "jemalloc cannot make an arena";

    /* Freed blocks this long go back to the system at once, as glibc's do. At jemalloc's own 8 MiB, each long
     * collective would fault its working space in. */
    char threshold[64];
    snprintf(threshold, sizeof threshold, "arena.%u.oversize_threshold", index);
    (void)control(threshold, NULL, NULL, &(size_t){32 * WF_MIB}, sizeof(size_t));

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
    if (posix_memalign(&memory, alignment, bytes)) return NULL;
    (void)wf_extent_add(memory, bytes); /* libc tells nothing of its own, so each block is one. */
    return memory;
}

void wf_memory_free(void *memory)
{
    if (!memory) return;
    if (arena.release) {
        arena.release(memory, arena.flags);
    } else {
        wf_extent_remove(memory);
        free(memory);
    }
}

const char *wf_memory_allocator(void)
{
    prepare();
    return arena.description;
}
