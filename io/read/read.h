/* The read module makes graphs from files (<barge/read.h>). This header adds what the commands need to read other
 * files that name a graph's vertices: seeds, lists, and columns of text. */
#ifndef BARGE_READ_MODULE_H
#define BARGE_READ_MODULE_H

#include <barge/frame.h>
#include <barge/names.h>
#include <barge/read.h>

/* Collective. barge_graph_read for a binding that gives ids back with the type that they have in Parquet. As for a
 * frame, negative ones are then shifted, where otherwise they would be names. */
BARGE_INTERNAL barge_status barge_graph_read_with_form(barge_context *context, const char *const *paths, size_t count,
                                                       const barge_read_options *options, barge_graph **created,
                                                       barge_id_form *form, barge_read_report *report);

/* How the vertices in a file are looked up. */
typedef struct vertex_search {
    barge_vertex_side side; /* of a bipartite graph */
    bool skips_unknown;     /* instead of refusing the first, with its line and the nearest name */
    bool only_counts;       /* the skipped, since finding the nearest name takes a pass over all */
    const char *advice;     /* ends that message; may be null */
} vertex_search;

/* What to call a vertex of that side in a message. */
static inline const char *noun_of_side(const barge_graph *graph, barge_vertex_side side) {
    if (!barge_graph_summarize(graph).bipartite || side == BARGE_BOTH_SIDES) return "vertex";
    return side == BARGE_SOURCE_SIDE ? "source" : "target";
}

/* What became of a file's rows. The same on all ranks. */
typedef struct search_tally {
    uint64_t known, unknown;
    char first_unknown[768]; /* as in: seeds.csv:3: "jazzz" is not a vertex of the graph (did you mean "Jazz"?) */
} search_tally;

/* Collective. Adds the weights in the rows of `path`, which are 1 where they have none, to `weights`, one per slot. */
BARGE_INTERNAL barge_status barge_weights_read(barge_graph *graph, const char *path, vertex_search search,
                                               double *weights, search_tally *tally);

/* Collective. Sets `listed`, one per slot, for the vertices that `path` lists, and leaves the rest as they are. */
BARGE_INTERNAL barge_status barge_list_read(barge_graph *graph, const char *path, vertex_search search, bool *listed,
                                            search_tally *tally);

/* Collective. Reads a `column` of the vertices file that the graph was read with, by `options`. `texts` gets one for
 * each slot, which is empty if the file lacks that vertex. The caller owns them. */
BARGE_INTERNAL barge_status barge_vertex_column_read(barge_graph *graph, const barge_read_options *options,
                                                     const char *column, barge_text_list *texts);

/* The rows of a file of queries, grouped by query in order of first appearance. */
typedef struct query_file {
    barge_text_list names; /* of the queries; the same on all ranks */
    uint64_t *starts;      /* per query, and the end: where its seeds on this rank start */
    barge_address *seeds;
    double *weights;
    search_tally tally;
    uint64_t emptied; /* queries that are left out, because all their seeds were skipped */
} query_file;

/* Collective. Reads rows of `query vertex [weight]`. The result starts as {0}, and is released in any case. */
BARGE_INTERNAL barge_status barge_query_file_read(barge_graph *graph, const char *path, vertex_search search,
                                                  query_file *file);
BARGE_INTERNAL void barge_query_file_release(query_file *file);

#endif
