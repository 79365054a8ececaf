/* What the columns of a table mean, whatever format holds it: which are the ends, the weight and the filters, and what
 * a cell says as an id or a number. A format fills a sample with some of its rows as text, and asks for a choice.
 *
 * The policy is that a guess must be borne out by the sampled rows. Otherwise the table is refused, with the rows, the
 * cause and the flags that settle it. Everything here is local, and reads no file. */
#ifndef BARGE_SCHEMA_H
#define BARGE_SCHEMA_H

#include "cells.h"
#include "column_names.h"
#include "filters.h"
#include "sample.h"

#include <barge/read.h>

/* Columns count from 0, and are NO_COLUMN where there is none. In a table of vertices, `source` is the vertex, `target`
 * its label and `weight` its value. */
typedef struct column_choice {
    uint32_t source, target, weight;
    uint32_t direction; /* Gephi's, which says for each edge whether it is directed */
    uint32_t filters[BARGE_MOST_FILTERS];
    bool names_ends;       /* the flags or the header do; otherwise they are a guess */
    bool is_undirected;    /* by the direction column, in all sampled rows */
    bool mixes_directions; /* likewise */
} column_choice;

static inline column_choice no_columns(void) {
    return (column_choice){.source = NO_COLUMN, .target = NO_COLUMN, .weight = NO_COLUMN, .direction = NO_COLUMN};
}

static inline bool are_ends_given(const barge_read_options *options) { return options->source && options->target; }

/* Those that return bool are false after filling in `why`. */

/* Chooses from the flags, else from the header, else by position. */
bool barge_choose_edge_columns(const row_sample *sample, const barge_read_options *options, column_choice *chosen,
                               refusal *why);

/* Refuses chosen ends that the rows do not bear out. `by_blanks` says that names could have been split at spaces. */
bool barge_check_ends(const row_sample *sample, const barge_read_options *options, const column_choice *chosen,
                      bool by_blanks, refusal *why);

/* Whether the rows tell against a pair of columns that only a comment names as the ends. */
bool barge_first_columns_fit_better(const row_sample *sample, named_pair pair);

/* Whether a table of numbers, from column `first` on, is a matrix and not a list of edges. */
bool barge_looks_like_matrix(const row_sample *sample, uint32_t first);

/* The first row may give the counts of the rest: it holds integers, and one is at least the largest sampled id. Returns
 * the count of rows that it would then state, or 0. Only the whole file can confirm that. */
uint64_t barge_stated_row_count(const row_sample *sample);

/* Whether NA or NULL in a column stands for a missing value: among integers it does, and bare among quoted names. */
typedef enum gap_rule { GAPS_NEVER, GAPS_IF_BARE, GAPS_ALWAYS } gap_rule;

/* How the ids of a table are read. */
typedef struct id_rules {
    bool integers;                          /* the first row's are, or most rows' */
    bool integers_only;                     /* all must be */
    uint64_t highest;                       /* that is allowed, if they count from 1; or 0 */
    bool are_checked;                       /* missing and rounded ones are refused */
    bool takes_spelled;                     /* 3.0 is 3, in the hope that no name turns up */
    gap_rule gaps[2];                       /* of source and target */
    bool has_no_names, has_column_of_names; /* among the sampled ends */
} id_rules;

/* Completes rules whose `integers_only` and `are_checked` are set, from the sampled ids in these columns. */
void barge_study_ids(const row_sample *sample, const barge_read_options *options, uint32_t source, uint32_t target,
                     id_rules *rules);

typedef struct vertex_wishes {
    const char *label;   /* a column, or null */
    bool has_values;     /* rows may give their vertex a number */
    barge_ids graph_ids; /* what the graph's ids are, if that is known */
} vertex_wishes;

/* A table that has both labels and values is one of queries, with rows of `query vertex [weight]`. The label is the
 * query, whose column the header may name in place of the one that was wished for. */
static inline bool are_queries(vertex_wishes wishes) { return wishes.label && wishes.has_values; }

/* Whether a row has the names of such a table's columns. */
bool barge_heads_queries(cell_list names);

bool barge_choose_vertex_columns(const row_sample *sample, vertex_wishes wishes, column_choice *chosen, refusal *why);

/* Appends the values that the filters' columns have in the sample. */
void barge_list_filter_values(const row_sample *sample, const barge_read_options *options, const column_choice *chosen,
                              char *text, size_t capacity);

#endif
