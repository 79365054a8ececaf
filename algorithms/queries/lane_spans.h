/* The combiners and passes of a set of lanes, for either processor. A pass takes a group of WIDTH lanes along some
 * slots: on the CPU a vector register's lanes along a span, and on a GPU 16 bytes' worth along every few slots, so that
 * neighbouring threads read neighbouring bytes. The file that includes this defines WIDTH and EACH_LANE. */
#ifndef BARGE_QUERIES_LANE_SPANS_H
#define BARGE_QUERIES_LANE_SPANS_H

#include "lane_values.h"

#define BARGE_COMBINER floats
#define BARGE_WIDE
#define BARGE_ELEMENTWISE
#define BARGE_ALONG(shares, weight, user) ((void)(user), floats_along(shares, (float)(weight)))
#define BARGE_WITH_KERNELS
#include <barge/combiner.inc>

#define BARGE_COMBINER doubles
#define BARGE_WIDE
#define BARGE_ELEMENTWISE
#define BARGE_ALONG(shares, weight, user) ((void)(user), doubles_along(shares, weight))
#define BARGE_WITH_KERNELS
#include <barge/combiner.inc>

enum { HALF = LANES / 2 };

typedef struct lane_group {
    uint32_t lane;             /* the first */
    size_t first, end, stride; /* of the slots */
    const void *combined;      /* after a sweep, what reached the slots of their span */
} lane_group;

/* Masks spread out, since a vector instruction cannot test bits. */
BARGE_FN void spread_mask(int32_t *flags, lane_mask lanes, lane_group group) {
    EACH_LANE (i) flags[i] = (int32_t)(lanes >> (group.lane + i) & 1);
}

/* Unlike ?:, these read both values, so that a loop has no branch. */
BARGE_FN float pick_float(bool condition, float a, float b) { return condition ? a : b; }
BARGE_FN double pick_double(bool condition, double a, double b) { return condition ? a : b; }

BARGE_FN bool in_group(lane_mask lanes, lane_group group) { return (lanes >> group.lane & ((1U << WIDTH) - 1)) != 0; }

/* Where the group's values for a slot are, in an array for all lanes and in one for half of them. */
BARGE_FN size_t place_of(lane_group group, size_t slot) { return slot * LANES + group.lane; }
BARGE_FN size_t place_in_half(lane_group group, size_t slot) { return slot * HALF + group.lane % HALF; }

/* Defines load_NUMBERs and store_NUMBERs, which move a group's values in whole vectors. Memory is what a pass costs, so
 * a load that no lane needs gives zeros. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a type
#define DEFINE_MOVES(number)                                                                                           \
    enum { number##_moves = WIDTH * sizeof(number) / sizeof(moved_##number##s) };                                      \
    BARGE_FN void load_##number##s(number *values, const number *from, bool is_needed) {                               \
        const moved_##number##s zeros = {0};                                                                           \
        moved_##number##s *to = (moved_##number##s *)values;                                                           \
        for (int i = 0; i < number##_moves; i++) to[i] = zeros;                                                        \
        if (!is_needed) return;                                                                                        \
        for (int i = 0; i < number##_moves; i++) to[i] = ((const moved_##number##s *)from)[i];                         \
    }                                                                                                                  \
    BARGE_FN void store_##number##s(number *to, const number *values) {                                                \
        for (int i = 0; i < number##_moves; i++)                                                                       \
            ((moved_##number##s *)to)[i] = ((const moved_##number##s *)values)[i];                                     \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_MOVES(float)
DEFINE_MOVES(double)

BARGE_FN void load_teleports(double *teleports, const lane_job *job, lane_group group, size_t slot) {
    load_doubles(teleports, job->teleports + place_of(group, slot), in_group(job->seeded[slot], group));
}

/* The chosen lanes' bases plus their corrections. The flags are the job's masks of those names. */
BARGE_FN void load_shares(double *shares, const lane_job *job, const int32_t *has_base, const int32_t *in_second,
                          lane_group group, size_t slot) {
    float first[WIDTH], second[WIDTH];
    load_floats(first, job->corrections[0] + place_of(group, slot), in_group(job->chosen & ~job->in_second, group));
    load_floats(second, job->corrections[1] + place_of(group, slot), in_group(job->chosen & job->in_second, group));
    load_doubles(shares, job->bases[group.lane / HALF] + place_in_half(group, slot),
                 in_group(job->chosen & job->has_base, group));
    EACH_LANE (i) shares[i] = pick_double(has_base[i], shares[i], 0) + pick_float(in_second[i], second[i], first[i]);
}

