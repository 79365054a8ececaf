/* Rows that list a vertex's neighbours. */
#include "row_parser.h"

#include <barge/detail/numbers.h>

static bool next_filled(const table_layout *layout, row_cursor *cursor, barge_text *text) {
    for (field found; barge_row_next(layout, cursor, &found);)
        if ((*text = barge_field_text(&found)).size > 0) return true;
    return false;
}

void barge_parse_adjacency_row(row_parser *parser, row_cursor *cursor) {
    barge_text vertex, neighbour;
    if (!next_filled(parser->layout, cursor, &vertex)) return;
    vertex.size -= vertex.size > 1 && vertex.bytes[vertex.size - 1] == ':';
    uint64_t neighbours = 0;
    while (next_filled(parser->layout, cursor, &neighbour)) {
        if (cursor->fields == 2 && barge_text_equal(neighbour, (barge_text){":", 1})) continue;
        if (!barge_take_edge(parser, vertex, neighbour, 1)) return;
        neighbours++;
    }
    if (cursor->unclosed) barge_refuse_row(parser, "a quote is not closed");
    if (neighbours == 0) barge_take_vertex(parser, vertex);
    parser->tally.counts[COUNT_ROWS] += neighbours;
}

/* Every edge is listed at both its ends. An undirected graph takes it once, and a sum of hashes checks the other. */
void barge_parse_metis_row(row_parser *parser, row_cursor *cursor) {
    const table_layout *layout = parser->layout;
    const uint64_t vertex = ++parser->vertex;
    for (barge_text text; next_filled(layout, cursor, &text);) {
        uint64_t neighbour = 0;
        double weight = 1;
        if (vertex > layout->highest_id)
            barge_refuse_row(
                parser, "there are more rows than the %llu vertices declared; if this is no METIS file, give --format",
                (unsigned long long)layout->highest_id);
        if (cursor->fields <= layout->vertex_fields && !has_met_bad_line(parser)) continue;
        if (has_met_bad_line(parser) || !barge_take_id(parser, text, &neighbour)) return;
        if (layout->has_edge_weights && !next_filled(layout, cursor, &text)) text.size = 0;
        if (layout->weighted && !barge_take_weight(parser, text, &weight)) return;

        uint64_t weight_bits;
        memcpy(&weight_bits, &weight, sizeof weight);
        const uint64_t hash =
            barge_mix(barge_mix(barge_mix(barge_min(vertex, neighbour)) + barge_max(vertex, neighbour)) + weight_bits);
        parser->tally.counts[COUNT_ASYMMETRY] += vertex < neighbour ? hash : vertex > neighbour ? -hash : 0;
        parser->tally.counts[COUNT_BELOW] += vertex > neighbour;
        parser->tally.counts[COUNT_ROWS]++;
        if (vertex <= neighbour || !parser->undirected)
            barge_take_integers(parser, (barge_edge){vertex, neighbour}, weight);
    }
}
