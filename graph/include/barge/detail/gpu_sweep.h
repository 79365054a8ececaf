/* Private: what the sweep's kernels, which are compiled with the user's types, share with the library. */
#ifndef BARGE_GPU_SWEEP_H
#define BARGE_GPU_SWEEP_H

#include <barge/detail/gpu_bins.h>
#include <barge/detail/kernel.h>
#include <barge/detail/numbers.h>
#include <barge/sweep.h>

typedef struct barge_sweep_job {
    barge_gpu_edges edges;
    const void *values;
    void *combined;
    void *leftovers; /* per chunk: what comes after its last mark */
    uint32_t first_chunk, end_chunk;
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
    barge_kernel_fn *spread[2], *collect[2]; /* without weights, and with them */
    barge_kernel_fn *join_chunks, *merge;
    uint32_t parts; /* the threads that share a value */
};

#ifdef __CUDACC__

/* A thread asks for this many loads before it uses any, to hide the wait. Groups of bins take more registers. */
enum { BARGE_AT_ONCE = 8, BARGE_GROUPS_AT_ONCE = 7 };

#ifdef __CUDA_ARCH__
#define BARGE_UNROLLED _Pragma("unroll")
#else
#define BARGE_UNROLLED
#endif

/* These types are aligned so that they move in the widest loads, of 16 bytes. */
#define BARGE_ALIGNMENT_OF(bytes) (((bytes) | 16) & -((bytes) | 16))

typedef struct __attribute__((aligned(16))) barge_sixteen_bytes {
    uint32_t of[4];
} barge_sixteen_bytes;

typedef struct __attribute__((aligned(16))) barge_group_weights {
    double of[BARGE_GROUP_BINS];
} barge_group_weights;

typedef struct __attribute__((aligned(16))) barge_item_sources {
    uint32_t of[BARGE_AT_ONCE];
} barge_item_sources;

/* The lane of a thread, in a block of `threads` of which `parts` share each lane. */
static __device__ __forceinline__ uint32_t barge_lane_of(const barge_sweep_job *job, uint32_t threads, uint32_t thread,
                                                         uint32_t parts) {
    return job->first_chunk * job->edges.chunk_lanes + blockIdx.x * (threads / parts) + thread / parts;
}

static __device__ __forceinline__ uint32_t barge_items_in_lane(const barge_gpu_edges *edges, uint32_t lane) {
    const uint32_t first = lane * edges->lane_items;
    return first < edges->items ? (uint32_t)barge_min(edges->items - first, edges->lane_items) : 0;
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