/* lane_sums for a group. A span is short enough for floats, where they only have to bound something. */
typedef struct group_sums {
    double total[WIDTH], dangling[WIDTH], energy[WIDTH];
    float size[WIDTH], change[WIDTH], load[WIDTH], peak[WIDTH];
} group_sums;

BARGE_FN group_sums no_sums(void) {
    const group_sums none = {{0}, {0}, {0}, {0}, {0}, {0}, {0}};
    return none;
}

BARGE_FN void add_share(group_sums *sums, uint32_t i, double share, double out_weight) {
    const double dangling = (out_weight == 0) * share;
    sums->total[i] += share * out_weight + dangling;
    sums->dangling[i] += dangling;
}

BARGE_FN void add_change(group_sums *sums, uint32_t i, float change, float inverse) {
    const float density = fabsf(change) * inverse;
    sums->change[i] += fabsf(change);
    sums->energy[i] += (double)fabsf(change) * density;
    sums->peak[i] = pick_float(density > sums->peak[i], density, sums->peak[i]);
}

BARGE_FN void hand_over(const group_sums *sums, lane_sums *results) {
    for (uint32_t i = 0; i < WIDTH; i++) {
        results[i].total = sums->total[i];
        results[i].dangling = sums->dangling[i];
        results[i].size = sums->size[i];
        results[i].change = sums->change[i];
        results[i].energy = sums->energy[i];
        results[i].load = sums->load[i];
        results[i].peak = sums->peak[i];
    }
}

/* A plain step must not depend on the older share, which may be left from another query. */
BARGE_FN float relaxed(float older, float plain, float weight) {
    return pick_float(weight == 1, plain, older + weight * (plain - older));
}

BARGE_FN void forget_slot(const lane_job *job, size_t slot) {
    if (job->excluded[slot] & job->chosen) job->excluded[slot] &= ~job->chosen;
    const lane_mask seeded = job->seeded[slot] & job->chosen;
    if (!seeded) return;
    job->seeded[slot] ^= seeded;
    for (uint32_t lane = 0; lane < LANES; lane++)
        if (has_lane(seeded, lane)) job->teleports[slot * LANES + lane] = 0;
}

BARGE_FN void start_group(const lane_job *job, const lane_factors *factors BARGE_UNUSED, lane_group group,
                          lane_sums *results) {
    int32_t is_chosen[WIDTH];
    spread_mask(is_chosen, job->chosen, group);
    group_sums sums = no_sums();
    for (size_t slot = group.first; slot < group.end; slot += group.stride) {
        float *corrections = job->corrections[job->current] + place_of(group, slot);
        float shares[WIDTH];
        double teleports[WIDTH];
        load_floats(shares, corrections, in_group(~job->chosen, group));
        const double out_weight = job->out_weights[slot];
        load_teleports(teleports, job, group, slot);
        const float inverse = 1 / (float)divisor_of(out_weight);
        EACH_LANE (i) {
            const float share = (float)teleports[i] * inverse;
            shares[i] = pick_float(is_chosen[i], share, shares[i]);
            add_share(&sums, i, share, out_weight);
        }
        store_floats(corrections, shares);
    }
    hand_over(&sums, results);
}

