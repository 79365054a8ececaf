/* The PageRank command, which is both the program `pagerank` and `barge pagerank`. */
#ifndef BARGE_PAGERANK_COMMAND_H
#define BARGE_PAGERANK_COMMAND_H

#include "cli/cli.h"

extern const cli_command pagerank_command;

#endif
