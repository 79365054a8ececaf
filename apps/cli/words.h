/* Lists of words between bars, such as "tsv|csv|ldbc", and guessing which word a user meant. */
#ifndef BARGE_CLI_WORDS_H
#define BARGE_CLI_WORDS_H

#include <barge/texts.h>

enum { CLI_NOT_LISTED = -1 };

/* The place of `word` in `list`, from 0. */
int cli_place_in_list(const char *list, const char *word);

/* The costs of guesses that are sure. The first ignores letter case, hyphens and underscores. Slips cost more. */
enum { CLI_SAME_LETTERS, CLI_OTHER_NAME };

/* The best of the names that were considered so far. Starts as {typed}. */
typedef struct cli_guess {
    barge_text typed;
    const char *name; /* null while none is close */
    size_t cost;
} cli_guess;

/* Makes `name` the guess if it is closer than the guess so far. `known_as` lists other names for it, or is null. */
void cli_consider(cli_guess *guess, const char *name, const char *known_as);

#endif
