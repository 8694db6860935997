#include "api/tools/mpiexec/launcher_command.h"

#include "api/tools/mpiexec/environment.h"
#include "api/tools/mpiexec/remote_rank.h"
#include "api/tools/mpiexec/slurm.h"
#include "providers-glue/spawn.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* ---- Lists of hosts, which can be too long for an argument. They are in memory, so that nothing is left behind. ----
 */

static FILE *open_list(void)
{
    FILE *list = fdopen(memfd_create("weft-hosts", 0), "w");
    if (!list) fatal("cannot make a list of hosts: %m");
    return list;
}

static char *path_of(FILE *list)
{
    if (fflush(list) != 0) fatal("cannot write a list of hosts: %m");
    return new_text("/proc/self/fd/%d", fileno(list));
}

/* A line for each rank. `own` is the launcher's name for this host. */
static char *list_ranks(const struct layout *layout, const char *own)
{
    FILE *list = open_list();
    for (int rank = 0; rank < layout->size; rank++)
        fprintf(list, "%s\n", layout->hosts[rank]->is_this ? own : layout->hosts[rank]->name);
    return path_of(list);
}

/* Also the hosts that have no rank yet, so that the job can spawn there. */
static char *list_slots(const char *own)
{
    FILE *list = open_list();
    for (const struct host *host = hosts_first(); host; host = host->next) {
        if (host->user && !host->is_this) fprintf(list, "%s@", host->user);
        fprintf(list, "%s slots=%d\n", host->is_this ? own : host->name, WF_MAX(host->slots, host->ranks));
    }
    return path_of(list);
}

/* ---- srun ---- */

static void add_slurm_layout(struct words *command, const struct options *options, const struct layout *layout)
{
    int nodes = slurm_count_nodes(), per_node = options->ranks_per_host;
    if (!layout->hosts && !per_node && !options->by_host && layout->size == layout->slots && !options->for_parent)
        return; /* The allocation has said it all. */
    slurm_forget_layout();
    if (layout->hosts) {
        WORDS_ADD(command, "--distribution=arbitrary", "--nodelist", list_ranks(layout, slurm_own_node()));
    } else {
        int needed = per_node && !options->by_host ? (layout->size + per_node - 1) / per_node : layout->size;
        WORDS_ADD(command, new_text("--nodes=%d", WF_MIN(nodes, needed)),
                  options->by_host ? "--distribution=cyclic" : "--distribution=block");
        if (per_node) words_add(command, new_text("--ntasks-per-node=%d", per_node));
    }
    if (layout->hosts || per_node || layout->size > slurm_count_cpus()) words_add(command, "--overcommit");
}

static void add_srun(struct words *command, const struct options *options, const struct layout *layout)
{
    WORDS_ADD(command, "srun", "--mpi=pmix", "--kill-on-bad-exit=1", "--export=ALL", "--input=0",
              new_text("--job-name=%s", basename(options->programs->command)), new_text("--ntasks=%d", layout->size));
    /* Otherwise the step would wait for the CPUs of the one that it is started from. */
    if (getenv("SLURM_STEP_ID") || options->for_parent) words_add(command, "--overlap");
    if (options->tag_output) words_add(command, "--label");
    if (options->placement.count) words_add(command, "--cpu-bind=none");
    slurm_forget_step();
    add_slurm_layout(command, options, layout);
}

/* ---- prterun ---- */

static bool describes_this_host(const char *name)
{
    static const char *const patterns[] = {"HOST",   "HOSTNAME", "TMPDIR", "DISPLAY", "XAUTHORITY", "SSH_*", "XDG_*",
                                           "DBUS_*", "PWD",      "_",      "PMIX_*",  "PRTE_*",     "OMPI_*"};
    for (size_t i = 0; i < WF_LENGTH(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0) return true;
    return false;
}

/* By name, since other users can read a command line. */
static void export_environment(struct words *command)
{
    /* Otherwise prterun makes ranks on other hosts prefer its own copies of libfabric, PMIx and hwloc. */
    if (!getenv("LD_LIBRARY_PATH")) WORDS_ADD(command, "-x", "LD_LIBRARY_PATH=");
    for (char **variable = environ; *variable; variable++) {
        char *name = need(strndup(*variable, strcspn(*variable, "=")));
        if (*name && *name != '-' && !strchr(name, '*') && !describes_this_host(name)) WORDS_ADD(command, "-x", name);
    }
}

/* With Open MPI's personality it tells each rank its place among those of its host. */
static void add_prterun(struct words *command, const struct options *options, const struct layout *layout)
{
    const char *own = own_host_name();
    WORDS_ADD(command, "prterun", "--personality", "ompi", "--allow-run-as-root", "--hostfile", list_slots(own),
              "--map-by", new_text("seq:file=%s:oversubscribe", list_ranks(layout, own)), "--bind-to", "none", "-n",
              new_text("%d", layout->size));
    if (options->tag_output) WORDS_ADD(command, "--output", "rank");
    words_add_all(command, (const char *const *)options->for_prterun.list);
    export_environment(command);
}

char **launcher_command(const struct options *options, const struct layout *layout)
{
    static struct words command, rank;
    unsetenv(WF_PARENT_VARIABLE); /* It is for the job that this mpiexec was started from. */
    remote_rank_command(&rank, options, layout);
    (layout->starter == BY_SRUN ? add_srun : add_prterun)(&command, options, layout);
    words_add_all(&command, (const char *const *)rank.list);
    return command.list;
}
