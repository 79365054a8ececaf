/* The one table of options, from which every command parses its arguments and prints its help. */
#ifndef BARGE_CLI_OPTIONS_H
#define BARGE_CLI_OPTIONS_H

#include <barge/base.h>

/* A command takes the options of some of these groups. */
enum {
    CLI_ALWAYS = 1 << 0,
    CLI_INPUT = 1 << 1,
    CLI_PAGERANK = 1 << 2,
    CLI_RANKING = 1 << 3,
    CLI_REPORT = 1 << 4,
    CLI_GENERATE = 1 << 5
};

typedef struct cli_count {
    bool given;
    uint64_t value;
} cli_count;

typedef struct cli_real {
    bool given;
    double value;
} cli_real;

typedef struct cli_settings {
    const char *const *operands;
    size_t operand_count;
    bool help, version, quiet, undirected, directed;
    const char *output, *report;
    cli_real damping, tolerance;
    cli_count max_iterations, iterations, threads, top, digits, scale, edge_factor, seed;
} cli_settings;

/* False, with the message in `error`, for wrong usage. It reorders `arguments`, and `settings` points into them. */
bool cli_options_parse(int count, char **arguments, unsigned groups, cli_settings *settings, barge_error *error);

void cli_options_print(unsigned groups);

#endif
