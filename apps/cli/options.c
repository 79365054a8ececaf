#include "option_table.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/read.h>
#include <barge/texts.h>

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_LONG_CODE = 256, OPERAND_CODE = 1 };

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

static bool store_choice(const option_entry *entry, const char *text, cli_count *choice, barge_error *error) {
    *choice = (cli_count){true, 0};
    for (const char *word = entry->placeholder;; word += strcspn(word, "|") + 1, choice->value++) {
        const size_t length = strcspn(word, "|");
        if (length == strlen(text) && strncmp(word, text, length) == 0) return true;
        if (!word[length])
            return refuse(error, "--%s needs one of %s, not \"%s\"", entry->name, entry->placeholder, text);
    }
}

static bool store_character(const option_entry *entry, const char *text, char *character, barge_error *error) {
    if (strcmp(text, "tab") == 0 || strcmp(text, "\\t") == 0) text = "\t";
    if (strcmp(text, "space") == 0) text = " ";
    const bool is_none = strcmp(text, "none") == 0;
    *character = (char)(is_none ? BARGE_NO_COMMENTS : text[0]);
    return is_none || strlen(text) == 1 || refuse(error, "--%s needs one character, not \"%s\"", entry->name, text);
}

static bool store_in_list(const option_entry *entry, const char *text, cli_list *list, barge_error *error) {
    if (list->count == CLI_LIST_CAPACITY)
        return refuse(error, "--%s is given more than %d times; use a file", entry->name, CLI_LIST_CAPACITY);
    list->items[list->count++] = text;
    return true;
}

static void add_to_print(uint64_t *print, const char *text) {
    *print = barge_mix(*print + 1) + (text ? barge_text_hash((barge_text){text, strlen(text)}) : 0);
}

static bool store(const option_entry *entry, const char *text, cli_settings *settings, barge_error *error) {
    add_to_print(&settings->prints[entry - cli_options], text);
    void *field = (char *)settings + entry->offset;
    switch (entry->kind) {
    case FLAG: return *(bool *)field = true;
    case COUNT: return store_count(entry, text, field, error);
    case FRACTION:
    case POSITIVE: return store_real(entry, text, field, error);
    case CHOICE: return store_choice(entry, text, field, error);
    case CHARACTER: return store_character(entry, text, field, error);
    case LIST: return store_in_list(entry, text, field, error);
    default:
        *(const char **)field = text;
        return *text || refuse(error, "--%s needs a %s", entry->name, entry->placeholder);
    }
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
    for (const option_entry *entry = cli_options; entry < cli_options + cli_option_count && length > 0; entry++) {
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
    for (const option_entry *entry = cli_options; entry < cli_options + cli_option_count; entry++)
        if (code == FIRST_LONG_CODE + (entry - cli_options) ? strcspn(word + 2, "=") == strlen(entry->name)
                                                            : code != 0 && code == entry->letter)
            return entry;
    return NULL;
}

bool cli_options_parse(int count, char **arguments, unsigned groups, cli_settings *settings, barge_error *error) {
    struct option accepted[CLI_MOST_OPTIONS + 1] = {0};
    for (int i = 0, filled = 0; i < (int)cli_option_count; i++)
        if (cli_options[i].group & groups)
            accepted[filled++] =
                (struct option){cli_options[i].name, cli_options[i].kind != FLAG, NULL, FIRST_LONG_CODE + i};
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
    for (size_t i = 0; i < settings->operand_count; i++)
        add_to_print(&settings->prints[CLI_MOST_OPTIONS], settings->operands[i]);
    return true;
}
