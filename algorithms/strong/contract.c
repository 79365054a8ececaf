/* Shrinks a graph to what is not yet known of its components. Vertices with one label become one vertex, and the edges
 * that can be on no cycle are left out. */
#include "stages.h"

#include <omp.h>

enum { CHUNK_SLOTS = 4096, BATCH_EDGES = 256 };

static void add_edges(barge_builder *builder, int worker, const barge_adjacency *out, const finding *found,
                      size_t first, size_t end, bool *has_edge) {
    barge_edge batch[BATCH_EDGES];
    size_t count = 0;
    for (size_t slot = first; slot < end; slot++) {
        if (is_final(&found[slot])) continue;
        for (uint64_t edge = out->starts[slot]; edge < out->starts[slot + 1]; edge++) {
            const finding *target = &found[out->targets[edge]];
            if (target->label == found[slot].label || !is_same_part(target, &found[slot])) continue;
            has_edge[slot] = true;
            const barge_edge kept = {.source = found[slot].label, .target = target->label};
            /* Two large components are mostly joined many times in a row. */
            if (count > 0 && batch[count - 1].source == kept.source && batch[count - 1].target == kept.target) continue;
            batch[count++] = kept;
            if (count < BATCH_EDGES) continue;
            barge_builder_add(builder, worker, batch, NULL, count);
            count = 0;
        }
    }
    barge_builder_add(builder, worker, batch, NULL, count);
}

barge_status barge_scc_contract(barge_graph *graph, const barge_adjacency *out, finding *found, bool *has_edge,
                                barge_graph **rest) {
    barge_context *context = barge_graph_context(graph);
    const size_t slots = barge_graph_slots(graph);
    BARGE_TRY(barge_ghosts_fetch(out, found, sizeof *found));
    const barge_graph_options options = {.repeats = BARGE_KEEP_LARGEST, .arrangement = {.layouts = BARGE_OUT_ROWS}};
    barge_builder *builder = NULL;
    BARGE_TRY(barge_builder_create(context, &options, &builder));
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, out->starts[slots]))
    for (size_t first = 0; first < slots; first += CHUNK_SLOTS) {
        const size_t end = first + CHUNK_SLOTS < slots ? first + CHUNK_SLOTS : slots;
        add_edges(builder, omp_get_thread_num(), out, found, first, end, has_edge);
    }
    return barge_builder_finish(builder, rest);
}
