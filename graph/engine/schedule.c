/* Chooses the execution of each step, by a model of what each would cost. It generalises the switch between push and
 * pull of Beamer, Asanović and Patterson (2012). It never looks at a clock, so the same command takes the same steps.
 *
 * An execution may need a layout that the graph lacks. That is built only once the steps so far have wasted what it
 * costs, so a program that ends soon never pays, and none pays more than twice what foresight would have. */
#include "run.h"

/* Costs are in edges of a sweep. */
static const double sweep_vertex_cost = 4;
static const double push_edge_cost = 10; /* combining in the inbox misses the cache */
static const double push_vertex_cost = 12;
static const double wake_vertex_cost = 3;
static const double pull_edge_cost = 4;

/* The same for steps that move bits. A pull is charged for all the edges that it might look at, though it stops early.
 * Where ids have locality, pushes stay in the cache, and pulls find little. */
static const double bit_push_edge_cost = 4;
static const double local_bit_push_edge_cost = 2;
static const double bit_pull_edge_cost = 0.4;
static const double local_bit_pull_edge_cost = 1;
static const uint64_t bit_pull_share = 16; /* such pulls go on while the frontier grows, or is this part of all */

static const double tiny_share = 1000; /* of a sweep */

/* Of building each execution's layout, in sweeps. */
static const double layout_costs[EXECUTIONS] = {[EXECUTE_SWEEP] = 6, [EXECUTE_PUSH] = 8, [EXECUTE_PULL] = 20};

static void estimate(const engine_run *run, double costs[EXECUTIONS]) {
    const barge_graph_summary *graph = &run->graph->summary;
    const uint64_t all_edges = graph->arcs * run->frame.side_count;
    const double unsettled_edges = (double)(all_edges - barge_min(run->settled_edges, all_edges));
    const double vertices = (double)graph->vertices;
    const double active_edges = (double)run->tally.active_edges;

    costs[EXECUTE_SWEEP] = (double)all_edges + sweep_vertex_cost * vertices;
    costs[EXECUTE_PUSH] = run->frame.wakes_all ? wake_vertex_cost * vertices : 0;
    if (!barge_engine_has_common_message(run)) {
        costs[EXECUTE_PUSH] += push_edge_cost * active_edges + push_vertex_cost * (double)run->tally.active;
        costs[EXECUTE_PULL] = pull_edge_cost * unsettled_edges + sweep_vertex_cost * vertices;
        return;
    }
    costs[EXECUTE_PUSH] += (graph->has_locality ? local_bit_push_edge_cost : bit_push_edge_cost) * active_edges;
    costs[EXECUTE_PULL] =
        (graph->has_locality ? local_bit_pull_edge_cost : bit_pull_edge_cost) * (unsettled_edges + vertices);
    const bool is_crowded =
        run->tally.active > run->history.active_before || bit_pull_share * run->tally.active > graph->vertices;
    if (run->history.last == EXECUTE_PULL && is_crowded) costs[EXECUTE_PULL] = 0;
}

static bool has_layout(const engine_run *run, step_execution execution) {
    const barge_graph *graph = run->graph;
    if (execution == EXECUTE_PUSH) return graph_has(graph, BARGE_OUT_ROWS);
    if (execution == EXECUTE_PULL) return graph_has(graph, graph->summary.undirected ? BARGE_OUT_ROWS : BARGE_IN_ROWS);
    const bool has_tiles = graph_has(graph, BARGE_TILES) || tiles_are_due(graph);
    return (!flows_forward(run) || has_tiles) && (!flows_backward(run) || run->sweepers[1]);
}

static step_execution cheapest(engine_run *run) {
    double costs[EXECUTIONS];
    estimate(run, costs);
    step_execution best = EXECUTE_SWEEP;
    /* A graph without any finished layout is nearest to a push's. */
    step_execution best_at_hand = has_layout(run, EXECUTE_SWEEP) ? EXECUTE_SWEEP : EXECUTE_PUSH;
    for (step_execution execution = EXECUTE_SWEEP; execution < EXECUTIONS; execution++) {
        if (costs[execution] < costs[best]) best = execution;
        if (has_layout(run, execution) && costs[execution] < costs[best_at_hand]) best_at_hand = execution;
    }
    if (best == best_at_hand) return best;
    /* Where ids have locality, edges join nearby vertices, so a frontier that is tiny will stay small for long. */
    const bool spreads_slowly = run->graph->summary.has_locality && costs[best] * tiny_share < costs[EXECUTE_SWEEP];
    const bool may_last = run->options.max_steps == 0 || (double)run->options.max_steps > 2 * layout_costs[best];
    if (best == EXECUTE_PUSH && spreads_slowly && may_last) return best;
    double *missed = &run->history.missed_savings[best];
    *missed += (costs[best_at_hand] - costs[best]) / costs[EXECUTE_SWEEP];
    return *missed > layout_costs[best] ? best : best_at_hand;
}

step_execution barge_engine_choose(engine_run *run) {
    if (run->report.on_gpu || run->options.steps == BARGE_STEPS_DENSE) return EXECUTE_SWEEP;
    if (run->options.steps == BARGE_STEPS_SPARSE) return EXECUTE_PUSH;
    if (run->options.steps == BARGE_STEPS_PULL) return EXECUTE_PULL;
    run->history.last = cheapest(run);
    run->history.active_before = run->tally.active;
    return run->history.last;
}
