/* The passes over the vertices of a set of lanes, and what they work on. lane_spans.h has their one source, which
 * lane_passes_cpu.c and lane_passes_gpu.cu compile. */
#ifndef BARGE_QUERIES_LANE_PASSES_H
#define BARGE_QUERIES_LANE_PASSES_H

#include <barge/sweep.h>

/* A vertex's floats fill a cache line of the processor. So do its doubles for half of the lanes. */
enum { CPU_LANES = 16, GPU_LANES = 32, MOST_LANES = GPU_LANES };

/* A bit for each lane. */
typedef uint32_t lane_mask;

BARGE_FN bool has_lane(lane_mask lanes, uint32_t lane) { return lanes >> lane & 1; }

BARGE_FN double larger_of(double a, double b) { return a > b ? a : b; }

/* What a pass adds up for a lane, over a span or over all ranks. A change is what a plain step would add to a score,
 * and g is the vertex's out-weight. */
typedef struct lane_sums {
    double total;    /* of the scores that the pass wrote */
    double dangling; /* their part at dangling vertices */
    double size;     /* of the corrections' sizes */
    double change;   /* of the changes' sizes */
    double energy;   /* of change^2 / g: the norm in which an undirected graph's step is symmetric */
    double load;     /* of the scores' sizes times the terms of their sums, which bounds the rounding */
    double peak;     /* the largest |change| / g */
} lane_sums;

BARGE_FN void fold_sums(lane_sums *into, const lane_sums *from) {
    into->total += from->total;
    into->dangling += from->dangling;
    into->size += from->size;
    into->change += from->change;
    into->energy += from->energy;
    into->load += from->load;
    into->peak = larger_of(from->peak, into->peak);
}

/* The highest of some vertices, and among equals the one with the lowest id. */
typedef struct lane_best {
    double score; /* minus infinity if there is none */
    uint64_t id;
    double limit; /* the highest of all their scores with the radius added */
} lane_best;

BARGE_FN lane_best no_best(void) {
    const lane_best none = {-HUGE_VAL, 0, -HUGE_VAL};
    return none;
}

BARGE_FN bool is_better(const lane_best *a, const lane_best *b) {
    return a->score > b->score || (a->score == b->score && a->id < b->id);
}

BARGE_FN void fold_bests(lane_best *into, const lane_best *from) {
    if (is_better(from, into)) into->id = from->id;
    into->score = larger_of(from->score, into->score);
    into->limit = larger_of(from->limit, into->limit);
}

/* A row that a GPU has chosen. A lane's rows end with one for all the other vertices, which has no slot. */
typedef struct lane_row {
    lane_best best;
    uint32_t slot;
    bool is_last;
} lane_row;

/* A seed on its way to a GPU, or with a teleport of 0 an excluded vertex. */
typedef struct lane_seed {
    double teleport;
    uint32_t slot, lane;
} lane_seed;

/* The arrays are in the memory of the processor. Bases and corrections are shares: scores over the out-weight. */
typedef struct lane_job {
    uint32_t slots, spans, lanes;
    lane_mask chosen;    /* the lanes that the pass is for; it leaves the others as they are */
    lane_mask has_base;  /* the bases and residuals of the others count as 0 */
    lane_mask in_second; /* those whose corrections are to be read from the second array */
    uint32_t current;    /* the array of corrections that is swept next */
    uint32_t half;       /* of the lanes, for a pass that takes only one */
    double damping;

    /* For each slot. */
    const double *out_weights;
    const float *terms; /* in its sums: one for each in-edge, and with weights one for each out-edge too */
    const uint64_t *ids;
    const bool *only; /* may be null */
    lane_mask *seeded, *excluded;

    /* For each slot, for each lane. */
    float *corrections[2]; /* the newest and those before them, in either order */
    float *residuals;      /* of the bases */
    double *bases[2];      /* for each half of the lanes */
    double *teleports;

    /* For each lane, for each span. */
    lane_sums *span_sums;
    lane_best *span_bests;

    /* Only on a GPU. */
    const void *combined; /* by the last sweep */
    lane_sums *sums;      /* for each lane */
    lane_row *rows;       /* `top` and one more for each chosen lane */
    lane_seed *seeds;
    uint32_t top, seed_count;
} lane_job;

/* A pass's numbers for each lane. A step goes to T(x) less the nudge times the teleports, and is over-relaxed by the
 * weight. T sends `to_seeds` where teleports go, and `to_each` to every vertex. */
typedef union lane_factors {
    struct {
        float weights[MOST_LANES], to_seeds[MOST_LANES], to_each[MOST_LANES], nudges[MOST_LANES];
    } step;
    struct {
        double weights[MOST_LANES / 2], to_seeds[MOST_LANES / 2], to_each[MOST_LANES / 2], nudges[MOST_LANES / 2];
    } exact_step;
    struct {
        double factors[MOST_LANES], radius_rates[MOST_LANES]; /* a score's radius is its rate times the out-weight */
    } scores;
} lane_factors;

/* What a pass on the CPU gets as the user's data. */
typedef struct lane_work {
    lane_job job;
    lane_factors factors;
} lane_work;

/* A dangling vertex's share is its score. */
BARGE_FN double divisor_of(double out_weight) { return out_weight + (out_weight == 0); }

/* The lanes in which a vertex may have a row. */
BARGE_FN lane_mask allowed_at(const lane_job *job, size_t slot) {
    return !job->only || job->only[slot] ? ~job->excluded[slot] : 0;
}

/* No exact score is negative, so raising one to 0 only lowers the error. */
BARGE_FN double score_of(double share, double divisor, double factor, bool is_allowed) {
    const double score = larger_of(share * divisor * factor, 0);
    return is_allowed ? score : -HUGE_VAL;
}

/* One vertex as a candidate for a lane's rows. */
BARGE_FN lane_best candidate_at(const lane_job *job, const lane_factors *factors, uint32_t lane, size_t slot) {
    const uint32_t half = job->lanes / 2;
    const double base = has_lane(job->has_base, lane) ? job->bases[lane / half][slot * half + lane % half] : 0;
    const float correction = job->corrections[has_lane(job->in_second, lane)][slot * job->lanes + lane];
    const double divisor = divisor_of(job->out_weights[slot]);
    const double score =
        score_of(base + correction, divisor, factors->scores.factors[lane], has_lane(allowed_at(job, slot), lane));
    const lane_best best = {score, job->ids[slot], score + factors->scores.radius_rates[lane] * divisor};
    return best;
}

/* A block of this many threads takes a span, or a lane. Each has so many lanes of a vertex, and their sums. */
enum { LANE_THREADS = 128, THREAD_LANES = 4, LANE_SHARED_BYTES = sizeof(lane_sums) * LANE_THREADS * THREAD_LANES };

typedef struct lane_passes {
    const barge_combiner *floats, *doubles;
    barge_pass forget;     /* clears the seeds and exclusions */
    barge_pass start;      /* sets the scores to the teleports */
    barge_pass step;       /* after a sweep of the corrections */
    barge_pass fold;       /* adds the corrections to the bases of one half */
    barge_pass exact_step; /* after a sweep of those bases */
    barge_pass find_bests; /* of each span */

    /* Only on a GPU. */
    barge_kernel_fn *plant;       /* a thread for each of the job's seeds */
    barge_kernel_fn *add_spans;   /* a block for each lane */
    barge_kernel_fn *choose_rows; /* likewise */
} lane_passes;

#ifdef __cplusplus
extern "C" {
#endif
extern const lane_passes barge_lanes_on_cpu, barge_lanes_on_gpu;
#ifdef __cplusplus
}
#endif

#endif
