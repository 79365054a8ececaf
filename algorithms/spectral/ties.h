/* Whether a graph has more than one eigenvector centrality. */
#ifndef BARGE_SPECTRAL_TIES_H
#define BARGE_SPECTRAL_TIES_H

#include "spectral.h"

/* Collective. Sets the report's `may_be_ambiguous`, from its eigenvalue and error and from the `scores`. */
BARGE_INTERNAL barge_status barge_look_for_tie(barge_graph *graph, const double *scores,
                                               barge_centrality_report *report);

#endif
