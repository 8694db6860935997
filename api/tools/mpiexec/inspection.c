#include "api/tools/mpiexec/inspection.h"

#include "api/tools/mpiexec/output.h"
#include "providers-glue/mpiexec.h"

#include <ctype.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_RUN_S = 15 };

static struct {
    const struct options *options;
    const struct layout *layout;
    char *mark, *report;
} inspection;

static void set_for_ranks(struct options *options, const char *name, const char *value)
{
    options->environment =
        need(wf_environment_merge(options->environment, (char *[]){new_text("%s=%s", name, value), NULL}));
}

void inspection_prepare(struct options *options, const struct layout *layout)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    inspection.options = options;
    inspection.layout = layout;
    inspection.mark = new_text("%d@%s", getpid(), host);
    set_for_ranks(options, WF_MPIEXEC_VARIABLE, inspection.mark);

    const char *path = options->report ? options->report : wf_environment_value(options->environment, "WEFT_REPORT");
    if (!*path) path = wf_environment_value(environ, "WEFT_REPORT");
    int length = (int)strlen(path);
    while (length && isspace((unsigned char)*path)) path++, length--; /* As the library reads its settings. */
    while (length && isspace((unsigned char)path[length - 1])) length--;
    if (!length || options->for_parent) return;
    /* From the root, since ranks may start in other folders. */
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    inspection.report = new_text("%s%s%.*s", folder ? folder : "", folder ? "/" : "", length, path);
    set_for_ranks(options, "WEFT_REPORT", inspection.report);
    free(folder);
}

/* ---- Running `weft` ---- */

static _Noreturn void become(const char *path, char **command, int output)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    int nothing = open("/dev/null", O_RDWR);
    alarm(LONGEST_RUN_S);
    if (dup2(nothing, STDIN_FILENO) >= 0 && dup2(nothing, STDERR_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0)
        execv(path, command);
    _exit(STATUS_CANNOT_START);
}

/* Its output is said afterwards, so that it is not mixed with the ranks' and no slow reader holds up their end. */
static bool run(const char *path, char **command)
{
    int output = memfd_create("weft-output", MFD_CLOEXEC), status = -1;
    FILE *lines = output < 0 ? NULL : fdopen(output, "r");
    if (!lines) return false;
    pid_t child = fork();
    if (child == 0) become(path, command, output);
    if (child > 0) waitpid(child, &status, 0);
    rewind(lines);
    for (char line[PIPE_BUF]; status == 0 && fgets(line, sizeof line, lines);)
        if (*line != '\n') say("%.*s", (int)strcspn(line, "\n"), line);
    fclose(lines);
    return status == 0;
}

/* False if the job needs none. */
static bool add_launcher(struct words *command)
{
    const struct layout *layout = inspection.layout;
    const struct host *first = layout->hosts ? layout->hosts[0] : NULL;
    if (layout->starter == BY_SRUN) {
        WORDS_ADD(command, "srun", "--overlap", "--mpi=none", "--nodes=1", "--ntasks=1", "--distribution=block",
                  first ? new_text("--nodelist=%s", first->name) : "--relative=0");
    } else if (layout->starter != BY_MPIEXEC && first) {
        WORDS_ADD(command, "prterun", "--allow-run-as-root", "--bind-to", "none", "-n", "1", "--host",
                  first->user ? new_text("%s@%s", first->user, first->name) : first->name);
        words_add_all(command, (const char *const *)inspection.options->for_prterun.list);
    }
    return command->list;
}

/* Here, or if no rank is here, on the host of rank 0. */
static void run_weft(const char *const *arguments)
{
    struct words here = {0}, there = {0};
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) return;
    words_add(&here, new_text("%s/weft", dirname(self)));
    words_add_all(&here, arguments);
    if (!run(here.list[0], here.list) && add_launcher(&there)) {
        words_add_all(&there, (const char *const *)here.list);
        run(inspection.layout->launcher.executable, there.list);
    }
    free(here.list[0]);
    free(here.list);
    free(there.list);
    free(self);
}

void inspection_explain(pid_t rank)
{
    char pid[16];
    snprintf(pid, sizeof pid, "%d", rank);
    run_weft((const char *const[]){"why", rank ? pid : inspection.mark, NULL});
}

void inspection_save_report(bool at_timeout)
{
    char *path = inspection.report;
    inspection.report = NULL;
    if (path)
        run_weft((const char *const[]){"report", "--save-from", inspection.mark, "--ending",
                                       at_timeout ? "timeout" : "failed", path, NULL});
    free(path);
}
