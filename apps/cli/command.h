/* What every command does around its own work: starting, alone or under a launcher, and ending with one message. */
#ifndef BARGE_CLI_COMMAND_H
#define BARGE_CLI_COMMAND_H

#include "options.h"
#include "write/write.h"

#include <barge/checkpoint_file.h>

enum { CLI_SUMMARY_BYTES = 8192 };

typedef struct cli_run {
    barge_context *context;
    cli_settings settings;
    double started;
    char *summary; /* on rank 0, the lines that were said so far, even in a quiet run; for the HTML report */
    barge_output *output;
    barge_output *report; /* null unless one was asked for, as is the next */
    barge_checkpoint *checkpoint;
} cli_run;

typedef struct cli_example {
    const char *purpose;
    const char *arguments; /* what follows the command's name */
} cli_example;

enum { CLI_EXAMPLES = 2 };

typedef struct cli_command {
    const char *name;     /* one word */
    const char *known_as; /* other tools' names for it, between bars, which earn a hint; may be null */
    const char *summary;
    cli_example examples[CLI_EXAMPLES];
    const char *usage;       /* what follows the name */
    const char *description; /* between the usage and the options in the help; may be null */
    unsigned groups;         /* of the options that it accepts */
    /* Those of them that have no effect on it. The help leaves them out, but they are accepted, so that a script can
     * give all commands the same options. CLI_DEVICE counts among them unless it `can_use_gpu`. */
    unsigned idle_groups;
    output_content content; /* of its output; default: a table */
    /* Calls barge_fail for settings that are wrong together, before any file is touched. */
    void (*check)(barge_context *context, const cli_settings *settings);
    /* Writes and commits the output. */
    barge_status (*run)(const cli_run *run);
    const char *not_converged_advice;
    const struct cli_command *const *subcommands; /* up to a null one; a command that has them does no work itself */
    bool can_use_gpu;
} cli_command;

/* Runs the command, or the subcommand that the first argument names. Returns the exit code, which is the same on all
 * ranks. */
int cli_main(const cli_command *command, int count, char **arguments);

/* Prints a line of the summary on rank 0, unless the run is quiet. Control characters are escaped. */
void cli_say(const cli_run *run, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A count with thousands separators and its noun, such as "1,024 edges". */
typedef struct cli_phrase {
    char text[64];
} cli_phrase;

cli_phrase cli_counted(uint64_t count, const char *one, const char *many);

#endif
