/* The subcommands of `barge`, but for pagerank, which is also a program of its own. */
#ifndef BARGE_COMMANDS_H
#define BARGE_COMMANDS_H

#include "cli/cli.h"

extern const cli_command convert_command, generate_command, info_command, partition_command;
extern const cli_command bfs_command, cdlp_command, lcc_command, sssp_command, wcc_command;
extern const cli_command eigenvector_command, hits_command, katz_command;
extern const cli_command harmonic_command, kcore_command, scc_command;

#endif
