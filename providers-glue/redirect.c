#include "providers-glue/redirect.h"

#include "audit-paths.h"
#include "providers-glue/program.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The loader skips a longer entry of LD_AUDIT without a word. */
enum { LONGEST_AUDIT_PATH = 254 };

/* This code is part of both mpiexec and libweft, and an installation may be moved. */
static wf_status find_audit_library(char found[PATH_MAX])
{
    static const char anchor;
    struct link_map *self = NULL;
    bool is_library = dladdr1(&anchor, &(Dl_info){0}, (void **)&self, RTLD_DL_LINKMAP) && *self->l_name;
    char own[PATH_MAX], path[2 * PATH_MAX];
    if (!realpath(is_library ? self->l_name : "/proc/self/exe", own))
        return wf_fail(WF_ERR_SYSTEM, "cannot tell where Weft is installed: %m");
    snprintf(path, sizeof path, "%s/%s/" WF_AUDIT_NAME, dirname(own),
             is_library ? WF_AUDIT_FROM_LIB : WF_AUDIT_FROM_BIN);
    if (!realpath(path, found)) return wf_fail(WF_ERR_SYSTEM, "Weft's installation lacks %s: %m", path);
    if (strchr(found, ':') || strlen(found) > LONGEST_AUDIT_PATH)
        return wf_fail(WF_ERR_SYSTEM, "the loader takes no path with a colon or over %d characters, such as %s",
                       LONGEST_AUDIT_PATH, found);
    return WF_OK;
}

/* Other tools' libraries stay. That of another installation of Weft goes, or the two would undo each other's work. */
static char *make_audit(const char *given, const char *library)
{
    char *variable = malloc(sizeof "LD_AUDIT=:" + strlen(given) + strlen(library));
    if (!variable) return NULL;
    char *end = stpcpy(variable, "LD_AUDIT=");
    for (size_t length; *given; given += length + (given[length] == ':')) {
        length = strcspn(given, ":");
        if (length > 0 && !memmem(given, length, WF_AUDIT_NAME, strlen(WF_AUDIT_NAME)))
            end = stpcpy(mempcpy(end, given, length), ":");
    }
    stpcpy(end, library);
    return variable;
}

/* Adds an option to a variable that lists them, unless the user has chosen a value for it. */
static char *add_option(char *const *environment, const char *name, const char *separator, const char *option,
                        const char *value)
{
    const char *given = wf_environment_value(environment, name);
    char *variable;
    int length = strstr(given, option)
                     ? asprintf(&variable, "%s=%s", name, given)
                     : asprintf(&variable, "%s=%s%s%s%s", name, given, *given ? separator : "", option, value);
    return length < 0 ? NULL : variable;
}

wf_status wf_redirect_settings(char *const *environment, struct wf_redirect *redirect)
{
    *redirect = (struct wf_redirect){0};
    char library[PATH_MAX];
    wf_status status = find_audit_library(library);
    if (status) return status;
    char **variables = redirect->variables, reserve[16];
    snprintf(reserve, sizeof reserve, "%d", WF_STATIC_TLS_BYTES);
    variables[0] = make_audit(wf_environment_value(environment, "LD_AUDIT"), library);
    variables[1] = add_option(environment, "GLIBC_TUNABLES", ":", WF_STATIC_TLS_TUNABLE, reserve);
    /* After any audit library, glibc 2.36's clean-up for valgrind frees what malloc never gave out. */
    variables[2] = add_option(environment, "VALGRIND_OPTS", " ", "--run-libc-freeres=", "no");
    return variables[0] && variables[1] && variables[2] ? WF_OK : wf_no_memory();
}

void wf_redirect_free(struct wf_redirect *redirect)
{
    for (size_t i = 0; i < WF_LENGTH(redirect->variables); i++) free(redirect->variables[i]);
}