/* Writes the new corrections over the older ones. */
BARGE_FN void step_group(const lane_job *job, const lane_factors *factors, lane_group group, lane_sums *results) {
    int32_t is_chosen[WIDTH], has_base[WIDTH];
    spread_mask(is_chosen, job->chosen, group);
    spread_mask(has_base, job->has_base, group);
    float weights[WIDTH], to_seeds[WIDTH], to_each[WIDTH], nudges[WIDTH];
    bool needs_older = in_group(~job->chosen, group);
    for (uint32_t i = 0; i < WIDTH; i++) {
        weights[i] = factors->step.weights[group.lane + i];
        to_seeds[i] = factors->step.to_seeds[group.lane + i];
        to_each[i] = factors->step.to_each[group.lane + i];
        nudges[i] = factors->step.nudges[group.lane + i];
        needs_older |= weights[i] != 1;
    }
    const float damping = (float)job->damping;
    float total[WIDTH] = {0}; /* it only steers the nudge */
    group_sums sums = no_sums();
    for (size_t slot = group.first; slot < group.end; slot += group.stride) {
        float *older = job->corrections[1 - job->current] + place_of(group, slot);
        float arrived[WIDTH], shares[WIDTH], residuals[WIDTH], next[WIDTH];
        double teleports[WIDTH];
        load_floats(arrived, (const float *)group.combined + place_of(group, slot % BARGE_SPAN_SLOTS), true);
        load_floats(shares, job->corrections[job->current] + place_of(group, slot), true);
        load_floats(residuals, job->residuals + place_of(group, slot), in_group(job->chosen & job->has_base, group));
        load_floats(next, older, needs_older);
        const double out_weight = job->out_weights[slot];
        load_teleports(teleports, job, group, slot);
        const float divisor = (float)divisor_of(out_weight);
        const float inverse = 1 / divisor;
        EACH_LANE (i) {
            const float teleport = (float)teleports[i];
            const float constant = pick_float(has_base[i], residuals[i], 0) + to_each[i];
            const float image = damping * arrived[i] + (constant + to_seeds[i] * teleport);
            const float score = shares[i] * divisor;
            const float share = relaxed(next[i], (image - nudges[i] * teleport) * inverse, weights[i]);
            next[i] = pick_float(is_chosen[i], share, next[i]);
            total[i] += share * divisor;
            sums.size[i] += fabsf(score);
            add_change(&sums, i, image - score, inverse);
        }
        store_floats(older, next);
        if (out_weight > 0) continue;
        EACH_LANE (i) sums.dangling[i] += next[i];
    }
    EACH_LANE (i) sums.total[i] = total[i];
    hand_over(&sums, results);
}

BARGE_FN void fold_group(const lane_job *job, const lane_factors *factors, lane_group group, lane_sums *results) {
    int32_t is_chosen[WIDTH], has_base[WIDTH], in_second[WIDTH];
    spread_mask(is_chosen, job->chosen, group);
    spread_mask(has_base, job->has_base, group);
    spread_mask(in_second, job->in_second, group);
    double scales[WIDTH];
    for (uint32_t i = 0; i < WIDTH; i++) scales[i] = factors->scores.factors[group.lane + i];
    group_sums sums = no_sums();
    for (size_t slot = group.first; slot < group.end; slot += group.stride) {
        double *bases = job->bases[job->half] + place_in_half(group, slot);
        double shares[WIDTH], folded[WIDTH];
        load_shares(shares, job, has_base, in_second, group, slot);
        load_doubles(folded, bases, in_group(~job->chosen, group));
        const double out_weight = job->out_weights[slot];
        EACH_LANE (i) {
            const double share = shares[i] * scales[i];
            folded[i] = pick_double(is_chosen[i], share, folded[i]);
            add_share(&sums, i, share, out_weight);
        }
        store_doubles(bases, folded);
    }
    hand_over(&sums, results);
}

/* The corrections that have just been folded in become 0 and the older ones, and the step gives the newest. The two
 * arrays may be the same one. */
