/* A table while its columns are being collected, once its rows and their order are known. */
#ifndef BARGE_TABLE_DRAFT_H
#define BARGE_TABLE_DRAFT_H

#include "sorted_table.h"

#include "ids/ids.h"
#include "score_key.h"
#include "sort/sort.h"

typedef struct table_draft {
    barge_context *context;
    barge_graph *graph;
    barge_scores_options options; /* with the defaults filled in */
    sorted_table table;
    uint64_t eligible_rows; /* how many this rank would add, but for the options' `top` */

    barge_pair *pairs;        /* that the rows were sorted as, if they were */
    sorted_column vertices;   /* whose keys are the rows' ids */
    route path;               /* from the rows to their vertices' owners, once a column has been fetched */
    barge_address *asked_for; /* by that route, of this rank */
} table_draft;

/* Put before the declaration of a draft, to release it when it goes out of scope. */
#define SCOPED_DRAFT __attribute__((cleanup(barge_draft_release)))

void barge_draft_release(table_draft *draft);

/* All that follow are collective. The first makes room for the columns, which the others append.
 * In a bipartite graph a column of vertices brings another with their sides, for which there is room too. */
barge_status barge_draft_start(table_draft *draft, size_t most_columns);

/* Appends the rows' vertices. */
barge_status barge_draft_add_vertices(table_draft *draft);

/* Appends a column whose keys are ready, and belong to someone else. */
barge_status barge_draft_add_keys(table_draft *draft, sorted_column column);

/* Append a column that has a value for each row, or for each slot. */
barge_status barge_draft_add_by_row(table_draft *draft, const barge_column *column);
barge_status barge_draft_add_by_slot(table_draft *draft, const barge_column *column);

/* Sorts the vertices that the draft's options show, and collects all their `columns`. */
barge_status barge_draft_sort(table_draft *draft, const barge_column *columns, size_t column_count);

/* Null if memory has run out. The caller frees them. */
uint64_t *barge_list_keys(const table_draft *draft, const sorted_column *column);

static inline cell_kind kind_of_type(barge_column_type type) {
    switch (type) {
    case BARGE_COLUMN_DOUBLE:
    case BARGE_COLUMN_FLOAT:
    case BARGE_COLUMN_PERCENTILE: return CELL_REAL;
    case BARGE_COLUMN_INT64:
    case BARGE_COLUMN_INT32: return CELL_SIGNED;
    case BARGE_COLUMN_VERTEX: return CELL_VERTEX;
    case BARGE_COLUMN_TEXT: return CELL_TEXT;
    default: return CELL_UNSIGNED;
    }
}

static inline const void *value_at(const barge_column *column, size_t index, size_t bytes) {
    return (const char *)column->values + index * (column->stride ? column->stride : bytes);
}

#define VALUE_AT(type, column, index) (*(const type *)value_at(column, index, sizeof(type)))

/* Local. The keys of up to KEY_BATCH values of a column of numbers or vertices: those from `first` on, or else at the
 * slots of the addresses from `first` on. */
void barge_column_keys(const table_draft *draft, const barge_column *column, const barge_address *addresses,
                       size_t first, size_t count, uint64_t *keys);

#endif
