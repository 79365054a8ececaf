/* The script for bash completion. Bash gives its function the word being typed as $2, and the one before as $3. Where
 * the function offers nothing, bash completes file names. */
#include "help.h"

#include "option_table.h"

#include <stdio.h>
#include <string.h>

static void print_subcommands(const cli_command *command) {
    for (const cli_command *const *sub = command->subcommands; sub && *sub; sub++) printf(" %s", (*sub)->name);
    if (command->subcommands) printf(" help");
}

static void print_case(const cli_command *command, const char *pattern) {
    const unsigned groups = cli_listed_groups(command);
    printf("    %s)\n        case $3 in\n", pattern);
    FOR_EACH_OPTION(entry, groups) {
        if (entry->kind != FLAG)
            printf("        --%s) words='%s' ;;\n", entry->name, entry->kind == CHOICE ? entry->placeholder : "");
    }
    printf("        *) [[ $2 == -* ]] && words='");
    FOR_EACH_OPTION(entry, groups) printf(" --%s", entry->name);
    printf("' || words='");
    print_subcommands(command);
    printf("' ;;\n        esac\n        ;;\n");
}

void cli_print_completion(const cli_command *command, const char *name) {
    const int length = (int)strcspn(name, " "); /* of the program's own name */
    printf("_%.*s() {\n    local words\n    case ${COMP_WORDS[1]} in\n", length, name);
    for (const cli_command *const *sub = command->subcommands; sub && *sub; sub++) print_case(*sub, (*sub)->name);
    print_case(command, "*");
    printf("    esac\n    mapfile -t COMPREPLY < <(compgen -W \"${words//|/ }\" -- \"$2\")\n}\n");
    printf("complete -o default -F _%.*s %.*s\n", length, name, length, name);
}
