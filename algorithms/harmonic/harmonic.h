/* Harmonic centrality: barge_harmonic. To the commands it offers the plan of a run, which they print before it starts.
 */
#ifndef BARGE_ALGORITHMS_HARMONIC_H
#define BARGE_ALGORITHMS_HARMONIC_H

#include <barge/algorithms.h>

/* Collective. Fills the report but for its steps, or returns the error with which barge_harmonic would refuse. */
BARGE_INTERNAL barge_status barge_harmonic_plan(barge_graph *graph, const barge_harmonic_options *options,
                                                barge_harmonic_report *plan);

#endif
