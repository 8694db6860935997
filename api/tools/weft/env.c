/* weft env: what mpiexec sets for its ranks, as commands for a shell. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "api/tools/weft/commands.h"
#include "providers-glue/redirect.h"

static void print_export(const char *variable)
{
    const char *value = strchr(variable, '=') + 1;
    printf("export %.*s'", (int)(value - variable), variable);
    for (; *value; value++) printf(*value == '\'' ? "'\\%c'" : "%c", *value);
    puts("';"); /* The semicolon keeps the commands apart if eval's argument is not quoted. */
}

int command_env(int count, char **words)
{
    parse_no_options(count, words,
                     "Prints the settings under which programs built for MPICH or for the standard ABI run on Weft, as "
                     "commands for sh, bash or zsh.\v"
                     "mpiexec makes these settings by itself. Under srun or prterun, or with no launcher, first run: "
                     "eval \"$(weft env)\"\n\n"
                     "What the variables already hold is kept. With these settings, a program that loads "
                     "Open MPI is refused.");
    struct wf_redirect redirect;
    if (wf_redirect_settings(environ, &redirect)) die("%s", wf_last_error());
    for (char **variable = redirect.variables; *variable; variable++) print_export(*variable);
    wf_redirect_free(&redirect);
    return EXIT_SUCCESS;
}
