/* --restrict. The graph is built whole, and then again from the edges between declared vertices. That serves every
 * format alike, and needs no list of all declared vertices on any one rank. */
#include "graph_reader.h"

#include "build/build.h"
#include "ids/ids.h"

#include <barge/memory.h>

static barge_status replace(graph_reader *all, barge_graph **graph, const bool *kept, barge_arrangement arrangement) {
    barge_graph *smaller = NULL;
    BARGE_TRY(barge_graph_induce(*graph, kept, arrangement, &smaller));
    all->report.filtered_rows += (*graph)->summary.edges - smaller->summary.edges;
    barge_graph_destroy(*graph);
    *graph = smaller;
    return BARGE_OK;
}

/* A file declares only one side of a bipartite graph. The other keeps the vertices that still have an edge. */
static barge_status drop_stranded(graph_reader *all, barge_graph **graph, bool *kept) {
    const barge_graph *whole = *graph;
    barge_degrees degrees;
    BARGE_TRY(barge_graph_degrees(*graph, &degrees));
    for (uint32_t slot = 0; slot < whole->slots; slot++)
        kept[slot] = is_on_side(whole, whole->ids[slot], all->report.vertices_side) || degrees.in[slot] > 0 ||
                     degrees.out[slot] > 0;
    return replace(all, graph, kept, all->options.arrangement);
}

barge_status barge_restrict_graph(graph_reader *all, const barge_text *declared, size_t count, barge_graph **graph) {
    const barge_graph *whole = *graph;
    const barge_vertex_side side = all->report.vertices_side;
    const bool has_sides = whole->summary.bipartite, had_edges = whole->summary.edges > 0;
    BARGE_SCOPED barge_address *addresses = barge_allocate(all->context, count, sizeof *addresses);
    BARGE_SCOPED bool *kept = barge_allocate(all->context, whole->slots, sizeof *kept);
    BARGE_TRY(barge_graph_find_on(*graph, side, declared, count, addresses));
    for (uint32_t slot = 0; slot < whole->slots; slot++) kept[slot] = !is_on_side(whole, whole->ids[slot], side);
    BARGE_TRY(barge_mark_vertices(whole, addresses, count, true, kept));
    BARGE_TRY(replace(all, graph, kept, has_sides ? as_built() : all->options.arrangement));
    if (has_sides) BARGE_TRY(drop_stranded(all, graph, kept));
    if (had_edges && (*graph)->summary.edges == 0)
        barge_fail(all->context, BARGE_ERROR_INPUT,
                   "%s: --restrict leaves no edge; spell the declared vertices as the edges do", all->first_name);
    return barge_agree(all->context, "restricting a graph");
}
