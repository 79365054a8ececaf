/* Most graphs of small diameter have one giant component. It is what a hub reaches and is reached by (Fleischer,
 * Hendrickson and Pinar, 2000), which all threads and ranks find together, and without the in-edges. */
#include "stages.h"

typedef uint8_t reach_state, reach_message;

BARGE_FN bool reach_start(reach_state *is_reached, barge_vertex vertex, barge_step *step BARGE_UNUSED) {
    *is_reached = vertex.id == *(const uint64_t *)vertex.parameters;
    return *is_reached;
}

BARGE_FN reach_message reach_emit(const reach_state *state BARGE_UNUSED, barge_vertex vertex BARGE_UNUSED) { return 1; }
BARGE_FN reach_message reach_identity(void) { return 0; }
BARGE_FN reach_message reach_combine(reach_message a, reach_message b) { return a | b; }
BARGE_FN bool reach_is_settled(const reach_state *is_reached, reach_message so_far) { return *is_reached | so_far; }

BARGE_FN bool reach_update(reach_state *is_reached, reach_message arrived, barge_vertex vertex BARGE_UNUSED,
                           barge_step *step BARGE_UNUSED) {
    *is_reached = arrived;
    return arrived;
}

#define BARGE_PROGRAM reach
#define BARGE_SETTLES
#include <barge/program.inc>

/* The vertex with the most out-edges, among the targets of a sample of edges, which have in-edges too. */
static barge_status choose_hub(barge_graph *graph, const barge_adjacency *out, uint64_t *hub) {
    const uint64_t samples = 1024;
    const uint32_t slots = barge_graph_slots(graph);
    const uint32_t *degrees = barge_graph_out_degrees(graph);
    uint64_t degree = 0;
    for (uint64_t edge = 0; edge < out->starts[slots]; edge += 1 + out->starts[slots] / samples) {
        const uint32_t target = out->targets[edge];
        if (target >= slots || degrees[target] <= degree) continue;
        degree = degrees[target];
        *hub = barge_graph_ids(graph)[target];
    }
    uint64_t highest = degree;
    BARGE_TRY(barge_reduce(barge_graph_context(graph), &highest, 1, BARGE_UINT64, BARGE_MAX));
    if (degree < highest) *hub = 0;
    return barge_reduce(barge_graph_context(graph), hub, 1, BARGE_UINT64, BARGE_MAX);
}

/* A vertex that the hub reaches is a member if it has an edge to one. Returns how many have joined. A thread may or may
 * not see those of others, which changes only the number of passes. */
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in function writes through it
static uint64_t admit(barge_graph *graph, const barge_adjacency *out, reach_state *is_candidate, uint8_t *is_member) {
    const uint32_t slots = barge_graph_slots(graph);
    uint64_t joined = 0;
#pragma omp parallel for schedule(dynamic, 4096) reduction(+ : joined)                                                 \
    num_threads(barge_team(barge_graph_context(graph), out->starts[slots]))
    for (uint32_t slot = 0; slot < slots; slot++) {
        if (!is_candidate[slot]) continue;
        for (uint64_t edge = out->starts[slot]; edge < out->starts[slot + 1]; edge++) {
            if (!__atomic_load_n(&is_member[out->targets[edge]], __ATOMIC_RELAXED)) continue;
            __atomic_store_n(&is_member[slot], 1, __ATOMIC_RELAXED);
            is_candidate[slot] = 0;
            joined++;
            break;
        }
    }
    return joined;
}

barge_status barge_scc_find_giant(barge_graph *graph, const barge_adjacency *out, uint8_t *is_member, uint64_t *label) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    const uint64_t *ids = barge_graph_ids(graph);
    BARGE_SCOPED reach_state *is_reached = barge_allocate(context, slots, sizeof *is_reached);
    uint64_t hub = 0;
    BARGE_TRY(choose_hub(graph, out, &hub));
    const barge_program_options forward = {
        .parameters = &hub, .max_steps = MOST_SEARCH_STEPS, .steps = BARGE_STEPS_SPARSE};
    barge_program_report report;
    BARGE_TRY(reach_run(graph, &forward, is_reached, &report));
    if (!report.halted) return BARGE_OK;

    for (uint32_t slot = 0; slot < slots; slot++) is_member[slot] = ids[slot] == hub;
    uint64_t joined = 1;
    for (int pass = 0; joined > 0 && pass < MOST_SEARCH_STEPS; pass++) {
        BARGE_TRY(barge_ghosts_fetch(out, is_member, sizeof *is_member));
        joined = admit(graph, out, is_reached, is_member);
        BARGE_TRY(barge_reduce(context, &joined, 1, BARGE_UINT64, BARGE_SUM));
    }
    if (joined > 0) memset(is_member, 0, out->target_count);
    uint64_t lowest = UINT64_MAX;
    for (uint32_t slot = 0; slot < slots; slot++) lowest = is_member[slot] && ids[slot] < lowest ? ids[slot] : lowest;
    *label = lowest;
    return barge_reduce(context, label, 1, BARGE_UINT64, BARGE_MIN);
}
