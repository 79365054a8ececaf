/* The entry point: fills in the defaults, checks the arguments, and gives the queries to each method in turn. */
#include "batch.h"

#include "pagerank/pagerank.h"

#include <barge/memory.h>

#include <inttypes.h>
#include <string.h>

static bool are_well_formed(const barge_queries *queries) {
    if (queries->count == 0) return true;
    if (!queries->starts) return queries->columns == 0 || queries->seeds;
    for (size_t query = 0; query < queries->count; query++)
        if (queries->starts[query] > queries->starts[query + 1]) return false;
    return queries->starts[0] == queries->starts[queries->count] || queries->seeds;
}

static barge_status take_arguments(query_batch *batch, const barge_queries *queries,
                                   const barge_queries_options *options) {
    const char *mistake = NULL;
    if (!queries || !options || (queries->count > 0 && (!batch->rows || !batch->reports)))
        mistake = "an argument is null";
    else if (options->top == 0)
        mistake = "`top` must be at least 1";
    else if ((unsigned)options->exclude > BARGE_EXCLUDE_NEIGHBORS)
        mistake = "`exclude` is out of range";
    else if (!are_well_formed(queries))
        mistake = "`starts` must not fall, and needs `seeds`";
    if (mistake) {
        barge_fail(batch->context, BARGE_ERROR_ARGUMENT, "barge_pagerank_many: %s", mistake);
        return barge_agree(batch->context, "barge_pagerank_many");
    }
    const barge_pagerank_options settled =
        barge_pagerank_with_defaults(&(barge_pagerank_options){.damping = options->damping,
                                                               .damping_given = options->damping_given,
                                                               .tolerance = options->tolerance,
                                                               .max_iterations = options->max_iterations});
    barge_pagerank_check_accuracy(batch->context, &settled, true);
    batch->queries = *queries;
    batch->options = *options;
    batch->options.damping = settled.damping;
    batch->options.tolerance = settled.tolerance;
    batch->options.max_iterations = settled.max_iterations;
    return barge_agree(batch->context, "barge_pagerank_many");
}

static barge_status check_convergence(const query_batch *batch) {
    size_t failures = 0;
    double worst = 0;
    for (size_t query = 0; query < batch->queries.count; query++) {
        const barge_query_report *report = &batch->reports[query];
        if (report->converged || (batch->options.until_order && report->order_proved)) continue;
        failures++;
        if (report->error_bound > worst) worst = report->error_bound;
    }
    if (failures > 0)
        barge_fail(batch->context, BARGE_ERROR_NOT_CONVERGED,
                   "not converged: at the limit of %" PRIu64
                   " iteration%s, %zu of the queries had error bounds of up to %.2g, above the tolerance of %g",
                   batch->options.max_iterations, batch->options.max_iterations == 1 ? "" : "s", failures,
                   barge_round_bound_up(worst), batch->options.tolerance);
    return barge_agree(batch->context, "barge_pagerank_many");
}

static void release_batch(query_batch *batch) { barge_free(batch->facts); }

barge_status barge_pagerank_many(barge_graph *graph, const barge_queries *queries, const barge_queries_options *options,
                                 barge_ranked *rows, barge_query_report *reports) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    __attribute__((cleanup(release_batch))) query_batch batch = {.graph = graph,
                                                                 .context = context,
                                                                 .rank = (uint32_t)barge_rank(context),
                                                                 .slots = barge_graph_slots(graph),
                                                                 .rows = rows,
                                                                 .reports = reports};
    BARGE_TRY(take_arguments(&batch, queries, options));
    const size_t count = batch.queries.count;
    if (count == 0) return BARGE_OK;
    memset(rows, 0, count * batch.options.top * sizeof *rows);
    memset(reports, 0, count * sizeof *reports);
    BARGE_TRY(barge_batch_survey(&batch));
    BARGE_TRY(barge_graph_adjacency(graph, &batch.edges));
    BARGE_TRY(barge_answer_locally(&batch));
    BARGE_TRY(barge_answer_in_lanes(&batch));
    BARGE_TRY(barge_answer_alone(&batch));
    return check_convergence(&batch);
}
