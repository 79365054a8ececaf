#include <cli/options.h>

#include <barge/context.h>
#include <barge/numbers.h>

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum value_kind { FLAG, PATH, COUNT, FRACTION, POSITIVE } value_kind;

typedef struct option_entry {
    unsigned group;
    const char *name, *placeholder;
    value_kind kind;
    size_t offset;
    const char *help;
    uint64_t least, most; /* of a count */
    char letter;
} option_entry;

#define FIELD(name) offsetof(cli_settings, name)

static const option_entry entries[] = {
    {CLI_PAGERANK, "damping", "D", FRACTION, FIELD(damping),
     .help = "chance of following an edge, 0 <= D < 1 (default 0.85)"},
    {CLI_PAGERANK, "tol", "E", POSITIVE, FIELD(tolerance),
     .help = "proved bound on the L1 error of all scores (default 1e-10)"},
    {CLI_PAGERANK, "max-iterations", "N", COUNT, FIELD(max_iterations), "give up, with exit code 4, after N iterations",
     .least = 1, .most = UINT64_MAX},
    {CLI_PAGERANK, "iterations", "N", COUNT, FIELD(iterations), "make exactly N steps from equal scores",
     .most = UINT64_MAX},
    {CLI_INPUT, "undirected", NULL, FLAG, FIELD(undirected), .help = "follow every edge both ways"},
    {CLI_INPUT, "directed", NULL, FLAG, FIELD(directed),
     .help = "follow edges one way, even if the file says it is undirected"},
    {CLI_GENERATE, "scale", "S", COUNT, FIELD(scale), "2^S vertices (default 16)", .least = 1, .most = 40},
    {CLI_GENERATE, "edge-factor", "K", COUNT, FIELD(edge_factor),
     "edges per vertex (default 16; citation 12; not for grid)", .least = 1, .most = 4096},
    {CLI_GENERATE, "seed", "N", COUNT, FIELD(seed), "which of the random graphs (default 1)", .most = UINT64_MAX},
    {CLI_ALWAYS, "output", "FILE", PATH, FIELD(output), "write here, whole or not at all; .gz is compressed",
     .letter = 'o'},
    {CLI_RANKING, "top", "K", COUNT, FIELD(top), "write only the K highest scores", .least = 1, .most = UINT64_MAX},
    {CLI_RANKING, "digits", "N", COUNT, FIELD(digits), "significant digits (default 9; 17 round-trips)", .least = 1,
     .most = 17},
    {CLI_REPORT, "report", "FILE", PATH, FIELD(report), .help = "write sizes, times and traffic as JSON"},
    {CLI_ALWAYS, "threads", "N", COUNT, FIELD(threads), "threads per rank (default: its share of the cores)",
     .least = 1, .most = BARGE_MAX_THREADS},
    {CLI_ALWAYS, "quiet", NULL, FLAG, FIELD(quiet), .help = "no summary and no progress"},
    {CLI_ALWAYS, "help", NULL, FLAG, FIELD(help), "show this help", .letter = 'h'},
    {CLI_ALWAYS, "version", NULL, FLAG, FIELD(version), .help = "show the version"},
};

enum { ENTRIES = sizeof entries / sizeof *entries, FIRST_LONG_CODE = 256, OPERAND_CODE = 1 };

