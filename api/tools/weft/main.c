#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/tools/weft/commands.h"
#include "providers-glue/base.h"

static const struct {
    const char *name, *summary;
    int (*run)(int count, char **words);
} commands[] = {
    {"info", "versions, providers, topology and settings", command_info},
    {"names", "the names that live processes have published", command_names},
};

static void usage(FILE *to)
{
    fputs("usage: weft COMMAND\n\n", to);
    for (size_t i = 0; i < WF_LENGTH(commands); i++) fprintf(to, "  %-8s%s\n", commands[i].name, commands[i].summary);
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < WF_LENGTH(commands); i++)
        if (strcmp(name, commands[i].name) == 0) return commands[i].run(argc - 2, argv + 2);
    if (strcmp(name, "--version") == 0) return puts(PACKAGE_STRING) < 0;
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        usage(stdout);
        return EXIT_SUCCESS;
    }
    if (*name) fprintf(stderr, "weft: there is no command '%s'\n", name);
    usage(stderr);
    return EXIT_USAGE;
}
