/* The evidence that the checks of this module share. */
#ifndef BARGE_PROFILE_H
#define BARGE_PROFILE_H

#include "schema.h"

/* What nine cells in ten of a column hold. */
typedef enum column_kind { HOLDS_NAMES, HOLDS_INTEGERS, HOLDS_FRACTIONS, HOLDS_TIMES, HOLDS_GAPS, KINDS } column_kind;

typedef struct column_profile {
    uint32_t column;
    column_kind kind;
    bool is_unique;      /* no value comes twice */
    bool is_sorted;      /* integers that never fall */
    bool has_few_values; /* as a rating or a category has */
    bool is_unix_time;   /* integers in the range of seconds, or their thousandths and so on, since 1970 */
    value_set values;
} column_profile;

column_kind barge_column_kind(const row_sample *sample, uint32_t column);
void barge_profile(const row_sample *sample, uint32_t column, column_profile *profile);

static inline bool can_hold_ids(column_kind kind) { return kind == HOLDS_NAMES || kind == HOLDS_INTEGERS; }

/* How much two columns look like draws from one set of vertices. Shares run from 0 to 1. */
typedef struct likeness {
    size_t shared;     /* distinct values that both have */
    double of_smaller; /* those, as a share of the column that has fewer */
    double of_larger;
    /* For integers, the Kolmogorov-Smirnov distance between their distinct values, and otherwise 1. It still speaks in
     * a graph so large that the sample meets no vertex twice. */
    double distance;
} likeness;

likeness barge_likeness(const column_profile *a, const column_profile *b);

/* Whether most of a column is arrows, or words such as "pp" and "part_of" that say what an edge is. */
bool barge_holds_relation_words(const row_sample *sample, uint32_t column);

/* The rows in which two columns have the same text. */
size_t barge_count_loops(const row_sample *sample, uint32_t column, uint32_t other);

/* Refuse rows that are no edges at all. */
bool barge_check_shape(const row_sample *sample, const column_choice *chosen, bool by_blanks, refusal *why);
bool barge_check_not_vertices(const row_sample *sample, const column_choice *chosen, refusal *why);
bool barge_check_brackets(const row_sample *sample, const column_choice *chosen, refusal *why);

/* Finds the column that a flag asks for, by name or number. */
bool barge_choose_asked(const row_sample *sample, barge_text asked, uint32_t *column, refusal *why);

/* The same for a flag that may be null; the header then decides, or `*column` is NO_COLUMN. */
bool barge_choose_by_meaning(const row_sample *sample, const char *asked, column_meaning meaning, uint32_t *column,
                             refusal *why);

/* How many columns at the left hold row numbers, leaving at least `needed`. */
uint32_t barge_count_index_columns(const row_sample *sample, uint32_t needed);

#endif
