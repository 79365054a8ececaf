/* The man page, which says what --help does, for a program and all its subcommands. */
#include "help.h"

#include "option_table.h"

#include <stdio.h>

/* In roff a bare hyphen may become a dash, which could not be pasted into a shell. */
static void print_roff(const char *text) {
    for (; *text; text++) printf(*text == '-' ? "\\%c" : "%c", *text);
}

static void print_call(const char *program, const char *subcommand, const char *arguments) {
    printf(".B %s %s\n", program, subcommand);
    print_roff(arguments);
    printf("\n");
}

static void print_option(const option_entry *entry) {
    printf(".TP\n\\fB");
    if (entry->letter) printf("\\-%c, ", entry->letter);
    printf("\\-\\-");
    print_roff(entry->name);
    printf("\\fR \\fI%s\\fR\n", entry->placeholder ? entry->placeholder : "");
    print_roff(entry->help);
    printf("\n");
}

/* `subcommand` is empty for the program itself. */
static void print_command(const cli_command *command, const char *program, const char *subcommand) {
    print_call(program, subcommand, command->usage);
    if (command->description) {
        printf(".PP\n.nf\n");
        print_roff(command->description);
        printf("\n.fi\n");
    }
    printf(".SS Examples\n");
    for (size_t i = 0; i < CLI_EXAMPLES; i++) {
        printf(".PP\n%s:\n.br\n", command->examples[i].purpose);
        print_call(program, subcommand, command->examples[i].arguments);
    }
    for (help_section section = 0; section < SECTIONS; section++) {
        bool has_title = false;
        FOR_EACH_OPTION(entry, cli_listed_groups(command)) {
            if (entry->section != section) continue;
            if (!has_title) printf(".SS \"%s\"\n", cli_section_titles[section]);
            has_title = true;
            print_option(entry);
        }
    }
}

void cli_print_manual(const cli_command *command, const char *name) {
    printf(".TH \"%s\" 1 \"\" \"Barge %s\"\n", name, barge_version());
    printf(".SH NAME\n%s \\- %s\n.SH USAGE\n", name, command->summary);
    print_command(command, name, "");
    for (const cli_command *const *sub = command->subcommands; sub && *sub; sub++) {
        printf(".SH \"%s: %s\"\n", (*sub)->name, (*sub)->summary);
        print_command(*sub, name, (*sub)->name);
    }
}
