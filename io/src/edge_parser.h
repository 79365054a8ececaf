/* Turns whole lines of text into edges for a builder, checking every one. */
#ifndef BARGE_EDGE_PARSER_H
#define BARGE_EDGE_PARSER_H

#include "edge_row.h"

typedef struct edge_parser {
    barge_builder *builder;
    barge_simd simd;
    row_shape shape;
} edge_parser;

/* `text` is padded and ends with a line end. Returns how many lines were good: all, unless it fills `reason`. */
uint64_t barge_parse_edges(const edge_parser *parser, int worker, const char *text, size_t bytes, char *reason);

#endif
