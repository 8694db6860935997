/* weft names: a line for each, with the name, its owner and its port between tabs. */
#include <stdlib.h>

#include "api/tools/weft/commands.h"
#include "engine/settings.h"
#include "providers-glue/name_files.h"

/* Any text can be published, and must not break the line or command the terminal. */
static void print_field(const char *text, char end)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        printf(*at < ' ' || *at == '\177' || *at == '\\' ? "\\%03o" : "%c", *at);
    putchar(end);
}

static void print(const struct wf_publication *publication)
{
    print_field(publication->name, '\t');
    print_field(publication->owner, '\t');
    print_field(publication->port, '\n');
}

int command_names(int count, char **words)
{
    parse_no_options(count, words, "Lists the names that live processes have published, with owner and port.");
    if (!wf_settings_load(true) && !wf_name_files_list(wf_settings.name_folder, print)) return EXIT_SUCCESS;
    wf_warn("%s", wf_last_error());
    return EXIT_FAILURE;
}
