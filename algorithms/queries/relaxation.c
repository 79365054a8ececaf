#include "relaxation.h"

#include <math.h>

/* A rate is measured once a weight has been in use for so many steps. In a directed graph it says little while the
 * scores are still spreading, which takes the second number of steps. */
enum { STEPS_BEFORE_MEASURING = 2, STEPS_TO_SPREAD = 6 };

/* The weight of shared steps is raised if the rate is worse than this power of the one that it should give. */
#define EXPECTED_PACE 0.75

/* A directed graph that converges faster than this is like a random one, in which weights gain nothing. */
#define LEAST_DIRECTED_RATE 0.5

/* In a directed graph, steps in place are best over-relaxed by about this part of what suits an undirected one. */
#define DIRECTED_PART 0.6

/* Young's formula, for plain synchronous steps of this rate. */
static double best_weight(double plain_rate) { return 2 / (1 + sqrt(1 - plain_rate * plain_rate)); }

relaxation barge_relaxation_start(double damping) {
    return (relaxation){.weight = 1, .most_weight = best_weight(damping)};
}

/* The best weight follows from the rate that plain steps would have, which is inferred from the rate that is seen. This
 * is the adaptive procedure of Hageman and Young, "Applied Iterative Methods" (1981). */
static double weight_of_shared_steps(double weight, double rate, double damping) {
    if (!(rate > pow(weight - 1, EXPECTED_PACE / 2))) return weight;
    return best_weight(fmin((rate * rate + weight - 1) / (weight * rate), damping));
}

/* With the weight w, the rate is at least w - 1. So steps stay plain while they are faster than that. */
static double weight_of_steps_in_place(double rate, double damping, bool is_undirected) {
    const double excess = best_weight(damping) - 1;
    return rate > excess ? 1 + excess * (is_undirected ? 1 : DIRECTED_PART) : 1;
}

void barge_relaxation_adapt(relaxation *state, const lane_graph *graph, uint64_t steps, double rate) {
    const double damping = graph->batch->options.damping;
    const bool is_undirected = barge_graph_summarize(graph->batch->graph).undirected;
    state->steps_at_weight++;
    if (state->steps_at_weight < STEPS_BEFORE_MEASURING || (!is_undirected && steps < STEPS_TO_SPREAD)) return;
    if (!is_undirected && state->weight == 1 && rate < LEAST_DIRECTED_RATE) return;

    /* Around directed cycles a weight may do harm. A step that is slower than any plain one lowers it, for good. */
    if (!is_undirected && rate > damping && state->weight > 1) state->most_weight = (1 + state->weight) / 2;
    const double wanted = graph->method == LANES_IN_PLACE ? weight_of_steps_in_place(rate, damping, is_undirected)
                                                          : weight_of_shared_steps(state->weight, rate, damping);
    const double weight = fmin(fmax(wanted, state->weight), state->most_weight);
    if (weight != state->weight) state->steps_at_weight = 0;
    state->weight = weight;
}
