#include "api/tools/mpiexec/layout.h"

#include "api/tools/mpiexec/fatal.h"
#include "api/tools/mpiexec/slurm.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static wf_status read_list(const struct options *options, const char *names, struct host_list *list)
{
    free(list->mentions);
    *list = (struct host_list){0};
    wf_status status = names ? hosts_parse(list, names) : hosts_read(list, options->host_file);
    if (status) return status;
    if (options->ranks_per_host) hosts_merge(list, options->ranks_per_host);
    if (options->by_host) hosts_interleave(list);
    return WF_OK;
}

static wf_status check_size(int64_t size)
{
    return size <= MOST_CLUSTER_RANKS ? WF_OK : wf_fail(WF_ERR_ARG, "a job has at most %d ranks", MOST_CLUSTER_RANKS);
}

/* A lone program fills what it is given. */
static void settle_count(const struct options *options, struct wf_program *program, int slots)
{
    if (!program->count) program->count = options->program_count == 1 ? slots : 1;
}

static wf_status deal_program(const struct wf_program *program, struct host_list *list, struct layout *layout)
{
    wf_status status = check_size((int64_t)layout->size + program->count);
    if (status) return status;
    layout->hosts = need(reallocarray(layout->hosts, (size_t)layout->size + program->count, sizeof *layout->hosts));
    for (int i = 0; i < program->count; i++) {
        struct host *host = hosts_deal(list);
        if (!host) return wf_fail(WF_ERR_ARG, "the hosts' max_slots leave no room for rank %d", layout->size);
        layout->hosts[layout->size++] = host;
    }
    return WF_OK;
}

/* A program with no hosts of its own has those of the file, or else those of the program before it, or this host. */
static wf_status deal_to_hosts(struct options *options, struct layout *layout)
{
    struct host_list file = {0}, named = {0};
    wf_status status = options->host_file ? read_list(options, NULL, &file) : WF_OK;
    for (int i = 0; i < options->program_count && !status; i++) {
        struct wf_program *program = &options->programs[i];
        struct host_list *list = program->host || !options->host_file ? &named : &file;
        if (program->host || !list->count)
            status = read_list(options, program->host ? program->host : "localhost", list);
        if (status) break;
        program->host = NULL;
        settle_count(options, program, hosts_count_slots(list));
        status = deal_program(program, list, layout);
    }
    free(file.mentions);
    free(named.mentions);
    for (const struct host *host = hosts_first(); host; host = host->next)
        layout->slots = WF_MIN(layout->slots + WF_MAX(host->slots, host->ranks), MOST_CLUSTER_RANKS);
    return status;
}

static wf_status count_ranks(struct options *options, struct layout *layout)
{
    int hosts = layout->starter == BY_SRUN ? slurm_count_nodes() : 1;
    int64_t slots = layout->slots = layout->starter == BY_SRUN ? slurm_count_tasks() : 1, size = 0;
    if (options->ranks_per_host) slots = (int64_t)options->ranks_per_host * hosts;
    for (int i = 0; i < options->program_count; i++) {
        settle_count(options, &options->programs[i], (int)WF_MIN(slots, INT_MAX));
        size += options->programs[i].count;
    }
    layout->size = (int)WF_MIN(size, INT_MAX);
    return check_size(size);
}

static bool names_hosts(const struct options *options)
{
    for (int i = 0; i < options->program_count; i++)
        if (options->programs[i].host) return true;
    return options->host_file != NULL;
}

static const struct host *find_other_host(void)
{
    const struct host *host = hosts_first();
    while (host && host->is_this) host = host->next;
    return host;
}

/* In PATH alone: a file of that name in the job's directory is not a launcher. */
static bool find_launcher(const char *name, struct layout *layout)
{
    char *directories = need(strdup(wf_environment_value(environ, "PATH"))), *rest = directories;
    bool found = false;
    while (rest && !found) {
        char *path = new_text("%s/%s", strsep(&rest, ":"), name);
        found = wf_program_find(&(struct wf_program){.command = path}, &layout->launcher) == WF_OK;
        free(path);
    }
    free(directories);
    return found;
}

static wf_status choose_starter(const struct options *options, bool named, struct layout *layout)
{
    const struct host *other = find_other_host();
    bool in_slurm = slurm_has_allocation();
    bool wants_step = in_slurm && (options->as_step || (!named && !options->for_parent && !slurm_is_one_of_many()));
    if (!other && !wants_step) return WF_OK;
    if (find_launcher(in_slurm ? "srun" : "prterun", layout)) {
        layout->starter = in_slurm ? BY_SRUN : BY_PRTERUN;
        return WF_OK;
    }
    /* A container in an allocation has Slurm's variables without its commands. */
    if (!other && (options->for_parent || slurm_count_nodes() == 1)) return WF_OK;
    return wf_fail(WF_ERR_SPAWN, "cannot start %s on %s: %s is not in PATH", options->programs->command,
                   other ? other->name : "the nodes of this allocation",
                   in_slurm ? "jobs in Slurm go to srun, which"
                            : "jobs that span hosts go to prterun (of PRRTE or Open MPI 5), which");
}

wf_status layout_plan(struct options *options, struct layout *layout)
{
    *layout = (struct layout){0};
    bool named = names_hosts(options);
    wf_status status = named ? deal_to_hosts(options, layout) : WF_OK;
    if (!status) status = choose_starter(options, named, layout);
    if (!status && !named) status = count_ranks(options, layout);
    return status;
}
