/* The passes over the vertices from which the solver is made. passes.inc gives each processor the same ones. Every
 * pointer in this file is to the memory of the processor at work. */
#ifndef BARGE_PAGERANK_PASSES_H
#define BARGE_PAGERANK_PASSES_H

#include "thresholds.h"

#include <barge/sweep.h>

/* The iterate is kept as shares, which are what an edge of weight 1 carries: a vertex's score over its out-degree or
 * out-weight, or over 1 if it dangles. */
typedef struct pagerank_vectors {
    const uint32_t *degrees;
    const double *out_weights;      /* null if the graph has no weights */
    const double *teleport;         /* sums to 1; null if it is even */
    const double *dangling_targets; /* where dangling scores go; sums to 1; null if the caller gave none */
    bool dangling_uniform;          /* without that, they go everywhere alike rather than where teleports go */
    double *shares, *next_shares;
    double damping, vertices;
    double dangling; /* the sum of the dangling vertices' scores */
} pagerank_vectors;

/* The steps in double precision. Each is slower and surer than the one before. */
typedef enum step_kind {
    PLAIN_STEP,
    EXACT_STEP, /* its sums gather no rounding, at the cost of a second sweep */
    HALVED_STEP /* is exact too, and goes only half way to T(x), which ends any oscillation */
} step_kind;

typedef struct step_work {
    pagerank_vectors of;
    step_kind kind;
    bool coarse;  /* which of an exact step's sweeps this is */
    bool follows; /* on a step whose totals the host has not seen */
    const double *from;
    double each_vertex, each_edge; /* without `from`, what a first score has for its vertex, and for each out-edge */
    double *to;
} step_work;

/* A thread's room for a Gauss-Seidel block's scores and the parts that they pass on, which are too large for its stack.
 * One more cache line keeps the two out of each other's cache sets. */
enum {
    BLOCK_SHARE_FLOATS = BARGE_GAUSS_SEIDEL_SLOTS + 16,
    BLOCK_SCRATCH_FLOATS = BLOCK_SHARE_FLOATS + BARGE_GAUSS_SEIDEL_SLOTS
};

/* correction.h explains r and z. They are held in a `unit` that makes them about 1. */
typedef struct correction_work {
    pagerank_vectors of;
    float *last_change;              /* r; null in the first run, where both it and the iterate so far are 0 */
    float *shares, *next_shares;     /* z, over the out-degrees */
    float *snapshots[MIXED_STRIDES]; /* of the shares, before each stride of this cycle */
    float *snapshot;                 /* the one that this step takes, or null */
    float *backward_inflow;          /* what the backward edges of Gauss-Seidel blocks brought in the last step */
    bool is_stale;                   /* the shares have changed since that was set */
    float *block_scratch;            /* BLOCK_SCRATCH_FLOATS for each thread */
    bool follows;                    /* as in a step_work */
    double *sum;                     /* where the corrected iterate goes */
    float *narrow_sum;               /* if not null, it is rounded to floats, which go here too */
    double unit;
    float momentum;          /* the part of its move over the last two steps that a step adds */
    double total, passed_on; /* the sum of z, and the part of it on vertices with out-edges */
    double surplus;          /* the sum of r, which only rounding makes other than 0 */
    float blend[MIXED_STRIDES];
} correction_work;

/* The sums among the totals. */
enum { RESIDUAL, DANGLING, FINE_DANGLING, PASSED_ON, TOTAL };

typedef struct pagerank_passes {
    /* They add up shares; the coarse or the fine parts of shares; and a run's shares. */
    const barge_combiner *doubles, *parts, *floats;
    /* On a step_work: see step_spans.h. */
    barge_pass begin, update, keep_coarse_sums, unshare;
    /* On a correction_work: see correction_spans.h. */
    barge_pass take_last_change, take_iterate, advance, multiply_changes, mix, add_correction, rescale;
} pagerank_passes;

/* The second is all null in a build without CUDA. */
BARGE_INTERNAL const pagerank_passes barge_pagerank_on_cpu, barge_pagerank_on_gpu;

/* `advance` for a Gauss-Seidel block, on a correction_work. It is for the CPU alone. */
BARGE_INTERNAL void barge_pagerank_advance_block(const barge_patch *block, void *user);

#endif
