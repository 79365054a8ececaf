/* Where a single ranking's teleports go. */
#ifndef BARGE_PAGERANK_SEEDS_H
#define BARGE_PAGERANK_SEEDS_H

#include "cli/cli.h"

static inline bool has_seeds(const cli_settings *settings) {
    return settings->seeds.count > 0 || settings->personalize;
}

/* Adds the weights of --seed and --personalize to `teleport`, which has one for each slot. */
barge_status read_seeds(const cli_job *job, double *teleport);

#endif
