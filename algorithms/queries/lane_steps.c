/* The steps of a set of lanes: the numbers that each pass needs, and the bounds that follow from its sums.
 *
 * In the engine's sweeps, a lane with the weight w moves from x to w T(x) + (1 - w) x', where x' is the iterate before
 * x. That is the second-order Richardson method, which reaches the rate of Chebyshev iteration. If rounding has moved
 * the sum of x from 1, T would mend that only at the rate of the damping, so a nudge at the seeds takes it off at once.
 *
 * Steps in place are for y = b s + d P y, with the seeds s, a P in which dangling vertices pass nothing on, and a b
 * that tends to keep the sum of y as it is. Its solution is the answer but for a factor. Afterwards a vertex's residual
 * has two parts: what over-relaxation overshot, and what the changes of the vertices after it have brought since. */
#include "lane_set.h"

#include <float.h>
#include <math.h>

static const double double_roundoff = DBL_EPSILON / 2, single_roundoff = FLT_EPSILON / 2;

/* The roundings in an exact step besides those of its long sums, relative to scores that sum to 1: 8 in evaluating T, 1
 * in the change, 1 in the products with the weights, 4 in turning scores into shares and back, 2 in scaling the seeds,
 * and 4 in the factor of the scores. The rest is for what floats lose to underflow. */
enum { EXACT_ROUNDINGS = 28 };

/* It rounds its residual to a float, and makes a correction of that. */
enum { SINGLE_ROUNDINGS_OF_EXACT_STEP = 8 };

/* What a step has shown: the scores times the factor have a residual of at most the factor times `reach` times the
 * changes, but for the rounding and the nudge. */
typedef struct step_outcome {
    double factor, reach;
    double single_rounding; /* in the residual */
    double nudge;
    bool is_before_step;
} step_outcome;

/* No iterate that the step has read or written is further from the answer than this. */
static double most_error(const lane_set *set, const lane *of) {
    return 4 * of->sums.change / (1 - set->work.job.damping);
}

/* The margin covers the rounding of the changes' own sum, which is of floats within a span, of the out-weights in the
 * radii, and of these formulas. */
static lane_result conclude(const lane_set *set, const lane *of, step_outcome step) {
    const query_batch *batch = set->graph->batch;
    const double damping = batch->options.damping;
    const double margin = 1 + 1e-4 + 8 * set->graph->most_terms * double_roundoff / (1 - damping);
    const double error_for_residual = step.factor / (1 - damping) * margin;
    const double nudge = fabs(step.nudge) * margin;
    const double single = error_for_residual * step.single_rounding;
    const double lasting = error_for_residual * of->base_rounding;
    /* The common factor is positive while the dangling scores are too near the truth to cancel the teleports. */
    const bool has_radii = barge_graph_summarize(batch->graph).undirected && !batch->options.dangling_uniform &&
                           step.factor * most_error(set, of) + single < 1 - damping;
    return (lane_result){.error_bound = error_for_residual * step.reach * of->sums.change + nudge + lasting + single,
                         .single_rounding = single,
                         .lasting_rounding = lasting,
                         .factor = step.factor,
                         .radius = has_radii ? lasting + nudge : INFINITY,
                         .radius_rate = error_for_residual * step.reach * of->sums.peak,
                         .is_before_step = step.is_before_step};
}

/* Only a plain step keeps T(x). After any other, the result is x itself. */
static lane_result conclude_plain_sweep(const lane_set *set, const lane *of, double weight, double rounding,
                                        double nudge) {
    const step_outcome of_x = {.factor = 1, .reach = 1, .single_rounding = rounding, .is_before_step = true};
    const step_outcome of_image = {
        .factor = 1, .reach = set->work.job.damping, .single_rounding = rounding, .nudge = nudge};
    return conclude(set, of, weight == 1 ? of_image : of_x);
}

/* A sum of n terms errs by at most n u / (1 - n u) of the sum of their sizes, for the roundoff u. The `load` has that
 * for the corrections, and `added` is the size of what the step adds to them besides the base's residual. */
static double rounding_of_single_step(const lane_set *set, const lane *of, double load, double added) {
    const double most = (set->graph->most_in + BARGE_SPAN_SLOTS + SINGLE_ROUNDINGS) * single_roundoff;
    /* No bound of any use is larger. */
    if (most > 0.5) return 4;
    const double roundings = load + SINGLE_ROUNDINGS * (of->residual_size + added);
    return (roundings * single_roundoff + of->teleport_roundings * added * double_roundoff) / (1 - most);
}

/* Its load is of the sums at the vertices, but for the error in the scores. */
static double rounding_of_exact_step(const lane_set *set, const lane *of) {
    const query_batch *batch = set->graph->batch;
    const double vertices = (double)barge_graph_summarize(batch->graph).vertices;
    const double dangling_terms = BARGE_SPAN_SLOTS + vertices / BARGE_SPAN_SLOTS + 3.0 * barge_ranks(batch->context);
    const double error = most_error(set, of);
    const double roundings = (EXACT_ROUNDINGS + dangling_terms + of->teleport_roundings) * (1 + error) + of->sums.load +
                             set->graph->most_terms * error;
    return 1.01 * roundings * double_roundoff;
}

typedef struct teleported {
    double to_seeds, to_each;
} teleported;

/* Where T sends this much dangling score, and with `has_teleports` also the teleports. */
static teleported teleport(const lane_set *set, double dangling, bool has_teleports) {
    const query_batch *batch = set->graph->batch;
    const double damping = batch->options.damping;
    const double own = has_teleports ? 1 - damping : 0;
    if (!batch->options.dangling_uniform) return (teleported){.to_seeds = own + damping * dangling};
    return (teleported){.to_seeds = own,
                        .to_each = damping * dangling / (double)barge_graph_summarize(batch->graph).vertices};
}

