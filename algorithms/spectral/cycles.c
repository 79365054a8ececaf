/* A graph's eigenvalues are those of its strong components, each taken alone. Edges between components change none of
 * them, but can make iteration all but useless: a long path mimics any eigenvalue for as many steps as it has edges,
 * and if one component with the largest eigenvalue reaches another, the error after k steps is 1/k.
 *
 * So these functions work on a copy without those edges. A leading eigenvector of the whole graph is zero except on and
 * after the leading components that reach no other (Rothblum, "Algebraic Eigenspaces of Nonnegative Matrices", 1975),
 * and an iteration that starts on just those converges as usual. */
#include "cycles.h"

#include <barge/algorithms.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/program.h>

#include <float.h>

/* In the copy's unit eigenvector, found to the first error, only leading components have an entry above the second. */
static const double copy_tolerance = 1e-9, least_leading_entry = 1e-7;

/* Copies the vertices, and the edges of positive weight; only those within one of `components`, if that is given. It
 * has a label for each target number. */
static barge_status copy_edges(barge_graph *graph, const barge_adjacency *out, const uint64_t *components,
                               barge_graph **copy) {
    const barge_graph_options options = {.weighted = barge_graph_summarize(graph).weighted};
    const uint64_t *ids = barge_graph_ids(graph);
    barge_builder *builder = NULL;
    BARGE_TRY(barge_builder_create(barge_graph_context(graph), &options, &builder));
    barge_builder_add_vertices(builder, 0, ids, barge_graph_slots(graph));
    enum { BATCH = 512 };
    barge_edge edges[BATCH];
    double weights[BATCH];
    size_t count = 0;
    for (uint32_t slot = 0; slot < barge_graph_slots(graph); slot++) {
        for (uint64_t edge = out->starts[slot]; edge < out->starts[slot + 1]; edge++) {
            edges[count] = (barge_edge){.source = ids[slot], .target = barge_edge_target(out, edge).id};
            weights[count] = barge_edge_weight(out, edge);
            if (weights[count] > 0 && (!components || components[out->targets[edge]] == components[slot])) count++;
            if (count < BATCH) continue;
            barge_builder_add(builder, 0, edges, weights, count);
            count = 0;
        }
    }
    barge_builder_add(builder, 0, edges, weights, count);
    return barge_builder_finish(builder, copy);
}

/* Takes 8 bytes for each vertex from a copy's slots to the graph's. */
static barge_status from_copy(barge_graph *copy, const void *values, const barge_graph *graph, void *found) {
    return barge_graph_lookup(copy, values, sizeof(uint64_t), barge_graph_ids(graph), barge_graph_slots(graph), found);
}

/* The caller frees `*components`, which has a label for each target number of `out`. */
static barge_status find_components(barge_graph *graph, barge_adjacency *out, uint64_t **components) {
    barge_context *context = barge_graph_context(graph);
    BARGE_TRY(barge_graph_adjacency(graph, out));
    if (out->weights && !(out->lightest >= 0 && out->heaviest <= DBL_MAX))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the weights must be finite, and not negative");
    *components = barge_allocate(context, out->target_count, sizeof **components);
    BARGE_TRY(barge_agree(context, "finding the strong components"));
    if (barge_graph_summarize(graph).weighted && out->lightest == 0) {
        BARGE_SCOPED_GRAPH barge_graph *positive = NULL;
        BARGE_TRY(copy_edges(graph, out, NULL, &positive));
        BARGE_SCOPED uint64_t *labels = barge_allocate(context, barge_graph_slots(positive), sizeof *labels);
        BARGE_TRY(barge_agree(context, "finding the strong components"));
        BARGE_TRY(barge_scc(positive, labels));
        BARGE_TRY(from_copy(positive, labels, graph, *components));
    } else {
        BARGE_TRY(barge_scc(graph, *components));
    }
    return barge_ghosts_fetch(out, *components, sizeof **components);
}

barge_status barge_is_strongly_connected(barge_graph *graph, bool *is_connected) {
    barge_context *context = barge_graph_context(graph);
    *is_connected = barge_graph_summarize(graph).vertices <= 1;
    /* Most directed graphs have a dead end, which settles it at no cost. */
    const uint32_t *degrees = barge_graph_out_degrees(graph);
    const uint32_t slots = barge_graph_slots(graph);
    uint64_t dead_ends = 0;
    for (uint32_t slot = 0; slot < slots; slot++) dead_ends += degrees[slot] == 0;
    BARGE_TRY(barge_reduce(context, &dead_ends, 1, BARGE_UINT64, BARGE_SUM));
    if (dead_ends > 0) return BARGE_OK;

    barge_adjacency out;
    BARGE_SCOPED uint64_t *components = NULL;
    BARGE_TRY(find_components(graph, &out, &components));
    const uint64_t *ids = barge_graph_ids(graph);
    uint64_t count = 0;
    for (uint32_t slot = 0; slot < slots; slot++) count += components[slot] == ids[slot];
    BARGE_TRY(barge_reduce(context, &count, 1, BARGE_UINT64, BARGE_SUM));
    *is_connected = count <= 1;
    return BARGE_OK;
}

