/* A library for LD_AUDIT, which gives a program Weft in place of the MPI that it was linked to. Nothing else beats an
 * RPATH. It has no hooks on symbols or calls, so once a library is loaded it costs nothing. See rtld-audit(7).
 *
 * The loader holds its lock during each hook, so static storage is safe. */
#include <link.h>
#include <unistd.h>

#include "api/audit/bare.h"
#include "api/audit/static_tls.h"
#include "audit-paths.h"

#define HOOK __attribute__((visibility("default")))

enum { STATUS_CANNOT_LOAD = 127 }; /* As the loader's own. */

static const struct {
    const char *stem, *version, *replacement;
} served[] = {
    {"libmpi", ".12", "mpich/libmpi.so.12"},
    {"libmpich", ".12", "mpich/libmpi.so.12"},
    {"libmpifort", ".12", "mpich/libmpifort.so.12"},
    {"libmpichfort", ".12", "mpich/libmpifort.so.12"},
    {"libmpi_abi", ".1", "../libmpi_abi.so.1"},
    {"libweft", ".0", "../libweft.so.0"}, /* Those above work only with the engine of their own build. */
};

/* With any version that is not served, these are MPIs that would run each rank as a job of its own. */
static const char *const mpi_stems[] = {"libmpi",      "libmpich",   "libmpi_abi",   "libmpi_mt",    "libmpi_ibm",
                                        "libmpi_cray", "libmpi_gnu", "libmpi_intel", "libmpi_nvidia"};

static struct text folder; /* Ours, with a slash at the end. */
static bool has_started;

static bool is_hexadecimal(char digit)
{
    return (digit >= '0' && digit <= '9') || (digit >= 'a' && digit <= 'f');
}

/* What follows ".so" if the file has this stem, or NULL. Wheels put a hash after the stem, and Cray a number. */
static const char *version_of(const char *path, const char *stem)
{
    const char *name = after_last(path, "/"), *rest = after(name ? name : path, stem);
    if (rest && (*rest == '-' || *rest == '_'))
        for (rest++; is_hexadecimal(*rest);) rest++;
    return rest ? after(rest, ".so") : NULL;
}

/* A name with no version says nothing of the ABI. Who opens one finds out by looking inside, as mpi4py does. */
static const char *replacement_for(const char *path)
{
    for (size_t i = 0; i < WF_LENGTH(served); i++) {
        const char *rest = version_of(path, served[i].stem);
        if (rest && *rest) rest = after(rest, served[i].version);
        if (rest && (!*rest || *rest == '.')) return served[i].replacement;
    }
    return NULL;
}

static bool is_foreign_mpi(const char *path)
{
    for (size_t i = 0; i < WF_LENGTH(mpi_stems); i++)
        if (version_of(path, mpi_stems[i])) return !replacement_for(path);
    return false;
}

/* glibc gives constructors the arguments of main(). */
static void start(WF_UNUSED int count, char **arguments, char **environment)
{
    const char *list = find_variable(environment, "LD_AUDIT="), *end = after_last(list, "/" WF_AUDIT_NAME);
    if (!end) return;
    const char *entry = end - (sizeof WF_AUDIT_NAME - 1), *name = entry;
    while (entry > list && entry[-1] != ':') entry--;
    text_append(&folder, entry);
    text_cut(&folder, WF_MIN(folder.length, (size_t)(name - entry)));
    static_tls_prepare(arguments, environment);
}
WF_CALL_AT_LOAD(start);

HOOK unsigned la_version(unsigned version)
{
    return folder.length ? WF_MIN(version, LAV_CURRENT) : 0;
}

HOOK char *la_objsearch(const char *name, WF_UNUSED uintptr_t *cookie, unsigned flag)
{
    static struct text answer;
    const char *replacement = flag == LA_SER_ORIG ? replacement_for(name) : NULL;
    if (!replacement) return (char *)name;
    /* A link such as /opt/openmpi/lib/libmpi.so stands for what it leads to. */
    if (after_last(name, "/") && find_real_path(name, &answer) && is_foreign_mpi(answer.chars)) return answer.chars;
    text_cut(&answer, 0);
    text_append(&answer, folder.chars);
    text_append(&answer, replacement);
    return answer.chars;
}

/* A failed dlopen() would not do: programs catch that, and carry on alone. */
static void refuse(const char *library)
{
    static struct text program, message;
    const char *version = version_of(library, "libmpi");
    text_append(&message, "weft: ");
    text_append(&message, find_real_path("/proc/self/exe", &program) ? program.chars : "this program");
    text_append(&message, " loads ");
    text_append(&message, library);
    if (version && version[0] && version[1] && version[2] == '0')
        text_append(&message, ", which is Open MPI"); /* 20, 40, 80 */
    text_append(&message, ", an MPI whose binary interface Weft does not have. Use a build of the program for MPICH, "
                          "rebuild it with Weft's mpicc, or start it with its own MPI's launcher and no LD_AUDIT.\n");
    system_call(SYS_write, STDERR_FILENO, (intptr_t)message.chars, (intptr_t)message.length, 0);
    system_call(SYS_exit_group, STATUS_CANNOT_LOAD, 0, 0, 0);
}

/* An MPI is refused only once it is found, so a program may look for ones that are not there. */
HOOK unsigned la_objopen(struct link_map *map, WF_UNUSED Lmid_t lmid, WF_UNUSED uintptr_t *cookie)
{
    if (is_foreign_mpi(map->l_name)) refuse(map->l_name);
    if (!has_started) static_tls_make_room(map->l_name);
    return 0;
}

HOOK void la_activity(uintptr_t *cookie, unsigned flag)
{
    const struct link_map *first = (const struct link_map *)*cookie;
    if (flag == LA_ACT_CONSISTENT && !*first->l_name) has_started = true;
}
