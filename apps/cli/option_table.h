/* The one table of options, from which every command parses its arguments and writes its help, manual and completion.
 */
#ifndef BARGE_CLI_OPTION_TABLE_H
#define BARGE_CLI_OPTION_TABLE_H

#include "options.h"

typedef enum value_kind { FLAG, PATH, WORD, CHARACTER, LIST, CHOICE, COUNT, FRACTION, POSITIVE } value_kind;

/* The headings under which the help lists options, in their order. */
typedef enum help_section { COMPUTING, COLUMNS, EDGES, FILE_FORMAT, OUTPUT, RUNNING, ABOUT, SECTIONS } help_section;

typedef struct option_entry {
    const char *name;
    char letter;
    unsigned group;
    help_section section;
    value_kind kind;
    const char *placeholder; /* for a choice, its words between bars */
    uint64_t least, most;    /* of a count; a `most` of 0 sets no limit */
    size_t offset;           /* in the settings */
    const char *help;
    const char *known_as; /* other tools' names for it, between bars; they are not accepted, but earn a hint */
} option_entry;

extern const option_entry cli_options[];
extern const size_t cli_option_count;
extern const char *const cli_section_titles[SECTIONS];

/* Runs the statement after it for each `entry` that belongs to one of `groups`. */
#define FOR_EACH_OPTION(entry, groups)                                                                                 \
    for (const option_entry *(entry) = cli_options; (entry) < cli_options + cli_option_count; (entry)++)               \
        if ((entry)->group & (groups))

#endif
