/* A round of colouring (Orzan, 2004), in both directions and with random colours. Each vertex learns the lowest colour
 * that reaches it, and the lowest that it reaches. All of a component learn the same two, so an edge between different
 * pairs is on no cycle. Where the two are equal, the vertex is in the component of that colour's own vertex.
 *
 * Ids as colours would find one component a round on a chain. Random ones split it as quicksort's pivots do. */
#include "stages.h"

#include <barge/sets.h>

typedef uint64_t color_state, color_message;

BARGE_FN bool color_start(color_state *color, barge_vertex vertex, barge_step *step BARGE_UNUSED) {
    *color = barge_mix(vertex.id + 1); /* no two are equal */
    return true;
}

BARGE_FN color_message color_emit(const color_state *color, barge_vertex vertex BARGE_UNUSED) { return *color; }
BARGE_FN color_message color_identity(void) { return UINT64_MAX; }
BARGE_FN color_message color_combine(color_message a, color_message b) { return a < b ? a : b; }

BARGE_FN bool color_update(color_state *color, color_message lowest, barge_vertex vertex BARGE_UNUSED,
                           barge_step *step BARGE_UNUSED) {
    if (lowest >= *color) return false;
    *color = lowest;
    return true;
}

#define BARGE_PROGRAM color
#include <barge/program.inc>

/* Joins the vertices of each component that was found, to learn its lowest id. The others stay alone. */
static barge_status label_components(barge_graph *graph, const barge_adjacency *out, const finding *found,
                                     uint64_t *labels) {
    __attribute__((cleanup(barge_sets_release))) barge_sets sets = {0};
    BARGE_TRY(barge_sets_create(out, &sets));
    for (uint32_t slot = 0; slot < barge_graph_slots(graph); slot++) {
        if (!is_final(&found[slot])) continue;
        for (uint64_t edge = out->starts[slot]; edge < out->starts[slot + 1]; edge++)
            if (is_same_part(&found[slot], &found[out->targets[edge]]))
                barge_sets_join(&sets, slot, &out->targets[edge], 1);
    }
    return barge_sets_label(&sets, BARGE_NOWHERE, labels);
}

barge_status barge_scc_color(barge_graph *graph, const barge_adjacency *out, uint64_t max_steps, finding *found,
                             bool *is_filled) {
    const uint32_t slots = barge_graph_slots(graph);
    BARGE_SCOPED uint64_t *values = barge_allocate(barge_graph_context(graph), slots, sizeof *values);
    for (int side = 0; side < 2; side++) {
        const barge_program_options options = {.max_steps = max_steps, .flow = side ? BARGE_BACKWARD : BARGE_FORWARD};
        barge_program_report report;
        BARGE_TRY(color_run(graph, &options, values, &report));
        *is_filled = report.halted;
        if (!report.halted) return BARGE_OK;
        for (uint32_t slot = 0; slot < slots; slot++) found[slot].part[side] = values[slot];
    }
    BARGE_TRY(barge_ghosts_fetch(out, found, sizeof *found));
    BARGE_TRY(label_components(graph, out, found, values));
    for (uint32_t slot = 0; slot < slots; slot++) found[slot].label = values[slot];
    return BARGE_OK;
}
