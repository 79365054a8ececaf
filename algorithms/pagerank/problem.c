/* Poses the problem: checks and scales the caller's numbers, and places the vectors on the processor at work. */
#include "problem.h"

#include "runtime/runtime.h"
#include "sweep/sweep.h"

#include <barge/memory.h>

barge_status barge_pagerank_create_sweeper(const pagerank_problem *problem, const barge_combiner *combiner,
                                           barge_sweeper **created) {
    if (problem->on_gpu)
        BARGE_TRY(barge_sweeper_create_on_gpu(problem->graph, combiner, created));
    else
        BARGE_TRY(barge_sweeper_create(problem->graph, combiner, created));
    return barge_sweeper_set_weights(*created, problem->weights);
}

/* Makes `*copy` the caller's weights, scaled to sum to 1. It stays null if no rank gave any. */
static barge_status take_distribution(const pagerank_problem *problem, const double *given, const char *name,
                                      double **copy) {
    bool is_given = false;
    BARGE_TRY(barge_pagerank_is_given(problem, given, &is_given));
    if (!is_given) return BARGE_OK;
    *copy = barge_allocate(problem->context, problem->slots, sizeof **copy);
    BARGE_TRY(barge_agree(problem->context, "barge_pagerank"));
    bool is_zero = false;
    BARGE_TRY(barge_pagerank_normalize(problem, given, *copy, &is_zero));
    if (is_zero) barge_fail(problem->context, BARGE_ERROR_ARGUMENT, "the %s weights are all zero", name);
    return barge_agree(problem->context, "barge_pagerank");
}

static void place_vectors_on_gpu(pagerank_problem *problem) {
    barge_context *context = problem->context;
    pagerank_vectors *vectors = &problem->vectors;
    vectors->degrees = barge_graph_gpu_out_degrees(problem->graph);
    vectors->out_weights = barge_gpu_copy_of(context, problem->out_weights, problem->slots, sizeof(double));
    vectors->teleport = barge_gpu_copy_of(context, problem->teleport, problem->slots, sizeof(double));
    vectors->dangling_targets = barge_gpu_copy_of(context, problem->dangling_targets, problem->slots, sizeof(double));
    vectors->shares = barge_gpu_allocate(context, problem->slots, sizeof(double));
    vectors->next_shares = barge_gpu_allocate(context, problem->slots, sizeof(double));
}

static void place_vectors_on_cpu(pagerank_problem *problem) {
    pagerank_vectors *vectors = &problem->vectors;
    vectors->degrees = barge_graph_out_degrees(problem->graph);
    vectors->out_weights = problem->out_weights;
    vectors->teleport = problem->teleport;
    vectors->dangling_targets = problem->dangling_targets;
    vectors->shares = problem->scores;
    vectors->next_shares = problem->spare;
}

barge_status barge_pagerank_pose(pagerank_problem *problem, barge_graph *graph, const barge_pagerank_options *options,
                                 double *scores) {
    barge_context *context = barge_graph_context(graph);
    const barge_graph_summary summary = barge_graph_summarize(graph);
    const bool on_gpu = barge_has_gpu(context);
    *problem = (pagerank_problem){.graph = graph,
                                  .context = context,
                                  .slots = barge_graph_slots(graph),
                                  .on_gpu = on_gpu,
                                  .layout = on_gpu ? BARGE_GPU_BINS : BARGE_TILES,
                                  .passes = on_gpu ? &barge_pagerank_on_gpu : &barge_pagerank_on_cpu,
                                  .vectors = {.damping = options->damping,
                                              .vertices = (double)summary.vertices,
                                              .dangling_uniform = options->dangling_uniform},
                                  .scores = scores};
    BARGE_TRY(barge_graph_prepare(graph, problem->layout));
    problem->spare = barge_allocate(context, problem->slots, sizeof *problem->spare);
    if (summary.weighted) barge_pagerank_weigh_edges(problem);
    BARGE_TRY(barge_pagerank_create_sweeper(problem, problem->passes->doubles, &problem->sweeper));
    BARGE_TRY(take_distribution(problem, options->teleport, "teleport", &problem->teleport));
    BARGE_TRY(take_distribution(problem, options->dangling, "dangling", &problem->dangling_targets));
    if (on_gpu)
        place_vectors_on_gpu(problem);
    else
        place_vectors_on_cpu(problem);
    return barge_agree(context, "barge_pagerank");
}

void barge_pagerank_release(pagerank_problem *problem) {
    const pagerank_vectors *vectors = &problem->vectors;
    if (problem->on_gpu) {
        barge_free_on(problem->context, true, vectors->out_weights);
        barge_free_on(problem->context, true, vectors->teleport);
        barge_free_on(problem->context, true, vectors->dangling_targets);
        barge_free_on(problem->context, true, vectors->shares);
        barge_free_on(problem->context, true, vectors->next_shares);
    }
    barge_sweeper_destroy(problem->sweeper);
    barge_sweeper_destroy(problem->exact_sweeper);
    barge_sweeper_destroy(problem->narrow_sweeper);
    barge_free(problem->scaled_weights);
    barge_free(problem->out_weights);
    barge_free(problem->teleport);
    barge_free(problem->dangling_targets);
    barge_free_on_team(problem->context, problem->spare);
}
