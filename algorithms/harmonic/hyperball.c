/* Estimates harmonic centrality by HyperBall (Boldi and Vigna, "In-Core Computation of Geometric Centralities with
 * HyperBall", 2013). Each vertex has a HyperLogLog counter of the ball of vertices within t edges of it. The ball for
 * t + 1 is the union of its own and its in-neighbours', and whatever that adds lies at distance t + 1.
 *
 * The registers are not all held at once. Each pass has a small counter with a hash of its own, and the score is the
 * mean over the passes. That is as accurate as one large counter, and the memory does not grow with the accuracy. */
#include "passes.h"
#include "programs.h"

#include <math.h>

static ball_parameters make_parameters(uint32_t registers) {
    const uint32_t width = counter_width(registers);
    ball_parameters made = {.counter = {.passes = registers / width}};
    for (uint32_t empty = 0; empty < width; empty++) {
        /* Ertl's sigma(x) = x + x^2 + 2 x^4 + 4 x^8 + ... */
        double power = (double)empty / width;
        double sigma = power;
        for (uint64_t factor = 1; power > 0; factor *= 2) {
            power *= power;
            sigma += (double)factor * power;
        }
        made.weight_of_empty[empty] = width * sigma;
        /* A small counter guesses too high, by 0.5 / width when nearly empty and 1.1 / width when full, and a mean of
         * passes would keep that bias. The curve between the two is fitted to simulated counters. */
        const double filled = 1 - (double)empty / width;
        const double bias = (0.5 + 0.6 * filled * filled * filled) / width;
        made.scale[empty] = width * width / (2 * M_LN2) / (1 + bias);
    }
    return made;
}

barge_status barge_hyperball(barge_graph *graph, uint32_t registers, barge_checkpoint *checkpoint, double *scores,
                             barge_program_report *report) {
    const ball_parameters parameters = make_parameters(registers);
    barge_program_options options = barge_harmonic_passes(graph, &parameters.counter, checkpoint);
    options.parameter_bytes = sizeof parameters;
    const harmonic_programs *programs = programs_for(barge_graph_context(graph));
    ball_sum_fn *sum = counter_width(registers) == WIDE_COUNTER ? programs->sum_wide_balls : programs->sum_narrow_balls;
    BARGE_TRY(sum(graph, &options, scores, report));
    for (uint32_t slot = 0; slot < barge_graph_slots(graph); slot++) scores[slot] /= (double)parameters.counter.passes;
    return BARGE_OK;
}
