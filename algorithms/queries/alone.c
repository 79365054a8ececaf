/* Rankings one at a time, by barge_pagerank. It takes any weights and the least tolerances, in little memory. To prove
 * an order early, it is given a loose tolerance first, and then goes on from its scores to tighter ones. */
#include "batch.h"
#include "queries.h"

#include "pagerank/pagerank.h"

#include <barge/memory.h>

#include <math.h>
#include <string.h>

/* Going on from earlier scores costs a few sweeps, so the first stop is later than with the other methods. */
#define FIRST_STOP 1e-6

typedef struct single_ranking {
    barge_graph *graph;
    barge_pagerank_options options; /* with the defaults filled in */
    bool until_order;
    bool may_push;
    double *scores;
    ranking rows; /* of those scores */
    top_rows top;
    barge_pagerank_report report;
    bool is_proved;
} single_ranking;

/* Leaves the highest rows in `top`. Reaching the limit on iterations is no error here. */
static barge_status rank(single_ranking *single) {
    const barge_pagerank_options *wanted = &single->options;
    barge_pagerank_options options = *wanted;
    double next_check = single->until_order ? FIRST_STOP : 0;
    uint64_t swept = 0;
    for (;;) {
        options.tolerance = fmax(next_check, wanted->tolerance);
        options.max_iterations = wanted->max_iterations - swept;
        barge_pagerank_report *report = &single->report;
        BARGE_TRY(barge_pagerank_approach(single->graph, &options, &single->may_push, single->scores, report));
        BARGE_TRY(barge_top_select(single->graph, &single->rows, &single->top));
        const bool has_stopped_short = !report->converged;
        single->is_proved = barge_top_is_proved(&single->top, report->error_bound, &next_check);
        report->converged = report->error_bound <= wanted->tolerance;
        /* Pushes start afresh, which costs less than a pass over all scores would. */
        if (!single->may_push) {
            swept += report->iterations;
            report->iterations = swept;
            options.start = single->scores;
        }
        if (report->converged || single->is_proved || has_stopped_short || swept >= wanted->max_iterations)
            return BARGE_OK;
    }
}

static void release_ranking(single_ranking *single) { barge_top_release(&single->top); }

barge_status barge_pagerank_until_order(barge_graph *graph, const barge_pagerank_options *options,
                                        barge_wanted_rows wanted, double *scores, barge_pagerank_report *report,
                                        bool *is_proved) {
    __attribute__((cleanup(release_ranking))) single_ranking single = {.graph = graph,
                                                                       .options = barge_pagerank_with_defaults(options),
                                                                       .until_order = true,
                                                                       .may_push = true,
                                                                       .scores = scores,
                                                                       .rows = {.values = scores, .only = wanted.only},
                                                                       .top = barge_top_create(graph, wanted.top)};
    BARGE_TRY(rank(&single));
    *report = single.report;
    *is_proved = single.is_proved;
    if (report->converged || *is_proved) return BARGE_OK;
    return barge_pagerank_fail_to_converge(barge_graph_context(graph), &single.options, report);
}

static void spread_seeds(const query_batch *batch, size_t query, double *teleport) {
    const seed_list list = seeds_of(batch, query);
    /* A power of two keeps the weights exact, and repeated ones from overflowing. */
    const int exponent = ilogb(batch->facts[query].largest);
    memset(teleport, 0, batch->slots * sizeof *teleport);
    for (size_t i = 0; i < list.count; i++) {
        const double weight = own_weight(&list, i);
        if (weight > 0) teleport[list.seeds[i].slot] += ldexp(weight, -exponent);
    }
}

barge_status barge_answer_alone(const query_batch *batch) {
    barge_context *context = batch->context;
    const barge_queries_options *options = &batch->options;
    size_t query = 0;
    while (query < batch->queries.count && !is_open(batch, query)) query++;
    if (query == batch->queries.count) return BARGE_OK;

    BARGE_SCOPED double *scores = barge_allocate(context, batch->slots, sizeof *scores);
    BARGE_SCOPED double *teleport = barge_allocate(context, batch->slots, sizeof *teleport);
    BARGE_SCOPED bool *marks = barge_allocate_zeroed(context, batch->slots, sizeof *marks);
    __attribute__((cleanup(release_ranking)))
    single_ranking single = {.graph = batch->graph,
                             .options = {.damping = options->damping,
                                         .damping_given = true,
                                         .tolerance = options->tolerance,
                                         .max_iterations = options->max_iterations,
                                         .teleport = teleport,
                                         .dangling_uniform = options->dangling_uniform},
                             .until_order = options->until_order,
                             .scores = scores,
                             .rows = {.values = scores, .only = options->only, .is_excluded = marks},
                             .top = barge_top_create(batch->graph, options->top)};
    BARGE_TRY(barge_agree(context, "barge_pagerank_many"));
    for (; query < batch->queries.count; query++) {
        if (!is_open(batch, query)) continue;
        spread_seeds(batch, query, teleport);
        if (options->exclude != BARGE_EXCLUDE_NOTHING) memset(marks, 0, batch->slots * sizeof *marks);
        BARGE_TRY(barge_batch_visit_excluded(batch, query, barge_set_mark, marks));
        BARGE_TRY(rank(&single));
        const barge_query_report report = {.error_bound = single.report.error_bound,
                                           .iterations = single.report.iterations};
        barge_batch_answer(batch, query, &single.top, report);
    }
    return BARGE_OK;
}
