/* Chooses the first iterate: a checkpoint's scores, earlier ones, or else the teleport vector or the degrees. Steps
 * keep a score at exactly 0 until something reaches it, so for vertices that teleports cannot reach to end at 0, they
 * must start there. */
#include "problem.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/program.h>

/* A vertex program that marks what can be reached, along edges of positive weight, from where two vectors are positive.
 */
typedef struct reach_origins {
    const double *teleport;
    const double *dangling_targets; /* may be null */
} reach_origins;

typedef uint8_t reach_state, reach_message;
BARGE_FN reach_message reach_identity(void) { return 0; }
BARGE_FN reach_message reach_emit(const reach_state *reached, barge_vertex v BARGE_UNUSED) { return *reached; }
BARGE_FN reach_message reach_combine(reach_message a, reach_message b) { return a | b; }

BARGE_FN reach_message reach_along(reach_message reached, double weight, const void *origins BARGE_UNUSED) {
    return weight > 0 ? reached : 0;
}

BARGE_FN bool reach_start(reach_state *reached, barge_vertex v, barge_step *step BARGE_UNUSED) {
    const reach_origins *origins = v.parameters;
    *reached = origins->teleport[v.slot] > 0 || (origins->dangling_targets && origins->dangling_targets[v.slot] > 0);
    return *reached;
}

BARGE_FN bool reach_update(reach_state *reached, reach_message arrived, barge_vertex v BARGE_UNUSED,
                           barge_step *step BARGE_UNUSED) {
    const bool is_news = arrived && !*reached;
    *reached |= arrived;
    return is_news;
}

#define BARGE_PROGRAM reach
#define BARGE_WEIGHTED
#include <barge/detail/launch.h>
#include <barge/program.inc>

/* Marks the vertices whose exact score is above 0. The dangling targets count only if a dangling vertex is reached. */
static barge_status find_reachable(const pagerank_problem *problem, reach_state *reached) {
    reach_origins origins = {.teleport = problem->teleport};
    const barge_program_options options = {.parameters = &origins};
    BARGE_TRY(reach_run(problem->graph, &options, reached, NULL));
    if (!problem->dangling_targets) return BARGE_OK;

    const uint32_t *degrees = barge_graph_out_degrees(problem->graph);
    uint64_t dangling = 0;
    for (uint32_t slot = 0; slot < problem->slots; slot++) {
        const bool dangles = problem->out_weights ? problem->out_weights[slot] == 0 : degrees[slot] == 0;
        dangling += reached[slot] && dangles;
    }
    BARGE_TRY(barge_reduce(problem->context, &dangling, 1, BARGE_UINT64, BARGE_SUM));
    if (dangling == 0) return BARGE_OK;
    origins.dangling_targets = problem->dangling_targets;
    return reach_run(problem->graph, &options, reached, NULL);
}

/* Leaves the usable part of the earlier scores in `spare`. */
static barge_status take_earlier_scores(const pagerank_problem *problem, const double *earlier, bool *is_zero) {
    const bool keeps_exact_zeros = problem->teleport && !problem->vectors.dangling_uniform;
    if (!keeps_exact_zeros) return barge_pagerank_normalize(problem, earlier, problem->spare, is_zero);
    BARGE_SCOPED reach_state *reached = barge_allocate(problem->context, problem->slots, sizeof *reached);
    BARGE_TRY(find_reachable(problem, reached));
    for (uint32_t slot = 0; slot < problem->slots; slot++) problem->spare[slot] = reached[slot] ? earlier[slot] : 0;
    return barge_pagerank_normalize(problem, problem->spare, problem->spare, is_zero);
}

/* Leaves the best scores that are known in `spare`, scaled to sum to 1, unless there are none and the start `is_cold`.
 */
static barge_status find_known_scores(const pagerank_problem *problem, const barge_pagerank_options *options,
                                      const double *resumed, bool *is_cold) {
    *is_cold = true;
    if (resumed) return barge_pagerank_normalize(problem, resumed, problem->spare, is_cold);
    if (options->fixed_steps) return BARGE_OK;

    bool has_earlier_scores = false;
    BARGE_TRY(barge_pagerank_is_given(problem, options->start, &has_earlier_scores));
    return has_earlier_scores ? take_earlier_scores(problem, options->start, is_cold) : BARGE_OK;
}

/* In a balanced graph, scores in proportion to the degrees pass along the edges unchanged, so one step from those is a
 * good start. But without dead ends, only an even start gives each component its right total, and an error in that
 * fades slowly. That does no harm in a mesh, where all errors do. */
static bool suits_start_from_degrees(const pagerank_problem *problem) {
    const barge_graph_summary graph = barge_graph_summarize(problem->graph);
    const bool is_mesh = graph.has_locality && barge_pagerank_has_short_sums(problem);
    return problem->is_balanced && !graph.weighted && graph.arcs > 0 && (is_mesh || problem->has_dead_ends);
}

barge_status barge_pagerank_start(pagerank_problem *problem, const barge_pagerank_options *options,
                                  const double *resumed) {
    BARGE_TRY(find_known_scores(problem, options, resumed, &problem->is_cold));
    if (!options->fixed_steps) BARGE_TRY(barge_pagerank_find_balance(problem));
    pagerank_vectors *vectors = &problem->vectors;
    step_work work = {.of = *vectors, .each_vertex = 1 / vectors->vertices};
    if (!problem->is_cold) {
        /* On the CPU, `next_shares` is `spare` itself. */
        if (problem->on_gpu)
            barge_gpu_upload(problem->context, vectors->next_shares, problem->spare, problem->slots * sizeof(double));
        work.from = vectors->next_shares;
    } else if (!options->fixed_steps) {
        work.from = vectors->teleport;
        if (suits_start_from_degrees(problem)) {
            work.each_vertex *= 1 - vectors->damping;
            work.each_edge = vectors->damping / (double)barge_graph_summarize(problem->graph).arcs;
        }
    }
    barge_totals totals = {0};
    BARGE_TRY(barge_visit_with(problem->sweeper, &problem->passes->begin, &work, &totals));
    vectors->dangling = totals.sum[DANGLING];
    return BARGE_OK;
}
