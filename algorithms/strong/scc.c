/* Strongly connected components. No one method suits all graphs: searches from a pivot are parallel, but take a step
 * for each link of a long chain, and Tarjan's is linear whatever the shape, but sees one rank. So they take turns, much
 * as in the Multistep method (Slota, Rajamanickam and Madduri, 2014):
 *
 *   1. If ids have no locality, two searches from a hub find the giant component.
 *   2. Each rank runs Tarjan's search over its own edges. On one rank, that is the end.
 *   3. A graph that seems acyclic is trimmed. It is then contracted to the edges that are still in doubt.
 *   4. While those are more than one rank's share, a round of colouring shrinks them again.
 *   5. Each weak component of what is left goes to one rank, for Tarjan's search.
 *
 * A deep graph goes to stage 5 early, to spare it the steps, unless it is too large for that. */
#include "strong.h"

#include "stages.h"

static const uint64_t usual_few_arcs = 1 << 20;  /* gathering these takes less time than a round of colouring */
static const uint64_t usual_most_arcs = 1 << 26; /* at worst a few GiB on one rank */

static barge_status by_weak_component(barge_graph *graph, barge_assignment *assignment) {
    const uint32_t slots = barge_graph_slots(graph);
    BARGE_SCOPED uint64_t *components = barge_allocate(barge_graph_context(graph), slots, sizeof *components);
    BARGE_TRY(barge_wcc(graph, components));
    for (uint32_t slot = 0; slot < slots; slot++)
        assignment->owners[slot] = (uint32_t)(barge_mix(components[slot]) % assignment->parts);
    return BARGE_OK;
}

/* Stages 1 and 2, the first only if there is an `is_giant` to fill. */
static barge_status solve_locally(barge_graph *graph, const barge_adjacency *out, uint8_t *is_giant, uint32_t *leaders,
                                  uint64_t *labels) {
    uint64_t giant = 0;
    if (is_giant) BARGE_TRY(barge_scc_find_giant(graph, out, is_giant, &giant));
    BARGE_TRY(barge_scc_tarjan(graph, out, is_giant, leaders));
    const uint32_t slots = barge_graph_slots(graph);
    const uint64_t *ids = barge_graph_ids(graph);
#pragma omp parallel for schedule(static) num_threads(barge_team(barge_graph_context(graph), slots))
    for (uint32_t slot = 0; slot < slots; slot++)
        labels[slot] = is_giant && is_giant[slot] ? giant : ids[leaders[slot]];
    return BARGE_OK;
}

static barge_status solve_contracted(barge_graph *graph, const barge_adjacency *out, barge_scc_limits limits,
                                     finding *found, const uint32_t *leaders, uint64_t *labels);

/* Stages 4 and 5. The graph may get new slots, so this allocates the `*labels`, which the caller frees. */
// NOLINTNEXTLINE(misc-no-recursion): a level for each round of colouring, of which there are about log(vertices)
static barge_status solve_rest(barge_graph *rest, barge_scc_limits limits, uint64_t **labels) {
    barge_context *context = barge_graph_context(rest);
    const uint64_t arcs = barge_graph_summarize(rest).arcs;
    barge_adjacency out;
    if (arcs > limits.few_arcs) {
        BARGE_TRY(barge_graph_adjacency(rest, &out));
        BARGE_SCOPED finding *found = barge_allocate(context, out.target_count, sizeof *found);
        bool is_filled = false;
        BARGE_TRY(barge_scc_color(rest, &out, arcs > limits.most_arcs ? 0 : MOST_SEARCH_STEPS, found, &is_filled));
        if (is_filled) {
            *labels = barge_allocate(context, barge_graph_slots(rest), sizeof **labels);
            return solve_contracted(rest, &out, limits, found, NULL, *labels);
        }
    }
    BARGE_TRY(barge_graph_partition(rest, by_weak_component, NULL));
    BARGE_TRY(barge_graph_adjacency(rest, &out));
    *labels = barge_allocate(context, barge_graph_slots(rest), sizeof **labels);
    BARGE_SCOPED uint32_t *leaders = barge_allocate(context, barge_graph_slots(rest), sizeof *leaders);
    return solve_locally(rest, &out, NULL, leaders, *labels);
}

