#include "api/audit/static_tls.h"

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "providers-glue/redirect.h"

static char **arguments;

/* glibc gives constructors the arguments of main(). */
__attribute__((constructor)) static void keep_arguments(WF_UNUSED int count, char **words)
{
    arguments = words;
}

/* With the padding that it may need. */
static size_t tls_bytes(const char *library)
{
    int file = open(library, O_RDONLY | O_CLOEXEC);
    if (file < 0) return 0;
    ElfW(Ehdr) head;
    ElfW(Phdr) segments[32];
    ssize_t got =
        read(file, &head, sizeof head) == sizeof head ? pread(file, segments, sizeof segments, head.e_phoff) : 0;
    close(file);
    for (size_t i = 0; got > 0 && i < WF_MIN(head.e_phnum, got / sizeof *segments); i++)
        if (segments[i].p_type == PT_TLS) return segments[i].p_memsz + segments[i].p_align;
    return 0;
}

/* The last setting counts. */
static size_t reserve_in(const char *tunables)
{
    size_t reserve = 0;
    for (const char *at = tunables; (at = strstr(at, WF_STATIC_TLS_TUNABLE));) {
        at += strlen(WF_STATIC_TLS_TUNABLE);
        reserve = strtoul(at, NULL, 0);
    }
    return reserve;
}

/* Another exec would escape from valgrind, or lose the options of a loader that was run by name. */
static bool can_restart(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return getauxval(AT_BASE) && !getauxval(AT_SECURE) && !(preloaded && strstr(preloaded, "vgpreload"));
}

/* Returns if it fails, and then the loader says what does not fit. */
static void restart(const char *tunables, size_t reserve)
{
    char program[PATH_MAX], *variable;
    if (!realpath("/proc/self/exe", program)) return;
    if (asprintf(&variable, "GLIBC_TUNABLES=%s%s" WF_STATIC_TLS_TUNABLE "%zu", tunables, *tunables ? ":" : "",
                 reserve) < 0)
        return;
    if (putenv(variable) == 0) execv(program, arguments);
}

void static_tls_make_room(const char *library)
{
    static size_t needed;
    if (!strchr(library, '/')) return; /* The program itself, or the vDSO. */
    needed += tls_bytes(library);
    const char *tunables = getenv("GLIBC_TUNABLES");
    if (!tunables) tunables = "";
    /* glibc keeps more than this by itself. */
    if (needed > reserve_in(tunables) + WF_KIB && can_restart()) restart(tunables, needed + WF_STATIC_TLS_BYTES);
}
