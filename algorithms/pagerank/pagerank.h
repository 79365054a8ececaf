/* PageRank (Page, Brin, Motwani and Winograd, "The PageRank Citation Ranking: Bringing Order to the Web", 1999), with a
 * proved bound on its error. Users call <barge/pagerank.h>; this header adds what the commands need to speak of
 * tolerances. The module's other headers are private. In the order in which to read them:
 *
 *   local.h       pushes, which are tried first for a few seeds;
 *   topological.h one pass, which is tried next for an acyclic graph;
 *   problem.h     the checked and scaled input, and the first iterate;
 *   step.h        steps in double precision, and why they give a bound;
 *   correction.h  runs in single precision, which do most of the work;
 *   controller.h  which of the two comes next, by the numbers in thresholds.h;
 *   saving.h      checkpoints;
 *   passes.h      the loops over vertices, from one source for CPU and GPU. */
#ifndef BARGE_PAGERANK_MODULE_H
#define BARGE_PAGERANK_MODULE_H

#include <barge/pagerank.h>

/* The least tolerance that double precision can prove at this damping. Weights, whether of edges, teleports or dangling
 * scores, double it. */
BARGE_INTERNAL double barge_pagerank_least_tolerance(double damping, bool has_weights);

/* Rounds a positive number up to two digits, for printing with %.2g: a bound must not be understated, and a tolerance
 * that a message advises must be accepted. */
BARGE_INTERNAL double barge_round_bound_up(double bound);

/* The rest serves the queries module. The first is local, and `given` may be null. */
barge_pagerank_options barge_pagerank_with_defaults(const barge_pagerank_options *given);

/* Local, for options with their defaults. Records ARGUMENT for a damping or a tolerance that is out of range. */
void barge_pagerank_check_accuracy(barge_context *context, const barge_pagerank_options *options, bool has_weights);

/* Collective. barge_pagerank, for which reaching the limit on iterations is no error. It tries pushes first if
 * `*pushes`, which then says whether they gave the answer. */
barge_status barge_pagerank_approach(barge_graph *graph, const barge_pagerank_options *options, bool *pushes,
                                     double *scores, barge_pagerank_report *report);

/* Collective. Returns NOT_CONVERGED, with its message. */
barge_status barge_pagerank_fail_to_converge(barge_context *context, const barge_pagerank_options *options,
                                             const barge_pagerank_report *report);

#endif
