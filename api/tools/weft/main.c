#include <argp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "api/tools/weft/commands.h"

static const struct command {
    const char *name, *summary;
    int (*run)(int count, char **words);
} commands[] = {
    {"env", "the settings that make ready-made MPI programs load Weft", command_env},
    {"info", "versions, providers, topology and settings", command_info},
    {"doctor", "checks and times the links between hosts, under a launcher", command_doctor},
    {"names", "the names that live processes have published", command_names},
    {"ps", "your jobs on this host", command_ps},
    {"why", "what each rank of a job waits for, and a verdict", command_why},
    {"top", "each rank's traffic and waiting, live", command_top},
    {"report", "make a page of what mpiexec --report has recorded", command_report},
    {"pause", "bring a job's links to rest, and close its endpoints", command_pause},
    {"resume", "let a paused job carry on", command_resume},
    {"checkpoint", "save a job in a folder, with CRIU", command_checkpoint},
    {"restart", "run a job on from a checkpoint", command_restart},
};

static char full_name[32] = "weft";

void die(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    fflush(stdout);
    fprintf(stderr, "%s: ", full_name);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
    va_end(values);
    _Exit(EXIT_FAILURE);
}

void *allocated(void *memory)
{
    if (!memory) die("out of memory");
    return memory;
}

static error_t refuse_argument(int key, char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_ARG) argp_error(state, "unexpected argument '%s'", value);
    return ARGP_ERR_UNKNOWN;
}

void parse_no_options(int count, char **words, const char *purpose)
{
    argp_parse(&(struct argp){.parser = refuse_argument, .doc = purpose}, count, words, 0, NULL, NULL);
}

static void usage(FILE *to)
{
    fputs("usage: weft COMMAND\n\n", to);
    for (size_t i = 0; i < WF_LENGTH(commands); i++) fprintf(to, "  %-12s%s\n", commands[i].name, commands[i].summary);
    fputs("\n'weft COMMAND --help' tells more.\n", to);
}

static int run(const struct command *command, int count, char **words)
{
    snprintf(full_name, sizeof full_name, "weft %s", command->name);
    words[0] = full_name;
    argp_err_exit_status = EXIT_USAGE;
    int status = command->run(count, words);
    if (fflush(stdout) || ferror(stdout)) die("cannot write the output: %m");
    return status;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < WF_LENGTH(commands); i++)
        if (strcmp(name, commands[i].name) == 0) return run(&commands[i], argc - 1, argv + 1);
    if (strcmp(name, "--version") == 0) return puts(PACKAGE_STRING) < 0;
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        usage(stdout);
        return EXIT_SUCCESS;
    }
    if (*name) fprintf(stderr, "weft: there is no command '%s'\n", name);
    usage(stderr);
    return EXIT_USAGE;
}