BARGE_FN void exact_step_group(const lane_job *job, const lane_factors *factors, lane_group group, lane_sums *results) {
    int32_t is_chosen[WIDTH], is_swapped[WIDTH];
    spread_mask(is_chosen, job->chosen, group);
    spread_mask(is_swapped, job->current ? ~job->in_second : job->in_second, group);
    double to_seeds[WIDTH], to_each[WIDTH];
    float weights[WIDTH], nudges[WIDTH];
    const bool has_others = in_group(~job->chosen, group);
    bool needs_corrections = has_others;
    for (uint32_t i = 0, place = group.lane % HALF; i < WIDTH; i++, place++) {
        weights[i] = (float)factors->exact_step.weights[place];
        to_seeds[i] = factors->exact_step.to_seeds[place];
        to_each[i] = factors->exact_step.to_each[place];
        nudges[i] = (float)factors->exact_step.nudges[place];
        needs_corrections |= weights[i] != 1;
    }
    float *corrections = job->corrections[job->current], *older = job->corrections[1 - job->current];
    group_sums sums = no_sums();
    for (size_t slot = group.first; slot < group.end; slot += group.stride) {
        const size_t place = place_of(group, slot);
        double arrived[WIDTH], bases[WIDTH], teleports[WIDTH];
        float newest[WIDTH], before[WIDTH], residuals[WIDTH];
        load_doubles(arrived, (const double *)group.combined + place_in_half(group, slot % BARGE_SPAN_SLOTS), true);
        load_doubles(bases, job->bases[job->half] + place_in_half(group, slot), true);
        load_floats(newest, corrections + place, needs_corrections);
        load_floats(before, older + place, needs_corrections);
        load_floats(residuals, job->residuals + place, has_others);
        const double out_weight = job->out_weights[slot];
        const float terms = job->terms[slot];
        load_teleports(teleports, job, group, slot);
        const double divisor = divisor_of(out_weight);
        const float inverse = 1 / (float)divisor;
        EACH_LANE (i) {
            const double image = job->damping * arrived[i] + (to_seeds[i] * teleports[i] + to_each[i]);
            const float residual = (float)(image - bases[i] * divisor);
            const float step_back = pick_float(is_swapped[i], newest[i] - before[i], before[i] - newest[i]);
            const float share = relaxed(step_back, (residual - nudges[i] * (float)teleports[i]) * inverse, weights[i]);
            residuals[i] = pick_float(is_chosen[i], residual, residuals[i]);
            before[i] = pick_float(is_chosen[i], 0, before[i]);
            newest[i] = pick_float(is_chosen[i], share, newest[i]);
            sums.load[i] += terms * fabsf((float)image);
            add_share(&sums, i, share, out_weight);
            add_change(&sums, i, residual, inverse);
        }
        store_floats(job->residuals + place, residuals);
        store_floats(older + place, before);
        store_floats(corrections + place, newest);
    }
    hand_over(&sums, results);
}

BARGE_FN void find_bests_group(const lane_job *job, const lane_factors *factors, lane_group group, lane_best *results) {
    int32_t has_base[WIDTH], in_second[WIDTH];
    spread_mask(has_base, job->has_base, group);
    spread_mask(in_second, job->in_second, group);
    double scales[WIDTH], rates[WIDTH], scores[WIDTH], limits[WIDTH];
    uint64_t ids[WIDTH], bits[WIDTH];
    for (uint32_t i = 0; i < WIDTH; i++) {
        scales[i] = factors->scores.factors[group.lane + i];
        rates[i] = factors->scores.radius_rates[group.lane + i];
        scores[i] = -HUGE_VAL;
        limits[i] = -HUGE_VAL;
        ids[i] = 0;
        bits[i] = 1U << (group.lane + i);
    }
    for (size_t slot = group.first; slot < group.end; slot += group.stride) {
        double shares[WIDTH];
        load_shares(shares, job, has_base, in_second, group, slot);
        const double divisor = divisor_of(job->out_weights[slot]);
        const uint64_t id = job->ids[slot];
        const uint64_t allowed = allowed_at(job, slot);
        EACH_LANE (i) {
            const double score = score_of(shares[i], divisor, scales[i], (allowed & bits[i]) != 0);
            const double limit = score + rates[i] * divisor;
            const uint64_t old_id = ids[i];
            const uint64_t lower_id = id < old_id ? id : old_id;
            const uint64_t unless_higher = score == scores[i] ? lower_id : old_id;
            ids[i] = score > scores[i] ? id : unless_higher;
            scores[i] = larger_of(score, scores[i]);
            limits[i] = larger_of(limit, limits[i]);
        }
    }
    for (uint32_t i = 0; i < WIDTH; i++) {
        const lane_best best = {scores[i], ids[i], limits[i]};
        results[i] = best;
    }
}

#endif
