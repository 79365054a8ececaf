/* The summary's line on components and communities. */
#ifndef BARGE_GROUPS_H
#define BARGE_GROUPS_H

#include "cli/cli.h"

/* Collective. Says how many groups there are, and the size of the largest. A slot's label is the id of a vertex. */
barge_status say_groups(const cli_job *job, const uint64_t *labels, const char *one, const char *many);

#endif
