/* The vectors, limits and checkpoint of an iteration. */
#include "workspace.h"

#include "layout/layout.h"
#include "runtime/runtime.h"

#include <barge/exchange.h>

#include <float.h>
#include <inttypes.h>

static const double usual_tolerance = 1e-10;

enum {
    /* Meshes need iterations in proportion to their width, and long cycles to more than their length. */
    USUAL_MAX_ITERATIONS = 100000,
    /* Vectors start this many doubles past a multiple of a span, which keeps them out of each other's cache sets. */
    STAGGER = 40
};

barge_status barge_workspace_open(workspace *space, size_t vectors) {
    barge_context *context = barge_graph_context(space->graph);
    const size_t slots = barge_graph_slots(space->graph);
    const bool on_gpu = space->report->on_gpu;
    space->context = context;
    space->passes = on_gpu ? &barge_vectors_on_gpu : &barge_vectors_on_cpu;
    space->head.amplification = 1;
    if (space->limits.tolerance == 0) space->limits.tolerance = usual_tolerance;
    if (space->limits.max_iterations == 0) space->limits.max_iterations = USUAL_MAX_ITERATIONS;
    if (!space->values && slots > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: the values are null", space->call);
    if (!(space->limits.tolerance >= BARGE_LEAST_TOLERANCE))
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "double precision cannot reach an error of %g; give a tolerance of %g or more",
                   space->limits.tolerance, BARGE_LEAST_TOLERANCE);

    space->pitch = (slots + BARGE_SPAN_SLOTS - 1) / BARGE_SPAN_SLOTS * BARGE_SPAN_SLOTS + STAGGER;
    space->vectors = barge_allocate_on(context, on_gpu, vectors * space->pitch, sizeof(double));
    if (on_gpu) space->coefficients = barge_gpu_allocate(context, (size_t)MOST_VECTORS * MOST_VECTORS, sizeof(double));
    return barge_agree(context, space->call);
}

void barge_workspace_release(workspace *space) {
    if (!space->context) return;
    for (int backward = 0; backward < 2; backward++) {
        barge_sweeper_destroy(space->sweepers[backward]);
        barge_sweeper_destroy(space->splitters[backward]);
    }
    const void *arrays[] = {space->vectors, space->coefficients, space->copies[0], space->copies[1]};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        barge_free_on(space->context, space->report->on_gpu, arrays[i]);
}

static barge_status create_sweeper(workspace *space, const barge_combiner *combiner, bool backward,
                                   barge_sweeper **created) {
    barge_graph *graph = space->graph;
    if (backward) BARGE_TRY(barge_graph_reversed(space->graph, &graph));
    space->longest_sum =
        fmax(space->longest_sum, (double)barge_graph_fan_in_bound(graph) + barge_ranks(space->context));
    return space->report->on_gpu ? barge_sweeper_create_on_gpu(graph, combiner, created)
                                 : barge_sweeper_create(graph, combiner, created);
}

barge_status barge_workspace_add_sweeper(workspace *space, bool backward) {
    BARGE_TRY(create_sweeper(space, space->passes->sums, backward, &space->sweepers[backward]));
    space->visitor = space->sweepers[backward];
    return BARGE_OK;
}

barge_status barge_workspace_sweep_coarse(workspace *space, bool backward, const double *values, double pivot,
                                          double *out) {
    if (!space->splitters[backward])
        BARGE_TRY(create_sweeper(space, space->passes->parts, backward, &space->splitters[backward]));
    vector_work work = work_on(space, 0, out);
    work.split = (barge_split){.pivot = pivot, .coarse = true};
    return barge_sweep_with(space->splitters[backward], values, &space->passes->keep, &work, NULL);
}

barge_status barge_workspace_check_weights(const workspace *space, double *heaviest) {
    *heaviest = 1;
    if (!barge_graph_summarize(space->graph).weighted) return BARGE_OK;
    const unsigned layout = space->report->on_gpu ? BARGE_GPU_BINS : BARGE_TILES;
    BARGE_TRY(barge_graph_prepare(space->graph, layout));
    const double *weights = barge_graph_weights(space->graph, layout);
    const uint64_t arcs = barge_graph_own_arcs(space->graph);
    double most = 0;
    uint64_t invalid = 0;
#pragma omp parallel for reduction(max : most) reduction(+ : invalid) num_threads(barge_team(space->context, arcs))
    for (uint64_t arc = 0; arc < arcs; arc++) {
        most = barge_larger(most, weights[arc]);
        invalid += !(weights[arc] >= 0 && weights[arc] <= DBL_MAX);
    }
    if (invalid > 0) barge_fail(space->context, BARGE_ERROR_ARGUMENT, "the weights must be finite, and not negative");
    *heaviest = most;
    return barge_reduce(space->context, heaviest, 1, BARGE_DOUBLE, BARGE_MAX);
}

