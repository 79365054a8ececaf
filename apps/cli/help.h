/* What a command says about itself, from the table of options. `name` is how it was called, such as "barge bfs". */
#ifndef BARGE_CLI_HELP_H
#define BARGE_CLI_HELP_H

#include "command.h"

void cli_print_help(const cli_command *command, const char *name);

/* A man page, in roff. */
void cli_print_manual(const cli_command *command, const char *name);

/* A script for bash. */
void cli_print_completion(const cli_command *command, const char *name);

/* The groups of options that have an effect on the command. */
unsigned cli_listed_groups(const cli_command *command);

#endif
