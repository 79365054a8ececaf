/* A direct method for the leading eigenvector of a long, thin graph, on which every iteration is slow. */
#ifndef BARGE_FIXED_POINT_ELIMINATION_H
#define BARGE_FIXED_POINT_ELIMINATION_H

#include <barge/graph.h>

/* Collective. Sets `values` to a leading eigenvector, and `error` to an estimate of its relative error. If the graph is
 * too large, or so tangled that this would take longer than so many `iterations`, `error` is infinite and `values` are
 * undefined. No eigenvalue may be above `bound`. Errors: MEMORY. */
barge_status barge_leading_vector_by_elimination(barge_graph *graph, double bound, uint64_t iterations, double *values,
                                                 double *error);

#endif
