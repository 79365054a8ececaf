/* A progress bar on standard error, for work that is long enough to need one. */
#ifndef BARGE_CLI_PROGRESS_H
#define BARGE_CLI_PROGRESS_H

/* Does nothing unless standard error is a terminal. */
void cli_progress_enable(void);

/* A barge_context_options callback. */
void cli_progress_show(const char *phase, double fraction, void *user);

/* Erases the bar, before anything else is printed. */
void cli_progress_clear(void);

#endif
