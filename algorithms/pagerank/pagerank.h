/* PageRank (Page, Brin, Motwani and Winograd, "The PageRank Citation Ranking: Bringing Order to the Web", 1999), with a
 * proved bound on its error. Users call <barge/pagerank.h>; this header adds what the commands need to speak of
 * tolerances. The module's other headers are private. In the order in which to read them:
 *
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

#endif