barge_status barge_workspace_allow_for_out_degrees(workspace *space) {
    const uint32_t *degrees = barge_graph_out_degrees(space->graph);
    const uint32_t slots = barge_graph_slots(space->graph);
    uint32_t own_most = 0;
#pragma omp parallel for reduction(max : own_most) num_threads(barge_team(space->context, slots))
    for (uint32_t slot = 0; slot < slots; slot++) own_most = degrees[slot] > own_most ? degrees[slot] : own_most;
    uint64_t most = own_most;
    BARGE_TRY(barge_reduce(space->context, &most, 1, BARGE_UINT64, BARGE_MAX));
    space->longest_sum = fmax(space->longest_sum, (double)most + barge_ranks(space->context));
    return BARGE_OK;
}

barge_status barge_workspace_resume(workspace *space, uint64_t question, barge_snapshot_fn *refresh, void *user) {
    const barge_snapshot snapshot = {.graph = space->graph,
                                     .question = question,
                                     .head = &space->head,
                                     .head_bytes = sizeof space->head,
                                     .columns = {space->values},
                                     .value_bytes = {sizeof(double)}};
    space->checkpointer = (barge_checkpointer){
        .checkpoint = space->limits.checkpoint, .snapshot = snapshot, .refresh = refresh, .user = user};
    BARGE_TRY(barge_checkpointer_resume(&space->checkpointer));
    space->report->iterations = space->checkpointer.snapshot.steps;
    return BARGE_OK;
}

barge_status barge_workspace_save(workspace *space) {
    return barge_checkpointer_step(&space->checkpointer, space->report->iterations, is_used_up(space));
}

/* Threads share the work, which is mostly page faults. */
static void copy_on_host(const workspace *space, double *to, const double *from) {
    const uint32_t slots = barge_graph_slots(space->graph);
#pragma omp parallel for schedule(static) num_threads(barge_team(space->context, slots))
    for (uint32_t slot = 0; slot < slots; slot++) to[slot] = from[slot];
}

void barge_workspace_load(const workspace *space, double *vector, const double *values) {
    if (space->report->on_gpu)
        barge_gpu_upload(space->context, vector, values, barge_graph_slots(space->graph) * sizeof *values);
    else
        copy_on_host(space, vector, values);
}

void barge_workspace_fetch(const workspace *space, double *values, const double *vector) {
    if (space->report->on_gpu)
        barge_gpu_download(space->context, values, vector, barge_graph_slots(space->graph) * sizeof *values);
    else
        copy_on_host(space, values, vector);
}

barge_status barge_workspace_start(const workspace *space, bool from_ones) {
    vector_work work = work_on(space, 0, vector_at(space, 0));
    const bool has_resumed = space->report->iterations > 0;
    if (from_ones && !has_resumed) return barge_visit_with(space->visitor, &space->passes->fill, &work, NULL);
    barge_workspace_load(space, work.out, space->values);
    return BARGE_OK;
}

barge_status barge_workspace_scale(const workspace *space, double *to, const double *from, double factor) {
    vector_work work = work_on(space, 0, to);
    work.terms[0] = from;
    work.coefficients[0] = factor;
    return barge_visit_with(space->visitor, &space->passes->add_terms, &work, NULL);
}

barge_status barge_workspace_compare(const workspace *space, const double *vector, double factor,
                                     barge_totals *totals) {
    vector_work work = work_on(space, 1, (double *)vector);
    work.factor = factor;
    if (factor == 0) work.vectors = work.out; /* which spares reading another */
    return barge_visit_with(space->visitor, &space->passes->compare, &work, totals);
}

const double *barge_workspace_place(const workspace *space, const double *coefficients, size_t count) {
    if (!space->report->on_gpu) return coefficients;
    barge_gpu_upload(space->context, space->coefficients, coefficients, count * sizeof *coefficients);
    return space->coefficients;
}

barge_status barge_workspace_conclude(const workspace *space) {
    barge_iteration_report *report = space->report;
    report->converged = report->error <= space->limits.tolerance;
    if (!report->converged)
        barge_fail(space->context, BARGE_ERROR_NOT_CONVERGED,
                   "not converged: %s %" PRIu64 " iteration%s the error is about %.2g, above the tolerance of %g",
                   is_used_up(space) ? "at the limit of" : "rounding allows no more progress, and after",
                   report->iterations, report->iterations == 1 ? "" : "s", report->error, space->limits.tolerance);
    return barge_agree(space->context, space->call);
}
