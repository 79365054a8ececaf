#include "commands.h"

#include "pagerank/command.h"

int main(int count, char **arguments) {
    static const cli_command *const subcommands[] = {&pagerank_command,
                                                     &hits_command,
                                                     &katz_command,
                                                     &eigenvector_command,
                                                     &harmonic_command,
                                                     &bfs_command,
                                                     &sssp_command,
                                                     &wcc_command,
                                                     &scc_command,
                                                     &cdlp_command,
                                                     &lcc_command,
                                                     &kcore_command,
                                                     &info_command,
                                                     &convert_command,
                                                     &partition_command,
                                                     &generate_command,
                                                     NULL};
    static const cli_command program = {
        .name = "barge",
        .summary = "analyse, store and make graphs, alone or under mpirun",
        .examples = {{.purpose = "How a file is read, and what is in it", .arguments = "info links.csv"},
                     {.purpose = "The ten vertices with the highest PageRank",
                      .arguments = "pagerank links.csv --top 10"}},
        .usage = "COMMAND [OPTIONS]",
        .description = "barge help COMMAND shows a command's examples and options.",
        .groups = CLI_ABOUT,
        .subcommands = subcommands};
    return cli_main(&program, count, arguments);
}
