/* What a command does when it is told to end. */
#ifndef BARGE_CLI_SIGNALS_H
#define BARGE_CLI_SIGNALS_H

#include <cli/command.h>

/* From now on, signals that end the process first remove the run's temporary files. */
void cli_signals_guard(const cli_run *run);
void cli_remove_temporaries(void);

/* While they are held, the signals that leave time to save a checkpoint only make cli_is_told_to_stop true. Letting go
 * obeys one that has come, unless it `was_obeyed`. */
void cli_signals_hold(void);
void cli_signals_let_go(bool was_obeyed);
bool cli_is_told_to_stop(void *user);

#endif
