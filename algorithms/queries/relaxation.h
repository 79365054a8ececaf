/* The weight of a lane's over-relaxation, which follows the rate that its steps are seen to have. */
#ifndef BARGE_QUERIES_RELAXATION_H
#define BARGE_QUERIES_RELAXATION_H

#include "lane_set.h"

typedef struct relaxation {
    double weight, most_weight; /* for the next step, and ever */
    uint64_t steps_at_weight;
} relaxation;

/* These are local. The second is for after a correction's `steps`, the last of which shrank the changes by this rate.
 */
relaxation barge_relaxation_start(double damping);
void barge_relaxation_adapt(relaxation *state, const lane_graph *graph, uint64_t steps, double rate);

#endif
