/* Vector kernels for edge lists. Their plain counterparts are in edge_parser.c and edge_row.c. */
#ifndef BARGE_EDGE_KERNELS_H
#define BARGE_EDGE_KERNELS_H

#include "edge_row.h"

enum { WINDOW_BYTES = 8192, LINE_ENDS_CAPACITY = WINDOW_BYTES + 64 };

/* Lists where `line_end` is among at most WINDOW_BYTES, and returns how often. */
typedef size_t line_finder(const char *text, size_t bytes, char line_end, uint16_t *ends);
line_finder barge_find_lines_avx2, barge_find_lines_avx512;

/* Converts the rows that end at `ends`, the first of which starts at `start`, up to one that is not two ids of up to 15
 * digits and plain numbers, singly separated. Returns how many it converted. */
size_t barge_convert_rows_avx2(const char *text, size_t start, const uint16_t *ends, size_t count, row_shape shape,
                               barge_edge *edges);

#endif
