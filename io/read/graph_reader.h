/* The state of reading one graph from all its files. It is the same on all ranks, but for the rows that each holds. */
#ifndef BARGE_GRAPH_READER_H
#define BARGE_GRAPH_READER_H

#include "inputs.h"

typedef struct file_line {
    const char *name; /* null if there is none */
    uint64_t line;
} file_line;

/* What comments say of the number of edges. Each part may count its own, or each may repeat the total. */
typedef struct declared_count {
    const char *name; /* of the first file that has one, or null */
    uint64_t first, sum;
    bool differ;
    uint64_t rows; /* found in the files whose format does not check them itself */
} declared_count;

typedef struct graph_reader {
    barge_context *context;
    barge_read_options options;
    barge_read_report report;
    barge_builder *builder; /* made at the first row, when direction and weights are known */
    barge_graph_options kind;
    int64_t id_offset;   /* is taken from every id in Parquet, if it is not 0 */
    barge_graph *stored; /* in place of a builder */

    table_layout first; /* of the files that have rows */
    table_layout model; /* that later parts are compared with */
    const char *first_name, *model_name;
    file_reader *waiting; /* parts that will be read together */
    size_t waiting_count;
    bool waits_with_large, waits_with_stream; /* among them is a large file, or one that is not plain */

    /* What only all the files together can settle. */
    file_line first_name_row, first_spelled_row, doubtful;
    uint64_t recurrences; /* of the names in the first row */
    declared_count declared_edges;
    uint64_t declared_vertices; /* numbered from 1 */
    uint64_t declared_targets;  /* likewise; in a bipartite graph, those above are the sources */
    unsigned id_types;          /* of the files' typed columns, in which any other file counts as text */
    bool has_pipes;             /* so it cannot be read again */

    vertex_table vertices; /* from --vertices */
} graph_reader;

/* Local. The first adds a parsed file's tally to the report. The others record a failure: for options that make no
 * sense, and if --where has left out every row. */
void barge_account_for(graph_reader *all, const file_reader *reader);
/* Records what is wrong with the options, and fills in what follows from them. */
void barge_settle_read_options(barge_context *context, barge_read_options *options);
void barge_check_filtered_rows(const graph_reader *all);

/* Collective. Creates the builder, for the kind of graph that the first file with rows holds. */
barge_status barge_start_graph(graph_reader *all, const file_reader *reader);

/* All of these are collective. `files` are `paths` with their folders listed. */
barge_status barge_read_edge_files(graph_reader *all, const barge_text_list *files, const char *const *paths,
                                   size_t count);

/* Marks the readers whose layouts it has worked out. Reader i is for rank `first_turn` + i, modulo the ranks, which may
 * leave it open. */
barge_status barge_inspect_parts(barge_context *context, file_reader *readers, size_t count, size_t first_turn);

/* Local. What barge_parquet_plan has rank 0 do. */
void barge_parquet_inspect(file_reader *reader);

/* Reads one file of the graph, which may be its only one. The first opens it, and hands it to its format's function. */
typedef barge_status file_function(graph_reader *all, file_reader *reader, bool is_alone);
file_function barge_read_file, barge_read_text_file, barge_read_parquet_file;

/* Reads --vertices, and adds its vertices to the builder. */
barge_status barge_read_declared_vertices(graph_reader *all);

/* Adds the vertices that the edge files declare by their number. */
void barge_add_numbered_vertices(const graph_reader *all);

/* Replaces `*graph` by its part that only has the vertices which any rank has `declared`. */
barge_status barge_restrict_graph(graph_reader *all, const barge_text *declared, size_t count, barge_graph **graph);

/* For a graph that will only be built again. */
static inline barge_arrangement as_built(void) { return (barge_arrangement){.layouts = BARGE_OUT_ROWS}; }

/* Local. Works out which side of a bipartite graph the declared vertices are on, and tells the builder. `heading` is
 * that of their column, or has no size. */
void barge_choose_declared_side(graph_reader *all, const char *name, text_print heading);

barge_status barge_label_vertices(const graph_reader *all, barge_graph *graph);

#endif
