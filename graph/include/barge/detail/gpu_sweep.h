/* Private: what the sweep's kernels, which are compiled with the user's types, share with the library. */
#ifndef BARGE_GPU_SWEEP_H
#define BARGE_GPU_SWEEP_H

#include <barge/detail/gpu_bins.h>
#include <barge/detail/kernel.h>
#include <barge/sweep.h>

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
