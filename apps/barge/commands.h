#ifndef BARGE_GENERATE_H
#define BARGE_GENERATE_H

#include <cli/command.h>

extern const cli_command generate_command;

#endif
