/* Every number by which the solver decides what to do next, with its reason. They affect only speed: the error bound
 * comes from step.c, and uses none of them.
 *
 * A residual is the L1 size of a step's change. A rate is the ratio of a residual to the one before. A run is a stretch
 * of steps in single precision (correction.h). */
#ifndef BARGE_PAGERANK_THRESHOLDS_H
#define BARGE_PAGERANK_THRESHOLDS_H

/* ---- Whether to start a run (controller.c) ---- */

/* A prediction that the tolerance will be met must hold with this much of it, since rates vary from step to step. */
#define PREDICTION_MARGIN 0.95

/* A run must leave less than this part of the residual, or it was futile. After so many futile runs there are no more:
 * the residual is then at a level that single precision cannot lower. */
#define FUTILE_RUN_LEAVES 0.5
enum { MOST_FUTILE_RUNS = 3 };

/* Acceleration may do anything for a while, but the residual must stay within this factor of what halved steps, the
 * slowest kind, are sure to reach. That is twice the largest residual that there can be at the start. */
#define PACE_SLACK 4

/* ---- When to end a run (controller.c) ---- */

/* Single precision is good for about four digits a run. A run that has gained them ends, unless it could meet the
 * tolerance within a few more steps, and within six digits: that saves starting another. */
#define USUAL_RUN_GAIN 1e-4
#define FINISHING_RUN_GAIN 5e-7
enum { FINISHING_STEPS = 4 };

/* If no span's vertices have more in-edges than this on average, sums are short, and lose so little that the first run
 * can reach this residual. */
enum { SHORT_SUM = 32 };
#define SHORT_SUMS_RESIDUAL 1.2e-7

/* No other run goes beyond this gain over 1 - damping, which is about what a float's rounding lets it resolve. */
#define UTMOST_RUN_GAIN 3e-8

/* Blends make the residual rise and fall, so a run is given up only after so many steps without a new low. */
enum { RUN_PATIENCE = 20 };

/* Without rounding, no step has a rate above the damping. If so many in a row do, once the run has made this gain, what
 * is left is the rounding of long sums. */
enum { MOST_SLOW_STEPS = 2 };
#define GAIN_BEFORE_SLOW_STEPS_COUNT 0.01

/* A GPU is given several steps at once: this part of those that it would take to reach this gain at the present rate.
 * More might overshoot the end of the run. */
#define UNWATCHED_PART 0.5
#define UNWATCHED_GAIN 1e-5

/* ---- The steps in double precision (controller.c) ---- */

/* If what long sums may lose is more than this part of the tolerance, the last step is an exact one. */
#define MOST_ROUNDING_IN_TOLERANCE 0.25

/* The default limit on iterations is what halved steps need, and so many more for the runs that are given up. */
enum { SPARE_ITERATIONS = 100 };

/* ---- Acceleration, within a run (balance.c, correction.c) ---- */

/* A graph is balanced if its out-degrees leave no more than this part of the spread of its in-degrees unexplained. */
#define MOST_IMBALANCE 0.1

/* From this part of the vertices on, those that dangle move scores between the graph's components. */
#define LEAST_DEAD_ENDS 0.01

/* Chebyshev's polynomials promise twice the power of their rate, in a norm that is not quite the residual's. */
#define CHEBYSHEV_SLACK 5

/* Anderson mixing gives way to them if it has been slower over a whole run of at least so many steps. */
enum { ANDERSON_TRIAL_STEPS = 16 };

/* A cycle is so many strides of one or more steps, and then a blend of their results. Blending after every step would
 * triple the memory traffic of each. */
enum { MIXED_STRIDES = 4 };

/* Below this rate, a blend saves less than its snapshots and its two passes cost. */
#define LEAST_RATE_TO_ACCELERATE 0.3

/* A run crawls if a cycle has a mean rate above this after so many blends. Strides then take 1, 2 and 4 steps in turn,
 * since cycles of one length tend to stall. */
#define CRAWLING_RATE 0.85
enum { BLENDS_BEFORE_CRAWLING = 2, STRIDE_LENGTHS = 3 };

/* The limits of barge_anderson_weights for floats: their rounding, and weights that leave three of their digits. */
#define BLEND_RIDGE 1e-7
#define LARGEST_BLEND_WEIGHT 1e4

/* ---- Gauss-Seidel blocks, within a run (correction.c, gauss_seidel.c) ---- */

/* With fewer edges to a vertex than this, a Gauss-Seidel step takes half as long again as a plain one, so it is used
 * only once a cycle has a mean rate above this. */
enum { GAUSS_SEIDEL_DEGREE = 4 };
#define GAUSS_SEIDEL_RATE 0.8

/* Its steps change the iterate by about so many times the residual, as measured on web and road graphs. */
#define GAUSS_SEIDEL_REACH 2.1

/* It divides by the damping, and at so low a one a few plain steps do anyway. */
#define GAUSS_SEIDEL_LEAST_DAMPING 0.01

/* It converges fast enough that a stride can be this long, which halves the blends. */
enum { GAUSS_SEIDEL_STRIDE = 2 };

/* The least part of a vertex's out-weight that is taken to leave it. The rest is loops, and rounding must not make
 * that all of it. */
#define LEAST_PART_WITHOUT_LOOPS 1e-6F

/* A run's values start at about 1. Smaller ones than this become 0, before they fade into slow subnormal numbers. */
#define NEGLIGIBLE_VALUE 1e-15F

/* ---- The topological pass (topological.c, topological_order.c) ---- */

/* It keeps two threads busy, and more threads than this are faster at sweeping. */
enum { TOPOLOGICAL_MOST_THREADS = 10 };

/* Each batch of edges is a wait for memory. After a trial of so many batches, the pass is given up if they hold fewer
 * edges than the first figure on average, or once there is more than one for every so many edges of the graph. */
enum { TOPOLOGICAL_TRIAL_BATCHES = 4096, LEAST_EDGES_IN_BATCH = 4, GRAPH_EDGES_FOR_BATCH = 64 };

/* ---- Weights (edge_weights.c) ---- */

/* Out-weights within these limits keep every share well within the range of a float. Otherwise weights are scaled. */
#define LEAST_MODERATE_WEIGHT 1e-12
#define MOST_MODERATE_WEIGHT 1e12

#endif
