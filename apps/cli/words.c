#include "words.h"

#include "util/util.h"

#include <barge/detail/numbers.h>

#include <ctype.h>

enum { MOST_LETTERS = 31 };

/* Takes the first word off `*list`, which becomes null after the last. */
static barge_text take_word(const char **list) {
    const barge_text word = {.bytes = *list, .size = strcspn(*list, "|")};
    *list = word.bytes[word.size] ? word.bytes + word.size + 1 : NULL;
    return word;
}

int cli_place_in_list(const char *list, const char *word) {
    const barge_text wanted = {.bytes = word, .size = strlen(word)};
    for (int place = 0; list; place++)
        if (barge_text_equal(take_word(&list), wanted)) return place;
    return CLI_NOT_LISTED;
}

/* A name in lower case without hyphens and underscores, so that maxIter, max_iter and max-iter are alike. */
typedef struct letters {
    char text[MOST_LETTERS + 1];
    size_t count;
} letters;

static letters letters_of(barge_text name) {
    letters plain = {0};
    for (size_t i = 0; i < name.size && plain.count < MOST_LETTERS; i++)
        if (name.bytes[i] != '-' && name.bytes[i] != '_')
            plain.text[plain.count++] = (char)tolower((unsigned char)name.bytes[i]);
    return plain;
}

/* SIZE_MAX if the two are too far apart for a hint to help. */
static size_t cost_of(const letters *typed, const letters *name, const char *known_as) {
    if (strcmp(typed->text, name->text) == 0) return CLI_SAME_LETTERS;
    while (known_as) {
        const letters other = letters_of(take_word(&known_as));
        if (strcmp(typed->text, other.text) == 0) return CLI_OTHER_NAME;
    }
    /* An abbreviation, or a name with an ending, counts as one slip. A slip in every third letter is forgiven. */
    const bool shares_start = strncmp(typed->text, name->text, barge_min(typed->count, name->count)) == 0;
    if (shares_start && typed->count > 0) return CLI_OTHER_NAME + 1;
    const size_t slips = barge_edit_distance((barge_text){.bytes = typed->text, .size = typed->count},
                                             (barge_text){.bytes = name->text, .size = name->count}, typed->count / 3);
    return slips == SIZE_MAX ? SIZE_MAX : CLI_OTHER_NAME + slips;
}

void cli_consider(cli_guess *guess, const char *name, const char *known_as) {
    const letters typed = letters_of(guess->typed);
    const letters candidate = letters_of((barge_text){.bytes = name, .size = strlen(name)});
    const size_t cost = cost_of(&typed, &candidate, known_as);
    if (cost >= (guess->name ? guess->cost : SIZE_MAX)) return;
    guess->name = name;
    guess->cost = cost;
}
