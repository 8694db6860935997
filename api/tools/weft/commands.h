/* The subcommands of `weft`. Each gets the words that follow its name, and returns the exit status. */
#pragma once

enum { EXIT_USAGE = 2 };

int command_info(int count, char **words);
int command_names(int count, char **words);
