/* Parses arguments by the table of options. Whatever could be taken in two ways is refused: abbreviations, a second
 * value for an option that has one, and an option where a value should be. */
#include "hints.h"
#include "option_table.h"
#include "words.h"

#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/read.h>

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* What getopt_long returns for an operand, for an option without its value, and for the first entry of the table. */
enum { OPERAND_CODE = 1, MISSING_VALUE_CODE = ':', FIRST_LONG_CODE = 256 };

static bool store_count(const option_entry *entry, const char *text, cli_count *count, barge_error *error) {
    char *end = NULL;
    errno = 0;
    *count = (cli_count){.given = true, .value = strtoull(text, &end, 10)};
    const bool is_whole_number = *text >= '0' && *text <= '9' && !*end && errno == 0;
    const bool is_in_range = count->value >= entry->least && (entry->most == 0 || count->value <= entry->most);
    if (is_whole_number && is_in_range) return true;
    if (entry->most == 0)
        return cli_refuse(error, "--%s needs a whole number from %" PRIu64 " up, not \"%s\"", entry->name, entry->least,
                          text);
    return cli_refuse(error, "--%s needs a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", entry->name,
                      entry->least, entry->most, text);
}

static bool store_real(const option_entry *entry, const char *text, cli_real *real, barge_error *error) {
    char *end = NULL;
    *real = (cli_real){.given = true, .value = strtod(text, &end)};
    const bool is_in_range =
        entry->kind == FRACTION ? real->value >= 0 && real->value < 1 : real->value > 0 && isfinite(real->value);
    if (end != text && !*end && is_in_range) return true;
    return cli_refuse(error, "--%s needs a number %s, not \"%s\"", entry->name,
                      entry->kind == FRACTION ? "that is at least 0 and below 1" : "above 0", text);
}

static bool store_choice(const option_entry *entry, const char *text, cli_count *choice, barge_error *error) {
    const int place = cli_place_in_list(entry->placeholder, text);
    if (place == CLI_NOT_LISTED)
        return cli_refuse(error, "--%s needs one of %s, not \"%s\"", entry->name, entry->placeholder, text);
    *choice = (cli_count){.given = true, .value = (uint64_t)place};
    return true;
}

static bool store_character(const option_entry *entry, const char *text, char *character, barge_error *error) {
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0)
        *character = '\t';
    else if (strcmp(text, "space") == 0)
        *character = ' ';
    else if (strcmp(text, "none") == 0)
        *character = BARGE_NO_COMMENTS;
    else if (strlen(text) == 1)
        *character = text[0];
    else
        return cli_refuse(error, "--%s needs one character, not \"%s\"", entry->name, text);
    return true;
}

static bool store_in_list(const option_entry *entry, const char *text, cli_list *list, barge_error *error) {
    if (list->count == CLI_LIST_CAPACITY)
        return cli_refuse(error, "--%s is given more than %d times; use a file", entry->name, CLI_LIST_CAPACITY);
    list->items[list->count++] = text;
    return true;
}

static bool store_text(const option_entry *entry, const char *text, const char **stored, barge_error *error) {
    if (!*text) return cli_refuse(error, "--%s needs a %s", entry->name, entry->placeholder);
    *stored = text;
    return true;
}

static bool store(const option_entry *entry, const char *text, cli_settings *settings, barge_error *error) {
    void *field = (char *)settings + entry->offset;
    switch (entry->kind) {
    case FLAG: *(bool *)field = true; return true;
    case COUNT: return store_count(entry, text, field, error);
    case FRACTION:
    case POSITIVE: return store_real(entry, text, field, error);
    case CHOICE: return store_choice(entry, text, field, error);
    case CHARACTER: return store_character(entry, text, field, error);
    case LIST: return store_in_list(entry, text, field, error);
    default: return store_text(entry, text, field, error);
    }
}

static void add_to_print(uint64_t *print, const char *text) {
    *print = barge_mix(*print + 1) + barge_text_hash((barge_text){.bytes = text, .size = strlen(text)});
}

/* Whether `text` is the name of an option in `groups`, perhaps followed by = and a value. */
static bool names_option(const char *text, unsigned groups) {
    const size_t length = strcspn(text, "=");
    FOR_EACH_OPTION(entry, groups) {
        if (strlen(entry->name) == length && strncmp(text, entry->name, length) == 0) return true;
    }
    return false;
}

/* The entry for what getopt_long returned for `argument`. It is null where getopt_long is too lenient: for an
 * abbreviation, and for -output, which would write to a file named "utput". */
static const option_entry *entry_for(int code, const char *argument, unsigned groups) {
    if (code >= FIRST_LONG_CODE)
        return names_option(argument + 2, groups) ? &cli_options[code - FIRST_LONG_CODE] : NULL;
    if (names_option(argument + 1, groups)) return NULL;
    FOR_EACH_OPTION(entry, groups) {
        if (entry->letter && entry->letter == code) return entry;
    }
    return NULL;
}

bool cli_options_parse(int count, char **arguments, unsigned groups, cli_settings *settings, barge_error *error) {
    struct option accepted[CLI_MOST_OPTIONS + 1] = {0};
    size_t accepted_count = 0;
    FOR_EACH_OPTION(entry, groups) {
        accepted[accepted_count++] = (struct option){.name = entry->name,
                                                     .has_arg = entry->kind == FLAG ? no_argument : required_argument,
                                                     .val = FIRST_LONG_CODE + (int)(entry - cli_options)};
    }
    const char *earlier_values[CLI_MOST_OPTIONS] = {0};
    char **operands = arguments + 1; /* they take the places of arguments that were read already */
    *settings = (cli_settings){.operands = (const char *const *)operands};

    optind = 0; /* restarts getopt_long, at the first argument */
    for (;;) {
        const char *argument = arguments[optind > 0 ? optind : 1];
        const int code = getopt_long(count, arguments, "-:ho:", accepted, NULL);
        if (code == -1) break;
        if (code == OPERAND_CODE) {
            operands[settings->operand_count++] = optarg;
            continue;
        }
        const option_entry *entry = entry_for(code == MISSING_VALUE_CODE ? optopt : code, argument, groups);
        if (!entry) return cli_refuse_option(error, argument, groups);
        if (code == MISSING_VALUE_CODE) return cli_refuse(error, "%s needs a value", argument);

        const char *value = entry->kind == FLAG ? "" : optarg;
        const bool stands_alone = value == arguments[optind - 1];
        if (stands_alone && strncmp(value, "--", 2) == 0 && names_option(value + 2, groups))
            return cli_refuse(error, "%s needs a value before %s; if that is the value, write --%s=%s", argument, value,
                              entry->name, value);
        const size_t index = (size_t)(entry - cli_options);
        const char *earlier = earlier_values[index];
        if (earlier && entry->kind != LIST && strcmp(earlier, value) != 0)
            return cli_refuse(error, "--%s is given twice, as \"%s\" and as \"%s\"; give it once", entry->name, earlier,
                              value);
        earlier_values[index] = value;
        add_to_print(&settings->prints[index], value);
        if (!store(entry, value, settings, error)) return false;
    }
    while (optind < count) operands[settings->operand_count++] = arguments[optind++];
    for (size_t i = 0; i < settings->operand_count; i++) add_to_print(&settings->prints[CLI_MOST_OPTIONS], operands[i]);
    return true;
}
