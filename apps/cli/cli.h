/* What the commands are made from. A command is a cli_command, which cli_main runs alone or under a launcher:
 *   options.h  the settings that the arguments give;
 *   command.h  starting, help, the summary, and ending with one message and an exit code;
 *   job.h      reading a graph and accounting for the run, for the commands that analyse one;
 *   table.h    writing their results. */
#ifndef BARGE_CLI_H
#define BARGE_CLI_H

#include "command.h"
#include "job.h"
#include "options.h"
#include "table.h"

#endif
