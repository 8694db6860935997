/* A library for LD_AUDIT, which gives a program Weft in place of the MPI that it was linked to. Nothing else beats an
 * RPATH. It has no hooks on symbols or calls, so once a library is loaded it costs nothing. See rtld-audit(7). */
#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/audit/static_tls.h"
#include "providers-glue/base.h"

#define HOOK __attribute__((visibility("default")))

enum { STATUS_CANNOT_LOAD = 127 }; /* As the loader's own. */

/* A wheel that bundles a library puts a hash after its name. */
static const struct {
    const char *pattern, *replacement;
} served[] = {
    {"libmpi?(ch)?(-+([0-9a-f])).so.12?(.*)", "mpich/libmpi.so.12"},
    {"libmpi?(ch)fort?(-+([0-9a-f])).so.12?(.*)", "mpich/libmpifort.so.12"},
    {"libmpi_abi?(-+([0-9a-f])).so.1?(.*)", "../libmpi_abi.so.1"},
    {"libweft.so.0?(.*)", "../libweft.so.0"}, /* Those above work only with the engine of their own build. */
    /* These say nothing of the ABI. Who opens one finds out by looking inside, as mpi4py does. */
    {"libmpi?(ch).so", "mpich/libmpi.so.12"},
    {"libmpi_abi.so", "../libmpi_abi.so.1"},
};

static const char any_mpi[] = "libmpi@(|ch|_abi|_mt|_ibm|_cray|_intel|_nvidia|_gnu*)?(-+([0-9a-f])).so*";

static char folder[PATH_MAX];
static int folder_length; /* With its last slash. */
static bool has_started;

/* Most names are turned away by the first test, since fnmatch() is slow. */
static bool matches(const char *pattern, const char *path)
{
    const char *name = basename(path);
    return strncmp(name, pattern, strlen("libmpi")) == 0 && fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static const char *replacement_for(const char *path)
{
    for (size_t i = 0; i < WF_LENGTH(served); i++)
        if (matches(served[i].pattern, path)) return served[i].replacement;
    return NULL;
}

HOOK unsigned la_version(unsigned version)
{
    Dl_info self;
    if (!dladdr(folder, &self) || !realpath(self.dli_fname, folder)) return 0;
    folder_length = (int)(basename(folder) - folder);
    return WF_MIN(version, LAV_CURRENT);
}

/* The loader holds its lock, and is done with one answer before it asks again. */
HOOK char *la_objsearch(const char *name, WF_UNUSED uintptr_t *cookie, unsigned stage)
{
    static char answer[PATH_MAX];
    const char *replacement = stage == LA_SER_ORIG ? replacement_for(name) : NULL;
    if (!replacement) return (char *)name;
    /* A link such as /opt/openmpi/lib/libmpi.so stands for what it leads to. */
    if (strchr(name, '/') && realpath(name, answer) && !replacement_for(answer) && matches(any_mpi, answer))
        return answer;
    snprintf(answer, sizeof answer, "%.*s%s", folder_length, folder, replacement);
    return answer;
}

/* A failed dlopen() would not do: programs catch that, and carry on alone. */
static _Noreturn void refuse(const char *library)
{
    char program[PATH_MAX];
    dprintf(STDERR_FILENO,
            "weft: %s loads %s, %san MPI whose binary interface Weft does not have. Use a build of it for MPICH, "
            "rebuild it with Weft's mpicc, or start it with its own MPI's launcher and without Weft's LD_AUDIT.\n",
            realpath("/proc/self/exe", program) ? program : "this program", library,
            matches("libmpi?(-*).so.[248]0*", library) ? "which is Open MPI, " : "");
    _exit(STATUS_CANNOT_LOAD);
}

/* An MPI is refused only once it is found, so a program may look for ones that are not there. */
HOOK unsigned la_objopen(struct link_map *object, WF_UNUSED Lmid_t space, WF_UNUSED uintptr_t *cookie)
{
    if (matches(any_mpi, object->l_name) && !replacement_for(object->l_name)) refuse(object->l_name);
    if (!has_started) static_tls_make_room(object->l_name);
    return 0;
}

HOOK void la_activity(uintptr_t *cookie, unsigned activity)
{
    const struct link_map *first = (const struct link_map *)*cookie;
    if (activity == LA_ACT_CONSISTENT && !*first->l_name) has_started = true;
}
