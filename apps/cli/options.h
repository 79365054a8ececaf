/* The settings that a command's arguments give. option_table.c lists the options. */
#ifndef BARGE_CLI_OPTIONS_H
#define BARGE_CLI_OPTIONS_H

#include <barge/base.h>

/* A command takes the options of some of these groups. */
enum {
    CLI_ABOUT = 1 << 0,
    CLI_INPUT = 1 << 1,
    CLI_PAGERANK = 1 << 2,
    CLI_RANKING = 1 << 3,
    CLI_REPORT = 1 << 4,
    CLI_GENERATE = 1 << 5,
    CLI_PARTS = 1 << 6,
    CLI_CHECKPOINT = 1 << 7,
    CLI_ROOT = 1 << 8,
    CLI_CDLP = 1 << 9,
    CLI_WEIGHTS = 1 << 10,
    CLI_DEVICE = 1 << 11,
    CLI_PARTITION = 1 << 12,
    CLI_DIGITS = 1 << 13,
    CLI_WORK = 1 << 14,
    CLI_CONVERGES = 1 << 24,
    CLI_KATZ = 1 << 25,
    CLI_HARMONIC = 1 << 26,
    /* What is accepted by every command, by every one that reads a graph, and by every one that writes a table. */
    CLI_ALWAYS = CLI_ABOUT | CLI_WORK,
    CLI_READS_GRAPH = CLI_INPUT | CLI_WEIGHTS | CLI_DEVICE | CLI_PARTITION,
    CLI_WRITES_TABLE = CLI_RANKING | CLI_DIGITS
};

typedef struct cli_count {
    bool given;
    uint64_t value;
} cli_count;

static inline uint64_t cli_count_or(cli_count count, uint64_t otherwise) {
    return count.given ? count.value : otherwise;
}

typedef struct cli_real {
    bool given;
    double value;
} cli_real;

enum { CLI_LIST_CAPACITY = 1024, CLI_MOST_OPTIONS = 128 };

typedef struct cli_list {
    size_t count;
    const char *items[CLI_LIST_CAPACITY];
} cli_list;

/* The places of some choices' words. */
enum { CLI_UNTIL_TOLERANCE, CLI_UNTIL_ORDER };
enum { CLI_EXCLUDE_SEEDS, CLI_EXCLUDE_NEIGHBORS };
enum { CLI_REFUSE_UNKNOWN, CLI_SKIP_UNKNOWN };

/* A choice holds the place of the word among those that the option takes, so its default comes first. */
typedef struct cli_settings {
    const char *const *operands;
    size_t operand_count;
    bool help, version, manual, completion, quiet;
    bool undirected, directed, unweighted, reverse, header, no_header, partial, bipartite, restricts;
    const char *output, *report, *personalize, *start, *partition, *checkpoint, *root;
    const char *source, *target, *weight, *vertices, *label;
    const char *queries, *only, *explain;
    char delimiter, comment;
    cli_list seeds, where, with;
    cli_real alpha, damping, tolerance, timeout, checkpoint_every;
    cli_count max_iterations, iterations, threads, top, digits, scale, edge_factor, seed, parts;
    cli_count dangling, format, ids, duplicates, self_loops, sort, score_scale, output_format; /* choices */
    cli_count harmonic_method, registers;
    cli_count device, transport, until, exclude, unknown_seeds, side, seed_side;
    uint64_t prints[CLI_MOST_OPTIONS + 1]; /* hashes of what each option was given, and then of the operands */
} cli_settings;

/* False, with the message in `error`, for wrong usage. It reorders `arguments`, and `settings` points into them. */
bool cli_options_parse(int count, char **arguments, unsigned groups, cli_settings *settings, barge_error *error);

#endif
