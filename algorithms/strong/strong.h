/* Strongly connected components: barge_scc. scc.c describes the method. To tests it offers the same with other limits,
 * so that small graphs take the paths of large ones. */
#ifndef BARGE_ALGORITHMS_STRONG_H
#define BARGE_ALGORITHMS_STRONG_H

#include <barge/algorithms.h>

/* When the edges that are still in doubt may be brought together, with each weak component on one rank. */
typedef struct barge_scc_limits {
    uint64_t few_arcs;  /* so many are gathered at once */
    uint64_t most_arcs; /* so many are gathered if colouring would take many steps */
} barge_scc_limits;

BARGE_INTERNAL barge_status barge_scc_within(barge_graph *graph, barge_scc_limits limits, uint64_t *components);

#endif
