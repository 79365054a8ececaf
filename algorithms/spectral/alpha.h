/* Katz centrality converges if alpha is below 1 over the graph's largest eigenvalue. */
#ifndef BARGE_SPECTRAL_ALPHA_H
#define BARGE_SPECTRAL_ALPHA_H

#include "spectral.h"

/* Collective. The default alpha. */
BARGE_INTERNAL barge_status barge_safe_alpha(barge_graph *graph, double *alpha);

/* Collective. If the report's alpha diverges, enters the eigenvalue there, and fails with NOT_CONVERGED. */
BARGE_INTERNAL barge_status barge_check_alpha(barge_graph *graph, barge_centrality_report *report);

#endif