/* Of the sum of the scores over 1. */
static double excess_of(const lane *of) { return of->base.total - 1 + of->sums.total; }

static barge_status step_in_place(lane_set *set, lane_mask lanes) {
    const lane_job *job = &set->work.job;
    const double damping = job->damping;
    lane_factors *factors = &set->work.factors;
    FOR_LANES (index, lanes) {
        lane *own = &set->lanes[index];
        const double balanced = teleport(set, own->sums.dangling, !has_lane(job->has_base, index)).to_seeds +
                                (1 - damping) * excess_of(own);
        /* Going all the way would overshoot, together with over-relaxation. */
        factors->step.to_seeds[index] = (float)((own->to_seeds + balanced) / 2);
        factors->step.weights[index] = (float)own->weight;
        own->to_seeds = factors->step.to_seeds[index];
    }
    BARGE_TRY(barge_lanes_sweep(set, false));
    BARGE_TRY(barge_lanes_add_up(set));
    FOR_LANES (index, lanes) {
        lane *own = &set->lanes[index];
        const double weight = factors->step.weights[index];
        /* With this factor, what T teleports from the scaled y is just the scaled b, so the residual is the scaled one
         * of y. A base has the b that T gives it. */
        const double divisor =
            (has_lane(job->has_base, index) ? 1 - damping : 0) + own->to_seeds - damping * own->sums.dangling;
        const step_outcome step = {.factor = (1 - damping) / divisor,
                                   .reach = (weight - 1) + damping * weight,
                                   .single_rounding =
                                       rounding_of_single_step(set, own, own->sums.load, fabs(own->to_seeds))};
        const lane_result unknown = {.error_bound = INFINITY, .factor = 1};
        own->result = divisor > 0 ? conclude(set, own, step) : unknown;
    }
    return BARGE_OK;
}

barge_status barge_lanes_step(lane_set *set, lane_mask lanes) {
    lane_job *job = &set->work.job;
    lane_factors *factors = &set->work.factors;
    job->chosen = lanes;
    *factors = (lane_factors){0};
    if (set->graph->method == LANES_IN_PLACE) return step_in_place(set, lanes);
    FOR_LANES (index, lanes) {
        const lane *own = &set->lanes[index];
        const teleported sent = teleport(set, own->sums.dangling, !has_lane(job->has_base, index));
        factors->step.weights[index] = (float)own->weight;
        factors->step.to_seeds[index] = (float)sent.to_seeds;
        factors->step.to_each[index] = (float)sent.to_each;
        factors->step.nudges[index] = (float)(job->damping * excess_of(own));
    }
    BARGE_TRY(barge_lanes_sweep(set, false));
    BARGE_TRY(barge_lanes_add_up(set));
    job->current = 1 - job->current;
    FOR_LANES (index, lanes) {
        lane *own = &set->lanes[index];
        const double nudge = factors->step.nudges[index];
        const double load = (set->graph->most_in + SINGLE_ROUNDINGS) * own->sums.size;
        const double rounding =
            rounding_of_single_step(set, own, load, fabsf(factors->step.to_seeds[index]) + fabs(nudge));
        own->newest = job->current;
        own->result = conclude_plain_sweep(set, own, factors->step.weights[index], rounding, nudge);
    }
    return BARGE_OK;
}

static barge_status fold_corrections(lane_set *set) {
    lane_job *job = &set->work.job;
    job->in_second = 0;
    FOR_LANES (index, job->chosen) {
        job->in_second |= set->lanes[index].newest << index;
        set->work.factors.scores.factors[index] = set->lanes[index].result.factor;
    }
    BARGE_TRY(barge_lanes_visit(set, &set->passes->fold));
    BARGE_TRY(barge_lanes_add_up(set));
    job->has_base |= job->chosen;
    FOR_LANES (index, job->chosen) set->lanes[index].base = set->lanes[index].sums;
    return BARGE_OK;
}

barge_status barge_lanes_step_exactly(lane_set *set, lane_mask lanes) {
    lane_job *job = &set->work.job;
    lane_factors *factors = &set->work.factors;
    const uint32_t half = job->lanes / 2;
    job->chosen = lanes;
    job->half = (uint32_t)__builtin_ctz(lanes) / half;
    *factors = (lane_factors){0};
    BARGE_TRY(fold_corrections(set));
    *factors = (lane_factors){0};
    FOR_LANES (index, lanes) {
        const lane *own = &set->lanes[index];
        const teleported sent = teleport(set, own->base.dangling, true);
        /* Among steps in place, another kind of step would cost more than it gains, so this one only measures. */
        factors->exact_step.weights[index % half] = set->graph->method == LANES_IN_PLACE ? 0 : (float)own->weight;
        factors->exact_step.to_seeds[index % half] = sent.to_seeds;
        factors->exact_step.to_each[index % half] = sent.to_each;
        factors->exact_step.nudges[index % half] = job->damping * (own->base.total - 1);
    }
    BARGE_TRY(barge_lanes_sweep(set, true));
    BARGE_TRY(barge_lanes_add_up(set));
    FOR_LANES (index, lanes) {
        lane *own = &set->lanes[index];
        const double nudge = factors->exact_step.nudges[index % half];
        const double rounding = SINGLE_ROUNDINGS_OF_EXACT_STEP * single_roundoff * (own->sums.change + fabs(nudge));
        own->newest = job->current;
        own->to_seeds = 0;
        own->residual_size = own->sums.change;
        own->base_rounding = rounding_of_exact_step(set, own);
        own->result = conclude_plain_sweep(set, own, factors->exact_step.weights[index % half], rounding, nudge);
    }
    return BARGE_OK;
}
