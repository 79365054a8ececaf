#ifndef BARGE_CLI_HELP_H
#define BARGE_CLI_HELP_H

#include <cli/command.h>

/* Prints the help, the version, the man page or the completion script, whichever the settings ask for. */
void cli_describe(const cli_command *command, const cli_settings *settings);

#endif
