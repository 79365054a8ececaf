/* What a graph's strong components say about its leading eigenvector. An edge of weight 0 counts as none. */
#ifndef BARGE_SPECTRAL_CYCLES_H
#define BARGE_SPECTRAL_CYCLES_H

#include "spectral.h"

/* Collective. Whether every vertex reaches every other. */
BARGE_INTERNAL barge_status barge_is_strongly_connected(barge_graph *graph, bool *is_connected);

/* Collective. The largest eigenvalue, to a relative residual of `tolerance`; 0 if there is no cycle. */
BARGE_INTERNAL barge_status barge_largest_eigenvalue(barge_graph *graph, double tolerance, double *eigenvalue);

/* How many components have the largest eigenvalue, and reach no other that has it. Each has an eigenvector. */
typedef enum leading_components { NO_CYCLE, ONE_LEADING, SEVERAL_LEADING } leading_components;

/* Collective. Sets `start` to a vector from which the iteration soon finds a leading eigenvector, unless there is no
 * cycle. */
BARGE_INTERNAL barge_status barge_start_from_cycles(barge_graph *graph, double *start, leading_components *found);

#endif
