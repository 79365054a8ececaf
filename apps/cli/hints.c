#include "hints.h"

#include "option_table.h"
#include "words.h"

#include "util/util.h"

#include <stdarg.h>
#include <stdio.h>

bool cli_refuse(barge_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = BARGE_ERROR_ARGUMENT;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return false;
}

/* Other tools' options for which ours is no mere other name. */
static const struct {
    unsigned group;
    const char *known_as;
    const char *advice;
} foreign_options[] = {
    {.group = CLI_INPUT,
     .known_as = "i|f|in|input|file|input-file|graph|edges|edgelist",
     .advice = "name the input files without an option"},
    {.group = CLI_PAGERANK,
     .known_as = "reset-prob|reset-probability|restart|restart-prob|restart-probability|teleport-probability",
     .advice = "give --damping, which is 1 minus the chance of a teleport"},
    {.group = CLI_WEIGHTS, .known_as = "weighted", .advice = "name the column of weights with --weight"},
    {.group = CLI_WORK,
     .known_as = "np|ranks|procs|processes|hosts|hostfile",
     .advice = "start several processes with a launcher, as in mpirun -np 4, and threads with --threads"},
    {.group = CLI_WORK,
     .known_as = "v|verbose|progress",
     .advice = "a summary and progress are shown unless you give --quiet"}};

static const char *advice_for(barge_text typed, unsigned groups) {
    for (size_t i = 0; i < sizeof foreign_options / sizeof *foreign_options; i++) {
        cli_guess guess = {.typed = typed};
        if (foreign_options[i].group & groups) cli_consider(&guess, "", foreign_options[i].known_as);
        if (guess.name && guess.cost == CLI_OTHER_NAME) return foreign_options[i].advice;
    }
    return NULL;
}

static cli_guess guess_option(barge_text typed, unsigned groups) {
    cli_guess guess = {.typed = typed};
    FOR_EACH_OPTION(entry, groups) cli_consider(&guess, entry->name, entry->known_as);
    return guess;
}

bool cli_refuse_option(barge_error *error, const char *argument, unsigned groups) {
    const size_t hyphens = strspn(argument, "-");
    const barge_text typed = {.bytes = argument + hyphens, .size = strcspn(argument + hyphens, "=")};
    const int shown = (int)(hyphens + typed.size);
    const cli_guess ours = guess_option(typed, groups);
    const cli_guess others = guess_option(typed, ~groups);
    const bool is_sure = ours.name && ours.cost <= CLI_OTHER_NAME;

    const char *advice = is_sure ? NULL : advice_for(typed, groups);
    if (advice) return cli_refuse(error, "unknown option %.*s; %s", shown, argument, advice);
    if (!is_sure && others.name && others.cost == CLI_SAME_LETTERS)
        return cli_refuse(error, "--%s is an option of other commands; --help lists those of this one", others.name);
    if (!ours.name) return cli_refuse(error, "unknown option %.*s; --help lists the options", shown, argument);
    if (hyphens == 2 && barge_text_equal(typed, (barge_text){.bytes = ours.name, .size = strlen(ours.name)}))
        return cli_refuse(error, "--%s takes no value", ours.name);
    return cli_refuse(error, "unknown option %.*s; did you mean --%s?", shown, argument, ours.name);
}

bool cli_refuse_command(barge_error *error, const char *word, const cli_command *program) {
    cli_guess guess = {.typed = {.bytes = word, .size = word ? strlen(word) : 0}};
    char commands[BARGE_MESSAGE_BYTES] = "";
    for (const cli_command *const *command = program->subcommands; *command; command++) {
        cli_consider(&guess, (*command)->name, (*command)->known_as);
        BARGE_APPEND(commands, "%s, ", (*command)->name);
    }
    if (!word) return cli_refuse(error, "name a command first: %sor help", commands);
    if (guess.name) return cli_refuse(error, "there is no command \"%s\"; did you mean %s?", word, guess.name);
    return cli_refuse(error, "there is no command \"%s\"; give %sor help", word, commands);
}
