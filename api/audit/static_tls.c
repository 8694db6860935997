#include "api/audit/static_tls.h"

#include <alloca.h>
#include <fcntl.h>
#include <link.h>

#include "api/audit/bare.h"
#include "providers-glue/redirect.h"

#define TUNABLES "GLIBC_TUNABLES="

static struct {
    char **arguments, **environment;
    size_t variables;
    bool can_restart;
    size_t reserve, needed;
} program;

/* The kernel's auxiliary vector follows the environment, and has no base if the loader itself was the command. */
static bool has_interpreter(void)
{
    const ElfW(auxv_t) *entry = (const void *)(program.environment + program.variables + 1);
    while (entry->a_type != AT_NULL && entry->a_type != AT_BASE) entry++;
    return entry->a_type == AT_BASE && entry->a_un.a_val;
}

void static_tls_prepare(char **arguments, char **environment)
{
    program.arguments = arguments;
    program.environment = environment;
    while (environment[program.variables]) program.variables++;
    /* Another exec would lose the options of a loader that was run by name, or escape from valgrind. */
    program.can_restart = has_interpreter() && !after_last(find_variable(environment, "LD_PRELOAD="), "vgpreload");
    const char *digit = after_last(find_variable(environment, TUNABLES), WF_STATIC_TLS_TUNABLE);
    for (; digit && *digit >= '0' && *digit <= '9'; digit++) program.reserve = 10 * program.reserve + (*digit - '0');
}

/* With the padding that it may need. */
static size_t tls_bytes(const char *library)
{
    static ElfW(Ehdr) head;
    static ElfW(Phdr) segments[32];
    long file = system_call(SYS_openat, AT_FDCWD, (intptr_t)library, O_RDONLY | O_CLOEXEC, 0), got = 0;
    if (file < 0) return 0;
    if (system_call(SYS_pread64, file, (intptr_t)&head, sizeof head, 0) == sizeof head)
        got = system_call(SYS_pread64, file, (intptr_t)segments, sizeof segments, (intptr_t)head.e_phoff);
    system_call(SYS_close, file, 0, 0, 0);
    for (size_t i = 0; got > 0 && i < WF_MIN(head.e_phnum, got / sizeof *segments); i++)
        if (segments[i].p_type == PT_TLS) return segments[i].p_memsz + segments[i].p_align;
    return 0;
}

/* Returns if it fails, and then the loader says what does not fit. */
static void restart(size_t reserve)
{
    static struct text tunables, executable;
    const char *given = find_variable(program.environment, TUNABLES);
    text_append(&tunables, TUNABLES);
    text_append(&tunables, given ? given : "");
    text_append(&tunables, given && *given ? ":" WF_STATIC_TLS_TUNABLE : WF_STATIC_TLS_TUNABLE);
    text_append_number(&tunables, reserve);
    if (tunables.length == sizeof tunables.chars - 1 || !find_real_path("/proc/self/exe", &executable)) return;

    char **environment = alloca((program.variables + 2) * sizeof *environment), **next = environment;
    for (char **variable = program.environment; *variable; variable++)
        if (!after(*variable, TUNABLES)) *next++ = *variable;
    next[0] = tunables.chars;
    next[1] = NULL;
    system_call(SYS_execve, (intptr_t)executable.chars, (intptr_t)program.arguments, (intptr_t)environment, 0);
}

void static_tls_make_room(const char *library)
{
    if (!program.can_restart || !after_last(library, "/")) return; /* The program itself and the vDSO have no path. */
    program.needed += tls_bytes(library);
    if (program.needed <= program.reserve + WF_KIB) return; /* glibc keeps more than that by itself. */
    restart(program.needed + WF_STATIC_TLS_BYTES);
    program.can_restart = false;
}
