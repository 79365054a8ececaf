#include "local.h"

#include "base/base.h"
#include "push/push.h"

#include <barge/gpu.h>

#include <float.h>
#include <string.h>

/* What sweeps of one vector cost for each tenfold fall of the error, in pushes over all edges, if a few threads share
 * them. It does not follow the real number of threads, so that the scores do not. */
#define BUDGET 0.5

static bool may_push(const barge_graph *graph, const barge_pagerank_options *options) {
    const bool has_plain_seeds = options->teleport && !options->dangling && !options->dangling_uniform;
    const bool starts_afresh = !options->fixed_steps && !options->start && !options->checkpoint;
    /* Making the CSR costs about as much as the sweeps that a graph without locality needs. */
    const bool is_promising = graph_has(graph, BARGE_OUT_ROWS) || graph->summary.has_locality;
    return barge_ranks(graph->context) == 1 && !barge_has_gpu(graph->context) && has_plain_seeds && starts_afresh &&
           is_promising;
}

/* The largest weight, or 0 if the seeds are too many to be local, or not valid. The sweeps say what is wrong then. */
static double largest_of_few(const double *teleport, uint32_t slots) {
    enum { FEW_SEEDS = 64, VERTICES_FOR_A_SEED = 256 };
    size_t seeds = 0;
    double largest = 0;
    for (uint32_t slot = 0; slot < slots; slot++) {
        if (teleport[slot] == 0) continue;
        if (!(teleport[slot] > 0 && teleport[slot] <= DBL_MAX)) return 0;
        if (++seeds > FEW_SEEDS + slots / VERTICES_FOR_A_SEED) return 0;
        if (teleport[slot] > largest) largest = teleport[slot];
    }
    return largest;
}

static double keep_score(uint32_t slot, double score, void *scores) {
    ((double *)scores)[slot] = score;
    return 0;
}

static void destroy_pusher(barge_pusher **pusher) { barge_pusher_destroy(*pusher); }

barge_status barge_pagerank_try_pushes(barge_graph *graph, const barge_pagerank_options *options, double *scores,
                                       barge_pagerank_report *report) {
    if (!may_push(graph, options)) return BARGE_OK;
    const double largest = largest_of_few(options->teleport, graph->slots);
    if (largest == 0) return BARGE_OK;
    barge_adjacency edges;
    BARGE_TRY(barge_graph_adjacency(graph, &edges));
    if (!barge_push_suits(graph, &edges, options->tolerance)) return BARGE_OK;

    __attribute__((cleanup(destroy_pusher))) barge_pusher *pusher =
        barge_pusher_create(graph, &edges, options->damping);
    BARGE_TRY(barge_agree(graph->context, "barge_pagerank"));
    barge_pusher_begin(pusher, BUDGET);
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        if (options->teleport[slot] > 0 && !barge_pusher_seed(pusher, slot, options->teleport[slot] / largest))
            return BARGE_OK;
    barge_push_progress reached = {0};
    if (!barge_pusher_advance(pusher, options->tolerance, &reached) || reached.rounds > options->max_iterations)
        return BARGE_OK;
    memset(scores, 0, graph->slots * sizeof *scores);
    barge_pusher_visit(pusher, keep_score, scores);
    *report =
        (barge_pagerank_report){.iterations = reached.rounds, .error_bound = reached.error_bound, .converged = true};
    return BARGE_OK;
}