/* Fills `vector`, unless it is null, with the leading eigenvector of the edges within components. */
static barge_status solve_within_components(barge_graph *graph, const barge_leading_options *options,
                                            uint64_t **components, double *vector, double *eigenvalue) {
    barge_context *context = barge_graph_context(graph);
    barge_adjacency out;
    BARGE_TRY(find_components(graph, &out, components));
    BARGE_SCOPED_GRAPH barge_graph *copy = NULL;
    BARGE_TRY(copy_edges(graph, &out, *components, &copy));
    *eigenvalue = 0;
    if (barge_graph_summarize(copy).arcs == 0) return BARGE_OK;

    BARGE_SCOPED double *values = barge_allocate(context, barge_graph_slots(copy), sizeof *values);
    BARGE_TRY(barge_agree(context, "solving within the strong components"));
    BARGE_TRY(barge_leading_vector(copy, options, values, eigenvalue, NULL));
    return options->eigenvalue_only ? BARGE_OK : from_copy(copy, values, graph, vector);
}

barge_status barge_largest_eigenvalue(barge_graph *graph, double tolerance, double *eigenvalue) {
    const barge_leading_options options = {
        .iteration.tolerance = tolerance, .eigenvalue_only = true, .from_ones = true};
    BARGE_SCOPED uint64_t *components = NULL;
    return solve_within_components(graph, &options, &components, NULL, eigenvalue);
}

/* A vertex program, in which each vertex learns the lowest and highest label of the leading components that it reaches.
 * The caller sets the states. */
typedef struct reach_state {
    uint64_t lowest, highest;
} reach_state, reach_message;

BARGE_FN reach_message reach_identity(void) { return (reach_message){.lowest = UINT64_MAX, .highest = 0}; }

BARGE_FN reach_message reach_combine(reach_message a, reach_message b) {
    return (reach_message){.lowest = a.lowest < b.lowest ? a.lowest : b.lowest,
                           .highest = a.highest > b.highest ? a.highest : b.highest};
}

BARGE_FN bool reach_start(reach_state *state, barge_vertex v BARGE_UNUSED, barge_step *step BARGE_UNUSED) {
    return state->lowest <= state->highest;
}

BARGE_FN reach_message reach_emit(const reach_state *state, barge_vertex v BARGE_UNUSED) { return *state; }

BARGE_FN reach_message reach_along(reach_message labels, double weight, const void *parameters BARGE_UNUSED) {
    return weight > 0 ? labels : reach_identity();
}

BARGE_FN bool reach_update(reach_state *state, reach_message labels, barge_vertex v BARGE_UNUSED,
                           barge_step *step BARGE_UNUSED) {
    const bool is_news = labels.lowest < state->lowest || labels.highest > state->highest;
    *state = reach_combine(*state, labels);
    return is_news;
}

#define BARGE_PROGRAM reach
#define BARGE_WEIGHTED
#include <barge/program.inc>

barge_status barge_start_from_cycles(barge_graph *graph, double *start, leading_components *found) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    const barge_leading_options within = {.iteration.tolerance = copy_tolerance, .from_ones = true};
    BARGE_SCOPED uint64_t *components = NULL;
    double eigenvalue = 0;
    BARGE_TRY(solve_within_components(graph, &within, &components, start, &eigenvalue));
    *found = NO_CYCLE;
    if (eigenvalue == 0) return BARGE_OK;

    BARGE_SCOPED reach_state *reached = barge_allocate(context, slots, sizeof *reached);
    BARGE_TRY(barge_agree(context, "finding the last leading components"));
    for (uint32_t slot = 0; slot < slots; slot++) {
        const reach_state own = {.lowest = components[slot], .highest = components[slot]};
        reached[slot] = start[slot] > least_leading_entry ? own : reach_identity();
    }
    const barge_program_options backward = {.flow = BARGE_BACKWARD, .steps = BARGE_STEPS_SPARSE};
    BARGE_TRY(reach_run(graph, &backward, reached, NULL));
    reach_state last = reach_identity();
    for (uint32_t slot = 0; slot < slots; slot++) {
        if (reached[slot].lowest == components[slot] && reached[slot].highest == components[slot])
            last = reach_combine(last, reached[slot]);
        else
            start[slot] = 0;
    }
    BARGE_TRY(barge_reduce(context, &last.lowest, 1, BARGE_UINT64, BARGE_MIN));
    BARGE_TRY(barge_reduce(context, &last.highest, 1, BARGE_UINT64, BARGE_MAX));
    *found = last.lowest < last.highest ? SEVERAL_LEADING : ONE_LEADING;
    return BARGE_OK;
}