__attribute__((format(printf, 2, 3))) static bool refuse(barge_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = BARGE_ERROR_ARGUMENT;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

static bool store_count(const option_entry *entry, const char *text, cli_count *count, barge_error *error) {
    char *end = NULL;
    errno = 0;
    *count = (cli_count){true, strtoull(text, &end, 10)};
    if (*text >= '0' && *text <= '9' && !*end && !errno && count->value >= entry->least && count->value <= entry->most)
        return true;
    if (entry->most == UINT64_MAX)
        return refuse(error, "--%s needs a whole number from %llu up, not \"%s\"", entry->name,
                      (unsigned long long)entry->least, text);
    return refuse(error, "--%s needs a whole number from %llu to %llu, not \"%s\"", entry->name,
                  (unsigned long long)entry->least, (unsigned long long)entry->most, text);
}

static bool store_real(const option_entry *entry, const char *text, cli_real *real, barge_error *error) {
    char *end = NULL;
    *real = (cli_real){true, strtod(text, &end)};
    const bool fits =
        entry->kind == FRACTION ? real->value >= 0 && real->value < 1 : real->value > 0 && isfinite(real->value);
    if (end != text && !*end && fits) return true;
    return refuse(error, "--%s needs a number %s, not \"%s\"", entry->name,
                  entry->kind == FRACTION ? "that is at least 0 and below 1" : "above 0", text);
}

static bool store(const option_entry *entry, const char *text, cli_settings *settings, barge_error *error) {
    void *field = (char *)settings + entry->offset;
    if (entry->kind == FLAG) return *(bool *)field = true;
    if (entry->kind == COUNT) return store_count(entry, text, field, error);
    if (entry->kind != PATH) return store_real(entry, text, field, error);
    *(const char **)field = text;
    return *text || refuse(error, "--%s needs a file name", entry->name);
}

static size_t edit_distance(const char *typed, size_t length, const char *name) {
    size_t row[32];
    const size_t columns = strlen(name);
    for (size_t j = 0; j <= columns; j++) row[j] = j;
    for (size_t i = 0; i < length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= columns; j++) {
            const size_t replaced = diagonal + (typed[i] != name[j - 1]);
            diagonal = row[j];
            row[j] = barge_min(replaced, barge_min(row[j], row[j - 1]) + 1);
        }
    }
    return row[columns];
}

static bool refuse_unknown(const char *word, unsigned groups, barge_error *error) {
    const char *typed = word + strspn(word, "-");
    const size_t length = strcspn(typed, "=");
    const option_entry *nearest = NULL;
    size_t least = length / 3 + 2;
    for (const option_entry *entry = entries; entry < entries + ENTRIES && length > 0; entry++) {
        const bool shares_start = strncmp(typed, entry->name, barge_min(length, strlen(entry->name))) == 0;
        const size_t distance = barge_min(edit_distance(typed, length, entry->name), shares_start ? 1 : SIZE_MAX);
        if (!(entry->group & groups) || distance >= least) continue;
        nearest = entry;
        least = distance;
    }
    const int shown = (int)(typed + length - word);
    if (!nearest) return refuse(error, "unknown option %.*s; --help lists the options", shown, word);
    if (least == 0 && typed == word + 2) return refuse(error, "--%s takes no value", nearest->name);
    return refuse(error, "unknown option %.*s; did you mean --%s?", shown, word, nearest->name);
}

/* The entry for what getopt_long returned, unless it took `word` as an abbreviation. */
static const option_entry *entry_for(int code, const char *word) {
    for (const option_entry *entry = entries; entry < entries + ENTRIES; entry++)
        if (code == FIRST_LONG_CODE + (entry - entries) ? strcspn(word + 2, "=") == strlen(entry->name)
                                                        : code != 0 && code == entry->letter)
            return entry;
    return NULL;
}

bool cli_options_parse(int count, char **arguments, unsigned groups, cli_settings *settings, barge_error *error) {
    struct option accepted[ENTRIES + 1] = {0};
    for (int i = 0, filled = 0; i < ENTRIES; i++)
        if (entries[i].group & groups)
            accepted[filled++] = (struct option){entries[i].name, entries[i].kind != FLAG, NULL, FIRST_LONG_CODE + i};
    *settings = (cli_settings){.operands = (const char *const *)arguments + 1};
    optind = 0;
    for (;;) {
        const char *word = arguments[optind > 0 ? optind : 1];
        const int code = getopt_long(count, arguments, "-:ho:", accepted, NULL);
        if (code == -1) break;
        if (code == OPERAND_CODE) {
            arguments[1 + settings->operand_count++] = optarg;
            continue;
        }
        const option_entry *entry = entry_for(code == ':' ? optopt : code, word);
        if (!entry) return refuse_unknown(word, groups, error);
        if (code == ':') return refuse(error, "%s needs a value", word);
        if (!store(entry, optarg, settings, error)) return false;
    }
    while (optind < count) arguments[1 + settings->operand_count++] = arguments[optind++];
    return true;
}

void cli_options_print(unsigned groups) {
    for (const option_entry *entry = entries; entry < entries + ENTRIES; entry++) {
        if (!(entry->group & groups)) continue;
        char letter[] = {'-', entry->letter, ',', '\0'}, usage[48];
        snprintf(usage, sizeof usage, "--%s %s", entry->name, entry->placeholder ? entry->placeholder : "");
        printf("  %3s %-19s %s\n", entry->letter ? letter : "", usage, entry->help);
    }
}
