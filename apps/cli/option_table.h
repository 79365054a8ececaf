#ifndef BARGE_CLI_OPTION_TABLE_H
#define BARGE_CLI_OPTION_TABLE_H

#include <cli/options.h>

typedef enum value_kind { FLAG, PATH, WORD, CHARACTER, LIST, CHOICE, COUNT, FRACTION, POSITIVE } value_kind;

typedef struct option_entry {
    unsigned group;
    const char *name;
    const char *placeholder; /* for a choice, its words between bars */
    value_kind kind;
    size_t offset; /* in the settings */
    const char *help;
    uint64_t least, most; /* of a count */
    char letter;
} option_entry;

extern const option_entry cli_options[];
extern const size_t cli_option_count;

#endif
