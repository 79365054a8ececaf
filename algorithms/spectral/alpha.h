/* Katz centrality converges if alpha is below 1 over the graph's largest eigenvalue. */
#ifndef BARGE_SPECTRAL_ALPHA_H
#define BARGE_SPECTRAL_ALPHA_H

#include "spectral.h"

/* Collective. No eigenvalue is above `bound`. It works in `values`, which has one for each slot. */
BARGE_INTERNAL barge_status barge_bound_eigenvalue(barge_graph *graph, double *values, double *bound);

/* Collective. The default alpha. */
BARGE_INTERNAL barge_status barge_safe_alpha(barge_graph *graph, double *alpha);

/* Collective. If the report's alpha diverges, enters the eigenvalue there, and fails with NOT_CONVERGED. */
BARGE_INTERNAL barge_status barge_check_alpha(barge_graph *graph, barge_centrality_report *report);

#endif
