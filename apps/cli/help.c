/* The text of --help: what the command does, two examples, and its options under headings. */
#include "help.h"

#include "option_table.h"

#include <stdio.h>
#include <string.h>

enum { PAGE_WIDTH = 80, MEANING_COLUMN = 26 };

unsigned cli_listed_groups(const cli_command *command) {
    const unsigned idle = command->idle_groups | (command->can_use_gpu ? 0U : CLI_DEVICE);
    return command->groups & ~idle;
}

/* Prints `text` from column `indent` on, broken between words, and ends the line. The cursor is at `column`. */
static void print_wrapped(const char *text, int column, int indent) {
    for (bool is_first = true; *text; is_first = false) {
        const int length = (int)strcspn(text, " ");
        const bool needs_new_line = is_first ? column >= indent : column + 1 + length > PAGE_WIDTH;
        if (needs_new_line) {
            printf("\n");
            column = 0;
        }
        column += printf("%*s%.*s", column < indent ? indent - column : 1, "", length, text);
        text += length;
        text += strspn(text, " ");
    }
    printf("\n");
}

static void print_option(const option_entry *entry) {
    int column = printf("  ");
    if (entry->letter) column += printf("-%c, ", entry->letter);
    column += printf("--%s", entry->name);
    if (entry->placeholder) column += printf(" %s", entry->placeholder);
    print_wrapped(entry->help, column, MEANING_COLUMN);
}

void cli_print_help(const cli_command *command, const char *name) {
    printf("%s: %s.\n\nExamples:\n", name, command->summary);
    for (size_t i = 0; i < CLI_EXAMPLES; i++)
        printf("  # %s\n  %s %s\n", command->examples[i].purpose, name, command->examples[i].arguments);
    printf("\nUsage: %s %s\n", name, command->usage);
    if (command->description) printf("%s\n", command->description);

    if (command->subcommands) printf("\nCommands:\n");
    for (const cli_command *const *sub = command->subcommands; sub && *sub; sub++)
        printf("  %-11s %s\n", (*sub)->name, (*sub)->summary);

    for (help_section section = 0; section < SECTIONS; section++) {
        bool has_title = false;
        FOR_EACH_OPTION(entry, cli_listed_groups(command)) {
            if (entry->section != section) continue;
            if (!has_title) printf("\n%s:\n", cli_section_titles[section]);
            has_title = true;
            print_option(entry);
        }
    }
}
