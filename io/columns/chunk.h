/* A chunk is the part of one column that lies in one batch. Its cells are read where they lie, one at a time or, for
 * the usual types, many at once. All calls are local and may come from any thread. */
#ifndef BARGE_CHUNK_H
#define BARGE_CHUNK_H

#include "types.h"

typedef struct value_array {
    value_type type;
    size_t length;
    const char *values; /* the first; for booleans, the bitmap */
    ptrdiff_t stride;
    const uint8_t *validity;    /* a bitmap, or null if no value is null */
    size_t first_bit;           /* in both bitmaps */
    const void *const *strings; /* the buffers that offsets and views point into */
} value_array;

typedef struct column_chunk {
    value_array values;  /* by row, or the dictionary */
    value_array indices; /* by row; of VALUE_OTHER if there is no dictionary */
} column_chunk;

/* `first` is the offset of the batch that `array` is a child of. */
column_chunk barge_chunk_of_arrow(column_type type, const struct ArrowArray *array, size_t first);
column_chunk barge_chunk_of_array(const barge_array *array, size_t rows);

static inline bool is_encoded(const column_chunk *chunk) { return chunk->indices.type.kind != VALUE_OTHER; }

#define NULL_CELL SIZE_MAX

/* Where a row's value is in `values`, or NULL_CELL. */
size_t barge_cell_place(const column_chunk *chunk, size_t row);

/* Room for a value that is not stored as text. */
typedef struct cell_buffer {
    char bytes[48];
} cell_buffer;

/* A value as it would stand in a text file: true, 2.5, 2024-01-31 12:00:00 (in UTC). */
barge_text barge_value_text(const value_array *values, size_t place, cell_buffer *buffer);

/* The same for a row. Its bytes are null if the cell is. */
barge_text barge_cell_text(const column_chunk *chunk, size_t row, cell_buffer *buffer);

/* The texts of `count` rows of a column that holds_text. False, for the caller to go row by row, unless they are all
 * there and have no dictionary. */
bool barge_cells_to_texts(const column_chunk *chunk, size_t first, size_t count, barge_text *texts);

/* Holds every integer of 64 bits, with or without a sign, and Arrow's decimals. */
__extension__ typedef __int128 wide_integer;

/* False for a fraction, and for a float so large that it may have been rounded. */
bool barge_value_integer(const value_array *values, size_t place, wide_integer *integer);

barge_text barge_integer_text(wide_integer integer, cell_buffer *buffer);

/* For numbers and booleans. */
double barge_value_number(const value_array *values, size_t place);

/* Writes the ids of `count` rows, less `offset`, to every other item of `ids`. False unless all are whole numbers from
 * `offset` to highest_id(offset). */
bool barge_cells_to_ids(const column_chunk *chunk, size_t first, size_t count, int64_t offset, uint64_t *ids);

/* The same for both ends of the edges in those rows. */
bool barge_cells_to_edges(const column_chunk ends[2], size_t first, size_t count, int64_t offset, barge_edge *edges);

/* Negative ids come back with a sign, so the others must then fit that type too. */
static inline uint64_t highest_id(int64_t offset) { return offset < 0 ? INT64_MAX : UINT64_MAX; }

/* False unless all are numbers or booleans, finite and not negative. */
bool barge_cells_to_weights(const column_chunk *chunk, size_t first, size_t count, double *weights);

#endif
