#include "command.h"

int main(int count, char **arguments) { return cli_main(&pagerank_command, count, arguments); }
