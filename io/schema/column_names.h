/* What the names in a header say. Letter case and punctuation do not count. */
#ifndef BARGE_COLUMN_NAMES_H
#define BARGE_COLUMN_NAMES_H

#include "sample.h"

typedef enum column_meaning {
    MEANS_SOURCE,
    MEANS_TARGET,
    MEANS_WEIGHT,
    MEANS_TYPE,
    MEANS_ID,     /* a vertex, wherever the column stands */
    MEANS_VERTEX, /* a vertex, in the first column */
    MEANS_USER,
    MEANS_ITEM,
    MEANS_QUERY,
    MEANS_SEED, /* in a table of queries, besides the words for a vertex and an item */
    MEANINGS
} column_meaning;

typedef struct column_match {
    uint32_t column; /* or NO_COLUMN */
    bool has_equal;  /* another name matches as well */
} column_match;

column_match barge_find_familiar(cell_list names, column_meaning meaning);
column_match barge_find_named(cell_list names, barge_text name);

/* How surely two names are those of the ends, from the least. */
typedef enum pair_kind {
    PAIR_LETTERS,  /* u and v, gene_a and gene_b: these do not show that the row is a header */
    PAIR_TWINS,    /* Person1Id and Person2Id */
    PAIR_INTERVAL, /* start and end, which may also be times */
    PAIR_WORDS,    /* sender and receiver, from_address and to_address */
    PAIR_CERTAIN   /* source and target */
} pair_kind;

typedef struct named_pair {
    uint32_t source, target;
    pair_kind kind;
} named_pair;

enum { MOST_PAIRS = 8 };

typedef struct pair_list {
    size_t count;
    named_pair pairs[MOST_PAIRS];
} pair_list;

/* The pairs of columns whose names suit the ends. A certain pair comes alone. */
pair_list barge_find_pairs(cell_list names);

/* Whether the name is one that tools give to row numbers. */
bool barge_names_row_numbers(barge_text name);

/* Whether the name is that of a time, or of something measured. */
bool barge_names_time(barge_text name);
bool barge_names_measure(barge_text name);

#endif
