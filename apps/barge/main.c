#include "commands.h"

static void refuse_command(barge_context *context, const cli_settings *settings) {
    if (settings->operand_count == 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "name a command; see --help");
    else
        barge_fail(context, BARGE_ERROR_ARGUMENT, "there is no command \"%s\"; see --help", settings->operands[0]);
}

int main(int count, char **arguments) {
    static const cli_command *const subcommands[] = {
        &bfs_command,  &sssp_command,    &wcc_command,       &cdlp_command,     &lcc_command,
        &info_command, &convert_command, &partition_command, &generate_command, NULL};
    static const cli_command command = {.name = "barge",
                                        .usage = "COMMAND [OPTIONS]",
                                        .summary = "analyse, store and make graphs, alone or under mpirun",
                                        .groups = CLI_ALWAYS,
                                        .check = refuse_command,
                                        .subcommands = subcommands};
    return cli_main(&command, count, arguments);
}
