#include "generate.h"

#include <string.h>

static void refuse_command(barge_context *context, const cli_settings *settings) {
    if (settings->operand_count == 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "name a command; see --help");
    else
        barge_fail(context, BARGE_ERROR_ARGUMENT, "there is no command \"%s\"; see --help", settings->operands[0]);
}

int main(int count, char **arguments) {
    static const cli_command without_command = {
        .name = "barge",
        .usage = "COMMAND [OPTIONS]",
        .description = "Commands, each with its own --help:\n  generate    write a random graph as an edge list",
        .groups = CLI_ALWAYS,
        .check = refuse_command};
    if (count > 1 && strcmp(arguments[1], "generate") == 0)
        return cli_main(&generate_command, count - 1, arguments + 1);
    return cli_main(&without_command, count, arguments);
}
