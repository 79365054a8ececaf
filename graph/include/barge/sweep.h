/** \file
 * A sweep is one step of message passing: each vertex's value travels along its out-edges, the values that reach a
 * vertex are combined, and the caller's update sees the result. Values for another rank are combined before they are
 * sent, or after if that sends fewer, and travel while the local edges are swept.
 *
 * Values are combined, and totals are added, in an order that only the graph and its partition decide. */
#ifndef BARGE_SWEEP_H
#define BARGE_SWEEP_H

#include <barge/detail/launch.h>
#include <barge/detail/tiles.h>
#include <barge/graph.h>

#include <math.h>

typedef struct barge_sweep_kernels barge_sweep_kernels;

/** How values are combined. <barge/combiner.inc> generates one from two small functions. */
typedef struct barge_combiner {
    size_t value_size;
    /** Sets the block's `width` combined values from the `values` of all slots. */
    void (*gather)(const barge_block *block, const void *values, void *combined, const void *user);
    /** Combines `arrived[i]` into `combined[slots[i]]`. */
    void (*merge)(const uint32_t *slots, const void *arrived, size_t count, void *combined);
    const barge_sweep_kernels *kernels; /**< null unless it can serve a GPU */
} barge_combiner;

enum { BARGE_SUMS = 10, BARGE_EXTREMES = 2 };

/** What a pass over the vertices adds up, over all ranks. They start at 0, infinity and minus infinity. */
typedef struct barge_totals {
    double sum[BARGE_SUMS];
    double min[BARGE_EXTREMES];
    double max[BARGE_EXTREMES];
} barge_totals;

BARGE_FN barge_totals barge_no_totals(void) {
    const barge_totals none = {{0}, {HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
    return none;
}

BARGE_FN void barge_totals_fold(barge_totals *into, const barge_totals *from) {
    for (size_t i = 0; i < BARGE_SUMS; i++) into->sum[i] += from->sum[i];
    for (size_t i = 0; i < BARGE_EXTREMES; i++) {
        into->min[i] = from->min[i] < into->min[i] ? from->min[i] : into->min[i];
        into->max[i] = from->max[i] > into->max[i] ? from->max[i] : into->max[i];
    }
}

enum { BARGE_RECENT_PASSES = 8 };

/** Up to BARGE_SPAN_SLOTS consecutive slots, starting at a multiple of that; on a GPU, a single slot. */
typedef struct barge_span {
    uint32_t first_slot;
    uint32_t count;
    const void *combined;       /**< in a sweep, what reached each of them; `combined[0]` is for `first_slot` */
    barge_totals *totals;       /**< the span's own */
    const barge_totals *before; /**< of the sweeper's previous pass */
} barge_span;

/** Runs on several threads at once, for different spans. It may call barge_fail. */
typedef void barge_span_fn(barge_span span, void *user);

/** A span function for either processor. BARGE_PASS_KERNEL, in <barge/detail/gpu_sweep.h>, makes the second from the
 * source of the first. There it gets a copy of the `user_size` bytes of the user's data, up to BARGE_USER_BYTES. */
typedef struct barge_pass {
    barge_span_fn *on_cpu;
    barge_kernel_fn *on_gpu;
    size_t user_size;
} barge_pass;

typedef struct barge_sweeper barge_sweeper;

/** Collective. Holds the buffers for sweeps of `graph`, which must outlive it and gets BARGE_TILES. The caller owns the
 * result. Errors: ARGUMENT, MEMORY. Memory: a block per thread; on several ranks, a value per slot and ghost. */
BARGE_API barge_status barge_sweeper_create(barge_graph *graph, const barge_combiner *combiner,
                                            barge_sweeper **created);

/** Collective. The same on the context's GPU, for a combiner with kernels, whose values may have up to 128
 * bytes. The graph gets BARGE_GPU_BINS. The values that are swept, and all that a pass touches, are
 * in device memory. Errors: also LIMIT and DEVICE. Memory: a value per slot and ghost. */
BARGE_API barge_status barge_sweeper_create_on_gpu(barge_graph *graph, const barge_combiner *combiner,
                                                   barge_sweeper **created);

/** Local. Null is ignored. */
BARGE_API void barge_sweeper_destroy(barge_sweeper *sweeper);

/** Collective. Sweeps `values`, one per slot, and calls `update` for every span, which must not change them. `user`
 * goes to the combiner and to `update`. `totals` may be null. Errors: ARGUMENT, or any recorded failure. Cost: O(edges
 * + vertices), one halo exchange and a small reduction; and one more to open it, unless it follows a pass of the same
 * sweeper with no other collective between. In that case a failure recorded before it comes out only at its end. */
BARGE_API barge_status barge_sweep(barge_sweeper *sweeper, const void *values, barge_span_fn *update, void *user,
                                   barge_totals *totals);

/** A patch is a Gauss-Seidel block: up to BARGE_GAUSS_SEIDEL_SLOTS consecutive slots, starting at a multiple of that,
 * and the edges among them: those to a higher slot, to a lower one, and loops. The blocks start at `first_slot`; a tile
 * may start before it. */
typedef struct barge_patch {
    uint32_t first_slot;
    uint32_t count;
    const void *combined; /**< what reached each of them along all the other edges */
    barge_totals *totals; /**< one for each of its spans */
    const barge_totals *before;
    barge_block forward, backward, loops;
} barge_patch;

typedef void barge_patch_fn(const barge_patch *patch, void *user);

/** Collective, for a graph whose summary `has_locality`. Like barge_sweep, but leaves the edges within each patch to
 * `update`, which can then use new values at once. Most edges of such a graph are within patches. */
BARGE_API barge_status barge_sweep_patches(barge_sweeper *sweeper, const void *values, barge_patch_fn *update,
                                           void *user, barge_totals *totals);

/** Collective. barge_sweep on the sweeper's processor. If `totals` is null, as it must be on all ranks or none, it does
 * not wait for a GPU. */
BARGE_API barge_status barge_sweep_with(barge_sweeper *sweeper, const void *values, const barge_pass *update,
                                        void *user, barge_totals *totals);

/** Collective. The same without touching an edge: it only calls `visit` for every span. Cost: O(vertices) and one small
 * reduction. */
BARGE_API barge_status barge_visit_with(barge_sweeper *sweeper, const barge_pass *visit, void *user,
                                        barge_totals *totals);

#endif
