#include "help.h"

#include "option_table.h"

#include <stdio.h>

#define FOR_EACH_OPTION(entry, command)                                                                                \
    for (const option_entry *(entry) = cli_options; (entry) < cli_options + cli_option_count; (entry)++)               \
        if ((entry)->group & (command)->groups)

static const char *last_word(const cli_command *command) { return strrchr(command->name, ' ') + 1; }

static void print_help(const cli_command *command) {
    enum { USAGE_WIDTH = 26 };
    printf("Usage: %s %s\n\n%s: %s.\n", command->name, command->usage, command->name, command->summary);
    if (command->description) printf("%s\n", command->description);
    if (command->subcommands) printf("\nCommands, each with its own --help:\n");
    for (const cli_command *const *sub = command->subcommands; sub && *sub; sub++)
        printf("  %-10s %s\n", last_word(*sub), (*sub)->summary);
    printf("\nOptions:\n");
    FOR_EACH_OPTION(entry, command) {
        const char letter[] = {'-', entry->letter, ',', '\0'};
        const int width = printf("  %3s --%s %s", entry->letter ? letter : "", entry->name,
                                 entry->placeholder ? entry->placeholder : "");
        printf("%s%*s %s\n", width > USAGE_WIDTH ? "\n" : "", width > USAGE_WIDTH ? USAGE_WIDTH : USAGE_WIDTH - width,
               "", entry->help);
    }
}

static void print_roff(const char *text) {
    for (; *text; text++) printf(*text == '-' ? "\\%c" : "%c", *text);
}

static void print_manual_section(const cli_command *command) {
    printf(".PP\n.B %s\n%s\n.PP\n.nf\n", command->name, command->usage);
    print_roff(command->description ? command->description : command->summary);
    printf("\n.fi\n");
    FOR_EACH_OPTION(entry, command) {
        printf(".TP\n\\fB");
        if (entry->letter) printf("\\-%c, ", entry->letter);
        printf("\\-\\-");
        print_roff(entry->name);
        printf("\\fR \\fI%s\\fR\n", entry->placeholder ? entry->placeholder : "");
        print_roff(entry->help);
        printf("\n");
    }
}

static void print_manual(const cli_command *command) {
    printf(".TH \"%s\" 1 \"\" \"Barge %s\"\n.SH NAME\n%s \\- %s\n.SH USAGE\n", command->name, barge_version(),
           command->name, command->summary);
    print_manual_section(command);
    for (const cli_command *const *sub = command->subcommands; sub && *sub; sub++) {
        printf(".SH \"%s: %s\"\n", last_word(*sub), (*sub)->summary);
        print_manual_section(*sub);
    }
}

/* Where nothing is offered, bash completes file names. */
static void print_completion_case(const cli_command *command, const char *pattern) {
    printf("    %s)\n        case $3 in\n", pattern);
    FOR_EACH_OPTION(entry, command) {
        if (entry->kind != FLAG)
            printf("        --%s) words='%s' ;;\n", entry->name, entry->kind == CHOICE ? entry->placeholder : "");
    }
    printf("        *) [[ $2 == -* ]] && words='");
    FOR_EACH_OPTION(entry, command) printf(" --%s", entry->name);
    printf("' || words='");
    for (const cli_command *const *sub = command->subcommands; sub && *sub; sub++) printf(" %s", last_word(*sub));
    printf("' ;;\n        esac\n        ;;\n");
}

static void print_completion(const cli_command *command) {
    const int length = (int)strcspn(command->name, " ");
    printf("_%.*s() {\n    local words\n    case ${COMP_WORDS[1]} in\n", length, command->name);
    for (const cli_command *const *sub = command->subcommands; sub && *sub; sub++)
        print_completion_case(*sub, last_word(*sub));
    print_completion_case(command, "*");
    printf("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"${words//|/ }\" -- \"$2\")\n}\n");
    printf("complete -o default -F _%.*s %.*s\n", length, command->name, length, command->name);
}

void cli_describe(const cli_command *command, const cli_settings *settings) {
    if (settings->help)
        print_help(command);
    else if (settings->version)
        printf("%s (Barge) %s\n", command->name, barge_version());
    else if (settings->manual)
        print_manual(command);
    else
        print_completion(command);
}
