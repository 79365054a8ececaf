/* Catches mistakes in how a job was launched. */
#ifndef BARGE_CLI_LAUNCH_H
#define BARGE_CLI_LAUNCH_H

#include <cli/command.h>

/* Collective. Refuses ranks that were given different arguments. */
barge_status cli_check_same_arguments(const cli_run *run);

/* Collective. Warns if the launcher's binding leaves cores idle. */
barge_status cli_check_binding(const cli_run *run);

#endif
