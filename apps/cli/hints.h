/* Refusals of wrong usage, which say what was probably meant. All return false, so that a parser can return them. */
#ifndef BARGE_CLI_HINTS_H
#define BARGE_CLI_HINTS_H

#include "command.h"

bool cli_refuse(barge_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* `argument` starts with a hyphen, and is no option in `groups`. */
bool cli_refuse_option(barge_error *error, const char *argument, unsigned groups);

/* `word` names none of the program's subcommands. It is null if none was named. */
bool cli_refuse_command(barge_error *error, const char *word, const cli_command *program);

#endif
