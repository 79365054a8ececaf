/* Private: what the sweep's kernels, which are compiled with the user's types, share with the library.
 *
 * Scattered reads of device memory are slow, so a sweep makes none. It first spreads the values of some sources from
 * shared memory into bins, one for each of their edges. It then collects the bins of some targets, which lie in long
 * runs, into shared memory in order of target, and combines them there.
 *
 * That order is one list of items: each target's in-edges, then a mark for its end. A thread takes a lane of so many
 * items and a block a chunk of lanes, so hubs and vertices without edges share out as evenly as any. */
#ifndef BARGE_GPU_SWEEP_H
#define BARGE_GPU_SWEEP_H

#include <barge/detail/kernel.h>
#include <barge/sweep.h>

enum { BARGE_CHUNK_LANES = 1024, BARGE_PASS_THREADS = 256 };

/* Edges whose sources fit in shared memory. */
typedef struct barge_piece {
    uint64_t first_edge;
    uint32_t edge_count, first_source, source_count;
} barge_piece;

typedef struct __attribute__((aligned(8))) barge_item_lane {
    uint32_t first_target;
    uint32_t ends; /* a bit for each item that is a mark */
} barge_item_lane;

typedef struct barge_gpu_edges {
    /* Edges in the order of the bins: by strip of sources, then by target. */
    barge_piece *pieces;
    uint16_t *sources; /* from their piece's first */
    const double *weights;
    void *bins;
    /* Edges in the order of collecting: by chunk, then as their bins. */
    uint64_t *chunk_starts;
    uint16_t *places;       /* among their chunk's items */
    uint32_t *run_heads;    /* a bit for each edge whose bin does not follow that of the one before */
    uint64_t *runs_before;  /* for each word of those */
    uint64_t *run_shifts;   /* from an edge's number to its bin's */
    barge_item_lane *lanes; /* and one after the last */
    uint64_t items;
    uint32_t lane_items;
} barge_gpu_edges;

typedef struct barge_sweep_job {
    barge_gpu_edges edges;
    const void *values;
    void *combined;
    void *leftovers; /* per chunk: what comes after its last mark */
    uint32_t first_chunk, end_chunk, first_target, end_target;
} barge_sweep_job;

typedef struct barge_merge_job {
    const uint32_t *slots;
    const void *arrived;
    uint64_t count;
    void *combined;
} barge_merge_job;

typedef struct barge_pass_job {
    const char *combined;
    size_t value_size;
    uint64_t slots;
    const barge_totals *before;
    barge_totals *totals; /* per block */
} barge_pass_job;

struct barge_sweep_kernels {
    barge_kernel_fn *spread, *collect, *join_chunks, *merge;
};

#ifdef __CUDACC__

static __device__ __forceinline__ uint64_t barge_run_of(const barge_gpu_edges *edges, uint64_t edge) {
    return edges->runs_before[edge / 32] + (uint32_t)__popc(edges->run_heads[edge / 32] << (31 - edge % 32)) - 1;
}

/* Folds BARGE_PASS_THREADS totals into the first. */
static __device__ __forceinline__ void barge_fold_in_block(barge_totals *held) {
    for (uint32_t half = BARGE_PASS_THREADS / 2; half > 0; half /= 2)
        BARGE_EACH_THREAD (thread) {
            if (thread < half) barge_totals_fold(&held[thread], &held[thread + half]);
        }
}

/* Defines the kernel of a barge_pass from its span function, which is a BARGE_FN. Each span is a single slot. */
#define BARGE_PASS_KERNEL(name, function)                                                                              \
    BARGE_KERNEL(name, BARGE_PASS_THREADS, barge_pass_job) {                                                           \
        barge_totals *held = (barge_totals *)barge_shared_memory;                                                      \
        BARGE_EACH_THREAD (thread) {                                                                                   \
            barge_totals all = barge_no_totals();                                                                      \
            for (uint64_t slot = blockIdx.x * BARGE_PASS_THREADS + thread; slot < job->slots;                          \
                 slot += gridDim.x * BARGE_PASS_THREADS) {                                                             \
                barge_totals own = barge_no_totals();                                                                  \
                const barge_span span = {(uint32_t)slot, 1, job->combined + slot * job->value_size, &own,              \
                                         job->before};                                                                 \
                function(span, user);                                                                                  \
                barge_totals_fold(&all, &own);                                                                         \
            }                                                                                                          \
            held[thread] = all;                                                                                        \
        }                                                                                                              \
        barge_fold_in_block(held);                                                                                     \
        BARGE_EACH_THREAD (thread) {                                                                                   \
            if (thread == 0) job->totals[blockIdx.x] = held[0];                                                        \
        }                                                                                                              \
    }

#endif
#endif
