/* PageRank of an acyclic graph, in one pass over its edges. */
#ifndef BARGE_PAGERANK_TOPOLOGICAL_H
#define BARGE_PAGERANK_TOPOLOGICAL_H

#include <barge/pagerank.h>

/* Collective, for checked options with their defaults. If the pass suits the problem and the graph proves acyclic, it
 * fills in the scores, and their error bound. Otherwise the bound is infinite, and the scores may be spoiled. */
barge_status barge_pagerank_topological_pass(barge_graph *graph, const barge_pagerank_options *options, double *scores,
                                             double *error_bound);

#endif