/* Stage 3, and the way back from it. Vertices whose labels are not final have `leaders`, or else are all alone. */
// NOLINTNEXTLINE(misc-no-recursion): as above
static barge_status solve_contracted(barge_graph *graph, const barge_adjacency *out, barge_scc_limits limits,
                                     finding *found, const uint32_t *leaders, uint64_t *labels) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    BARGE_SCOPED bool *is_open = barge_allocate_zeroed(context, slots, sizeof *is_open);
    BARGE_SCOPED_GRAPH barge_graph *rest = NULL;
    BARGE_TRY(barge_scc_contract(graph, out, found, is_open, &rest));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): that collective has reported any failed allocation
    for (uint32_t slot = 0; slot < slots; slot++) labels[slot] = found[slot].label;
    if (barge_graph_summarize(rest).arcs == 0) return BARGE_OK;
    BARGE_SCOPED uint64_t *labels_of_rest = NULL;
    BARGE_TRY(solve_rest(rest, limits, &labels_of_rest));

    /* Only a vertex with an out-edge can be on a cycle of the rest. A leader asks for its whole group. */
    for (uint32_t slot = 0; leaders && slot < slots; slot++) {
        if (!is_open[slot]) continue;
        is_open[slot] = false;
        is_open[leaders[slot]] = true;
    }
    BARGE_SCOPED uint64_t *asked = barge_allocate(context, slots, sizeof *asked);
    BARGE_SCOPED uint64_t *answers = barge_allocate(context, slots, sizeof *answers);
    BARGE_TRY(barge_agree(context, __func__));
    size_t count = 0;
    for (uint32_t slot = 0; slot < slots; slot++)
        if (is_open[slot]) asked[count++] = labels[slot];
    BARGE_TRY(barge_graph_lookup(rest, labels_of_rest, sizeof *answers, asked, count, answers));
    count = 0;
    for (uint32_t slot = 0; slot < slots; slot++)
        if (is_open[slot]) labels[slot] = answers[count++];
    for (uint32_t slot = 0; leaders && slot < slots; slot++)
        if (!is_final(&found[slot])) labels[slot] = labels[leaders[slot]];
    return BARGE_OK;
}

barge_status barge_scc_within(barge_graph *graph, barge_scc_limits limits, uint64_t *components) {
    barge_adjacency out;
    BARGE_TRY(barge_graph_adjacency(graph, &out));
    barge_context *context = barge_graph_context(graph);
    const barge_graph_summary summary = barge_graph_summarize(graph);
    const uint32_t slots = barge_graph_slots(graph);
    if (!components && slots > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_scc: `components` is null");
    const bool seeks_giant = !summary.has_locality && !summary.seems_acyclic;
    BARGE_SCOPED uint8_t *is_giant = seeks_giant ? barge_allocate_zeroed(context, out.target_count, 1) : NULL;
    BARGE_SCOPED uint32_t *leaders = barge_allocate(context, slots, sizeof *leaders);
    BARGE_TRY(barge_agree(context, "barge_scc"));
    uint64_t none;
    if (!components) components = &none; /* a rank without slots still takes part */
    BARGE_TRY(solve_locally(graph, &out, is_giant, leaders, components));
    if (summary.cut_arcs == 0) return barge_agree(context, "barge_scc");

    BARGE_SCOPED finding *found = barge_allocate(context, out.target_count, sizeof *found);
    BARGE_TRY(barge_agree(context, "barge_scc"));
    for (uint32_t slot = 0; slot < slots; slot++)
        found[slot] = (finding){.label = components[slot], .part = {0, is_giant && is_giant[slot] ? 0 : 1}};
    if (summary.seems_acyclic) BARGE_TRY(barge_scc_trim(graph, found));
    return solve_contracted(graph, &out, limits, found, leaders, components);
}

barge_status barge_scc(barge_graph *graph, uint64_t *components) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    const barge_graph_summary summary = barge_graph_summarize(graph);
    if (summary.undirected) return barge_wcc(graph, components);
    const uint64_t share = summary.arcs / (uint64_t)barge_ranks(barge_graph_context(graph));
    const barge_scc_limits limits = {.few_arcs = share > usual_few_arcs ? share : usual_few_arcs,
                                     .most_arcs = usual_most_arcs};
    return barge_scc_within(graph, limits, components);
}
