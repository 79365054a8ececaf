/* The passes over the vertices from which the solver is made. passes.inc gives each processor the same ones. */
#ifndef BARGE_PAGERANK_PASSES_H
#define BARGE_PAGERANK_PASSES_H

#include "mixing.h"

#include <barge/sweep.h>

/* Every pointer in this file is to the memory of the processor at work.
 *
 * The iterate is kept as shares: a vertex's score over its out-degree or out-weight, or over 1 if it dangles. */
typedef struct pagerank_vectors {
    const uint32_t *degrees;
    const double *out_weights; /* null if the graph has no weights */
    const double *teleport;    /* sums to 1; null if it is even */
    double *shares, *next_shares;
    double damping, vertices, dangling;
    bool dangling_uniform;
} pagerank_vectors;

typedef struct step_kind {
    bool exact;  /* sums without accumulated rounding, in two sweeps */
    bool halved; /* goes only half way to T(x) */
} step_kind;

typedef struct step_work {
    pagerank_vectors of;
    step_kind kind;
    bool coarse;  /* which of an exact step's sweeps this is */
    bool follows; /* on a step whose totals the host has not seen */
    const double *from;
    double *to;
} step_work;

/* A patch's shares, with a cache line to spare, and its out-degrees. They are too large for a thread's stack. */
enum {
    PATCH_SHARE_FLOATS = BARGE_GAUSS_SEIDEL_SLOTS + 16,
    PATCH_SCRATCH_FLOATS = PATCH_SHARE_FLOATS + BARGE_GAUSS_SEIDEL_SLOTS
};

/* See correction.h. The vectors are in a `unit` that makes them about 1. */
typedef struct correction_work {
    pagerank_vectors of;
    float *last_change;              /* r */
    float *shares, *next_shares;     /* z, over the out-degrees */
    float *snapshots[MIXED_STRIDES]; /* of the shares, before each stride since the last blend */
    float *snapshot;                 /* the one that this step takes, or null */
    float *from_behind;              /* see relax.h */
    float *patch_scratch;            /* PATCH_SCRATCH_FLOATS for each thread */
    bool is_stale;                   /* the shares have changed since that was set */
    bool follows;
    double *sum; /* where the corrected iterate goes */
    double unit;
    double total, passed_on; /* the sum of z, and the part of it on vertices with out-edges */
    float blend[MIXED_STRIDES];
} correction_work;

/* The sums among the totals. */
enum { RESIDUAL, DANGLING, FINE_DANGLING, PASSED_ON, TOTAL };

typedef struct pagerank_passes {
    const barge_combiner *doubles, *parts, *floats;
    barge_pass begin, update, keep_coarse_sums, unshare; /* on a step_work */
    barge_pass take_last_change, take_iterate, advance, multiply_changes, mix, add_correction,
        rescale; /* on the other */
} pagerank_passes;

/* The second is all null in a build without CUDA. */
BARGE_INTERNAL const pagerank_passes barge_pagerank_on_cpu, barge_pagerank_on_gpu;

/* For the CPU alone, on a correction_work. */
BARGE_INTERNAL void barge_pagerank_advance_patch(const barge_patch *patch, void *user);

#endif
