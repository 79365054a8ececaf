/* Where the rows of any format end up. A format finds a row's cells, and gives them to a sink, one for each worker. The
 * sink applies --where and --reverse, reads ids and weights, refuses bad ones, and passes edges to a builder in
 * batches. It keeps a tally for the checks that need the whole file. Everything here is local. */
#ifndef BARGE_SINK_H
#define BARGE_SINK_H

#include "schema/schema.h"

enum {
    LONGEST_NAME = 1 << 20,
    SINK_BATCH = 512,
    NAMED_BATCH = 64 /* so few edges that their names are still in the first cache when they are hashed */
};

/* The first line of each kind is noted, because some can be judged only when the whole file is known. The kinds start
 * with the signs of a decimal mark. */
enum { EVENT_BAD = SIGNS, EVENT_EDGE, EVENT_NAME, EVENT_SPELLED, EVENT_DOUBTFUL, EVENTS };

enum {
    COUNT_ROWS,
    COUNT_FILTERED,
    COUNT_ABOVE, /* the diagonal */
    COUNT_BELOW,
    COUNT_ASYMMETRY,    /* a sum of hashes, which is 0 if every edge is listed at both ends */
    COUNT_RECURRENCES,  /* of the names in the first row */
    COUNT_LISTS,        /* rows of a matrix */
    COUNT_LABEL_HASHES, /* of those rows, summed */
    COUNTS
};

typedef struct row_tally {
    uint64_t first_lines[EVENTS]; /* or UINT64_MAX */
    uint64_t counts[COUNTS];
    char first_edge[sizeof((barge_read_report *)0)->first_edge]; /* the one at EVENT_EDGE */
} row_tally;

void barge_tally_clear(row_tally *tally);
void barge_tally_merge(row_tally *into, const row_tally *more);

/* The same for all of a file's sinks. */
typedef struct sink_rules {
    barge_context *context;
    const barge_read_options *options;
    barge_builder *builder; /* null for a table of vertices */
    bool undirected;        /* the graph is */
    bool weighted;
    bool counts_sides; /* of the diagonal */
    decimal_mark mark;
    id_rules ids;
} sink_rules;

typedef struct row_sink {
    sink_rules rules;
    int worker;
    row_filter filters[BARGE_MOST_FILTERS];

    uint64_t line; /* of the current row; the format sets it */
    row_tally tally;
    char reason[BARGE_MESSAGE_BYTES]; /* for the bad line */

    size_t edge_count, named_count;
    barge_edge edges[SINK_BATCH];
    barge_text ends[2 * SINK_BATCH];
    double weights[SINK_BATCH], named_weights[SINK_BATCH];
} row_sink;

void barge_sink_init(row_sink *sink, const sink_rules *rules, int worker);

/* Passes on what is batched. The text of names must stay in place until then. */
void barge_sink_flush(row_sink *sink);

static inline bool has_met(const row_sink *sink, int event) { return sink->tally.first_lines[event] != UINT64_MAX; }
static inline bool has_met_bad_line(const row_sink *sink) { return has_met(sink, EVENT_BAD); }

static inline void note_event(row_sink *sink, int event) {
    if (!has_met(sink, event)) sink->tally.first_lines[event] = sink->line;
}

/* Whether a row passes --where. Each filter has its cell, and its column's number. A row that cannot be judged is
 * refused, and does not pass. */
bool barge_passes_filters(row_sink *sink, const barge_text *cells, const uint32_t *columns);

/* Those that return bool are false for a bad line. Only the first reason is kept. */
bool barge_refuse_row(row_sink *sink, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Refuses a missing value as the source (`end` 0) or the target (1). */
bool barge_check_not_missing(row_sink *sink, barge_text id, bool is_quoted, int end);

/* Refuses an id that cannot be kept as a vertex: an empty, overlong or rounded one. */
bool barge_check_vertex(row_sink *sink, barge_text vertex);

/* Reads an id that must be an integer. */
bool barge_take_id(row_sink *sink, barge_text text, uint64_t *id);
bool barge_take_weight(row_sink *sink, barge_text text, double *weight);
bool barge_take_vertex(row_sink *sink, barge_text vertex);
bool barge_take_edge(row_sink *sink, barge_text source, barge_text target, double weight);
void barge_take_integers(row_sink *sink, barge_edge edge, double weight);

/* For the next two alone. */
void barge_sink_pass_on_integers(row_sink *sink);
void barge_sink_pass_on_names(row_sink *sink);

/* barge_take_integers, for a fast path, once the sink has met its first edge. */
static inline void barge_add_integers(row_sink *sink, barge_edge edge, double weight) {
    sink->weights[sink->edge_count] = weight;
    sink->edges[sink->edge_count++] = edge;
    if (sink->edge_count == SINK_BATCH) barge_sink_pass_on_integers(sink);
}

/* For a fast path, once the sink has met its first edge and name: takes two texts that are known to be good names. */
static inline void barge_take_names(row_sink *sink, barge_text source, barge_text target, double weight) {
    const bool reverse = sink->rules.options->reverse;
    sink->ends[2 * sink->named_count + reverse] = source;
    sink->ends[2 * sink->named_count + !reverse] = target;
    sink->named_weights[sink->named_count++] = weight;
    if (sink->named_count == NAMED_BATCH) barge_sink_pass_on_names(sink);
}

/* For an edge whose `type` may be Gephi's "Directed" or "Undirected". */
void barge_take_typed_edge(row_sink *sink, barge_text source, barge_text target, double weight, barge_text type);

/* A fast path may write integer edges straight into the batch, from `edge_count` up to SINK_BATCH, once the sink has
 * met its first edge. This counts them as rows. */
void barge_sink_count_written(row_sink *sink, size_t rows);

#endif
