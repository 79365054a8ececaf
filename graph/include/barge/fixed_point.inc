/** \file
 * Turns an update into a function that finds its fixed point. For a NAME of your choice, define
 *
 *     the type  NAME_data                  what a vertex knows of itself
 *     double    NAME_update(double received, const NAME_data *, const void *parameters)        marked BARGE_FN
 *     #define BARGE_FIXED_POINT NAME
 *
 * and include this file. It defines
 *
 *     barge_status NAME_run(barge_graph *, const barge_fixed_point_options *, const NAME_data *data, double *values,
 *                           barge_iteration_report *)
 *
 * Collective. `values` has one for each slot: the start, and then the result. `data` has one for each slot too, or is
 * null, and the update then gets null. The options and the report may be null. The update need not be linear, but plain
 * iteration of it should converge. The error is a Euclidean distance, over the result's length.
 *
 * Errors: ARGUMENT; MEMORY; DEVICE; the checkpoint's and the rescue's; and NOT_CONVERGED, after which the values and
 * the report hold what was reached. Cost: a sweep for each iteration, and up to 56 bytes a vertex.
 *
 * Compiled as CUDA, it runs on the context's GPU, if that has one. All arrays are still in the host's memory. */
#include <barge/detail/fixed_point_run.h>

#define BARGE_USER(suffix) BARGE_JOIN(BARGE_FIXED_POINT, suffix)

BARGE_FN void BARGE_USER(update_each)(barge_span span, const barge_update_work *work, const BARGE_USER(data) * data) {
    const void *parameters = work->parameters;
    double *__restrict to = work->to + span.first_slot;
    const double *received = (const double *)span.combined;
    double whole_sums[BARGE_SPAN_ROOM];
    if (work->is_exact) {
        for (size_t i = 0; i < span.count; i++) whole_sums[i] = to[i] + received[i];
        received = whole_sums;
    }
    for (size_t i = 0; i < span.count; i++) to[i] = BARGE_USER(update)(received[i], data ? data + i : NULL, parameters);
    if (!work->proves) return;
    double bases[BARGE_SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) bases[i] = BARGE_USER(update)(0, data ? data + i : NULL, parameters);
    barge_measure_for_proof(span, work, received, bases);
    if (!work->is_exact) return;
    for (size_t i = 0; i < span.count; i++) {
        const BARGE_USER(data) *own = data ? data + i : NULL;
        bases[i] = BARGE_USER(update)(work->split.pivot, own, parameters) / BARGE_USER(update)(0, own, parameters);
    }
    span.totals->min[BARGE_NEGATED_PIVOT_OVER_BASE] = -barge_span_most(bases, span.count);
}

/* The two calls let the compiler drop the tests for null from the loops. */
BARGE_FN void BARGE_USER(update_span)(barge_span span, void *user) {
    const barge_update_work *work = (const barge_update_work *)user;
    if (work->data)
        BARGE_USER(update_each)(span, work, (const BARGE_USER(data) *)work->data + span.first_slot);
    else
        BARGE_USER(update_each)(span, work, NULL);
    if (work->measures) barge_measure_change(span, work);
}

BARGE_VECTORIZED static void BARGE_USER(update_on_cpu)(barge_span span, void *user) {
    BARGE_USER(update_span)(span, user);
}

#include <barge/detail/fixed_point_relax.inc>

#ifdef __CUDACC__
BARGE_PASS_KERNEL(BARGE_USER(update_on_gpu), BARGE_USER(update_span))
#endif

BARGE_UNUSED static inline barge_status BARGE_USER(run)(barge_graph *graph, const barge_fixed_point_options *options,
                                                        const BARGE_USER(data) * data, double *values,
                                                        barge_iteration_report *report) {
    barge_pass update = {BARGE_USER(update_on_cpu), NULL, sizeof(barge_update_work)};
#ifdef __CUDACC__
    update.on_gpu = BARGE_USER(update_on_gpu);
#endif
    const barge_fixed_point problem = {BARGE_TEXT(BARGE_USER(run)), sizeof(BARGE_USER(data)), update,
                                       BARGE_USER(relax)};
    return barge_fixed_point_run(graph, &problem, options, data, values, report);
}

#undef BARGE_USER
#undef BARGE_FIXED_POINT
