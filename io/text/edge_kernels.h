/* Kernels for edge lists. They take only rows that the general parser, in table_rows.c, would read the same way. */
#ifndef BARGE_EDGE_KERNELS_H
#define BARGE_EDGE_KERNELS_H

#include <barge/graph.h>

enum { WINDOW_BYTES = 8192, LINE_ENDS_CAPACITY = WINDOW_BYTES + 64 };

/* Lists where `line_end` is among at most WINDOW_BYTES, and returns how often. */
typedef size_t line_finder(const char *text, size_t bytes, char line_end, uint16_t *ends);
line_finder barge_find_lines_avx2, barge_find_lines_avx512;

/* The same for any of the `wanted` bytes. */
enum { MARK_KINDS = 4 };
size_t barge_find_marks_avx2(const char *text, size_t bytes, const char wanted[MARK_KINDS], uint16_t *marks);

typedef struct row_shape {
    char separator, prefix;
    uint32_t columns;       /* after the prefix */
    bool takes_points;      /* in weights */
    bool is_between_blanks; /* so any run of them separates, and a remark may follow */
} row_shape;

/* Converts the rows that end at `ends`, the first of which starts at `start`, up to one that is not two ids and plain
 * fields, singly separated. With `weights`, the first of those fields goes there. Returns how many it converted. */
size_t barge_convert_rows_avx2(const char *text, size_t start, const uint16_t *ends, size_t count, row_shape shape,
                               barge_edge *edges, double *weights);

/* The same for rows of just two ids of up to eight digits. It takes only whole groups of rows. */
enum { SHORT_ROW_GROUP = 4 };
size_t barge_convert_short_rows_avx2(const char *text, size_t start, const uint16_t *ends, size_t count, char separator,
                                     barge_edge *edges);

/* Converts a row of two ids and nothing else. Returns where the next row starts, or null if it is not one. */
const char *barge_convert_pair(const char *row, char separator, char line_end, barge_edge *edge);

#endif
