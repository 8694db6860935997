#include "api/tools/mpiexec/remote_rank.h"

#include "api/tools/mpiexec/binding.h"
#include "api/tools/mpiexec/environment.h"
#include "api/tools/mpiexec/output.h"
#include "api/tools/mpiexec/slurm.h"
#include "providers-glue/mpiexec.h"
#include "providers-glue/redirect.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* WEFT_INTERNAL_FOR_2_A=1 carries A=1 to the ranks of program 2, past the launcher and out of sight of ps. */
#define CARRIER "WEFT_INTERNAL_FOR_"

/* Goes before words that prterun might take for its own, as it does ":" and "--mca" wherever they are. */
enum { ESCAPE = '+' };

/* ---- In the mpiexec that hands over ---- */

static void add_escaped(struct words *command, const char *word)
{
    words_add(command,
              isalnum((unsigned char)*word) || *word == '/' || *word == '.' ? word : new_text("%c%s", ESCAPE, word));
}

static void carry_variables(const struct options *options, int program)
{
    char **variables = need(wf_environment_merge(options->environment, options->programs[program].environment));
    for (char **variable = variables; *variable; variable++) {
        bool inherited = false;
        for (char **own = environ; *own && !inherited; own++) inherited = strcmp(*own, *variable) == 0;
        /* A spawner's whole environment comes this way, with what its own launcher told it. */
        bool is_launchers = options->for_parent && !strncmp(*variable, "PMIX_", strlen("PMIX_"));
        if (!is_launchers && !(inherited && options->for_parent)) putenv(new_text(CARRIER "%d_%s", program, *variable));
    }
    free(variables);
}

static void add_program(struct words *command, const struct wf_program *program)
{
    size_t arguments = wf_count_words(program->arguments);
    add_escaped(command, new_text("-n=%d", program->count));
    if (program->directory) add_escaped(command, new_text("-wdir=%s", program->directory));
    if (program->path) add_escaped(command, new_text("-path=%s", program->path));
    add_escaped(command, new_text("-words=%zu", arguments + 1));
    add_escaped(command, "--");
    add_escaped(command, program->command);
    for (size_t i = 0; i < arguments; i++) add_escaped(command, program->arguments[i]);
}

void remote_rank_command(struct words *command, const struct options *options, const struct layout *layout)
{
    char *self = realpath("/proc/self/exe", NULL);
    if (!self) fatal("cannot tell where Weft is installed: %m");
    WORDS_ADD(command, self, REMOTE_RANK_OPTION);
    int universe = options->universe_size ? options->universe_size : layout->slots;
    add_escaped(command, new_text("-usize=%d", WF_MAX(universe, layout->size)));
    /* Slurm binds by its site's rules, unless the user has others. */
    if (layout->starter == BY_SRUN && !options->placement.count) add_escaped(command, "-bind-to=none");
    if (options->policy.report) add_escaped(command, "-report-bindings");
    for (size_t i = 0; i < options->placement.count; i++) add_escaped(command, options->placement.list[i]);
    for (int i = 0; i < options->program_count; i++) {
        if (i > 0) add_escaped(command, ":");
        add_program(command, &options->programs[i]);
        carry_variables(options, i);
    }
}

/* ---- In the rank ---- */

struct place {
    int rank, local_rank, local_size;
};

static struct place find_place(void)
{
    if (!getenv("PMIX_NAMESPACE"))
        fatal("%s is for mpiexec's own use, under a launcher that offers PMIx", REMOTE_RANK_OPTION);
    int rank = environment_number("PMIX_RANK");
    if (slurm_serves_pmix())
        return (struct place){rank, environment_number("SLURM_LOCALID"), slurm_count_local_tasks()};
    return (struct place){rank, environment_number("OMPI_COMM_WORLD_LOCAL_RANK"),
                          environment_number("OMPI_COMM_WORLD_LOCAL_SIZE")};
}

static int find_program(const struct options *options, int rank)
{
    int program = 0;
    while (program + 1 < options->program_count && (rank -= options->programs[program].count) >= 0) program++;
    return program;
}

static void unpack_variables(int program)
{
    char **variables = need(wf_environment_merge(environ, NULL)), *ours = new_text(CARRIER "%d_", program);
    for (char **variable = variables; *variable; variable++) {
        if (strncmp(*variable, CARRIER, strlen(CARRIER)) != 0) continue;
        unsetenv(need(strndup(*variable, strcspn(*variable, "="))));
        if (strncmp(*variable, ours, strlen(ours)) == 0) putenv(*variable + strlen(ours));
    }
    free(variables);
    free(ours);
}

/* Every rank of a host works out the same seats, and takes its own. */
static void take_seat(struct policy policy, struct place place)
{
    struct binding *binding = NULL;
    policy.threads = WF_MAX(environment_number("OMP_NUM_THREADS"), 1);
    if (place.local_rank >= 0 && place.local_rank < place.local_size) binding = binding_plan(&policy, place.local_size);
    if (policy.report)
        binding_report(binding, place.local_rank, new_text("on %s, rank %d", own_host_name(), place.rank));
    size_t bytes;
    cpu_set_t *cpus = binding_mask(binding, place.local_rank, &bytes);
    if (cpus) sched_setaffinity(0, bytes, cpus);
    putenv(binding_variable(binding, place.local_rank));
}

static wf_status become(const struct wf_program *program)
{
    struct wf_program_files files;
    struct wf_redirect redirect;
    wf_status status = wf_program_find(program, &files);
    if (!status) status = wf_redirect_settings(environ, &redirect);
    if (status) return status;
    if (program->directory) setenv("PWD", files.directory, true);
    const char *name = program->directory || program->path ? files.executable : program->command;
    if (chdir(files.directory) == 0)
        execve(files.executable, need(wf_command_words(name, program->arguments)),
               need(wf_environment_merge(environ, redirect.variables)));
    return wf_fail(WF_ERR_SPAWN, "cannot start %s: %m", program->command);
}

void remote_rank_run(int count, char **words)
{
    static struct options options;
    for (int i = 1; i < count; i++) words[i] += *words[i] == ESCAPE;
    options_parse(count, words, &options);
    struct place place = find_place();
    int program = find_program(&options, place.rank);
    unpack_variables(program);
    putenv(new_text(WF_PROGRAM_VARIABLE "=%d", program));
    putenv(new_text(WF_UNIVERSE_VARIABLE "=%d", options.universe_size));
    take_seat(options.policy, place);
    (void)become(&options.programs[program]);
    say("on %s, %s", own_host_name(), wf_last_error());
    _exit(STATUS_CANNOT_START);
}
