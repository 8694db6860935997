/* The subcommands of `weft`, each of which has a row in main.c. A command is called like main(), with "weft NAME" as
 * its first word, which is what argp_parse() wants. It returns the exit status. */
#pragma once

#include "providers-glue/base.h"

enum { EXIT_USAGE = 2 };

int command_checkpoint(int count, char **words);
int command_doctor(int count, char **words);
int command_env(int count, char **words);
int command_info(int count, char **words);
int command_names(int count, char **words);
int command_pause(int count, char **words);
int command_ps(int count, char **words);
int command_report(int count, char **words);
int command_restart(int count, char **words);
int command_resume(int count, char **words);
int command_top(int count, char **words);
int command_why(int count, char **words);

/* Prints "weft NAME: " and the message, and exits with status 1. */
_Noreturn WF_PRINTF(1) void die(const char *format, ...);

/* Dies if it is NULL. */
void *allocated(void *memory);

/* For a command that takes nothing but --help. */
void parse_no_options(int count, char **words, const char *purpose);
