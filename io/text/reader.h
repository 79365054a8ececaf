/* The state of reading one file, and the steps that share it. */
#ifndef BARGE_READER_H
#define BARGE_READER_H

#include "row_parser.h"
#include "source/source.h"

#include <barge/mailbox.h>

enum { PIECE_BYTES = 256 << 10, MOST_STREAMS_PER_RANK = 16 };

typedef struct file_reader {
    barge_context *context;
    const barge_read_options *options;
    const char *path;
    const table_layout *earlier; /* of the previous part, if there is one */
    const char *earlier_name;
    bool is_in_folder;
    bool takes_any_id;   /* even one that looks missing or rounded */
    barge_ids graph_ids; /* for a table of vertices: what the graph's ids are, if that is known */
    bool ignores_suspect_row;
    table_layout layout;
    row_tally tally; /* over all ranks, once the file is parsed */

    row_parser *parsers; /* per thread, on the ranks that parse */
    int reading_rank;    /* of a stream */

    /* On the rank that plans or reads: the source, and what has been read of it and not yet passed. */
    byte_source source;
    text_buffer head;
    size_t head_start;

    text_buffer header;       /* of a matrix */
    barge_text *column_names; /* in it */
} file_reader;

/* Collective. Works out the layout. The reader is closed whether or not this succeeds. */
barge_status barge_reader_open(file_reader *reader, table_role role);

/* Collective. Parses all rows, and refuses the first bad one. */
barge_status barge_reader_parse(file_reader *reader, const row_destination *into);
void barge_reader_close(file_reader *reader);

/* Whether the file can wait for barge_readers_parse, to be read together with others. */
bool barge_reader_set_aside(file_reader *reader);

/* How many of those are worth reading at once. */
size_t barge_readers_at_once(const barge_context *context);

/* Collective. barge_reader_parse for files that were set aside, each read by one of the ranks. */
barge_status barge_readers_parse(file_reader *readers, size_t count, const row_destination *into);

/* Records a failure at `line` of the file, or in the file as a whole for 0. Always false. */
bool barge_reader_refuse(const file_reader *reader, uint64_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

barge_status barge_reader_parse_ranges(file_reader *reader);

/* With few streams, the ranks whose numbers leave the same remainder by `count` share the parsing of one. */
barge_status barge_readers_parse_streams(file_reader *readers, size_t count);

static inline bool are_dealt_round(const barge_context *context, size_t streams) {
    return 2 * streams <= (size_t)barge_ranks(context);
}

/* Collective. Lists `paths` with each folder replaced by its parts, as rank 0 sees them. The caller owns the list,
 * whose texts are terminated. */
barge_status barge_list_inputs(barge_context *context, const char *const *paths, size_t count, barge_text_list *files);

/* A file of vertices with labels or values, spread over the ranks. */
typedef struct vertex_table {
    size_t count;
    bool has_values;
    barge_text *vertices, *labels;
    const kept_row **rows;
    text_buffer *storage; /* per thread */
    char *digits;         /* of vertices that were respelled */
    bool is_rereadable;
    int threads;
} vertex_table;

/* Collective. Reads the file or folder that `model` names, with its options and hints. The table is released whether or
 * not this succeeds. */
barge_status barge_vertex_table_read(const file_reader *model, table_role role, vertex_table *table);

/* Collective. The same for rows that give numbers to the vertices of a graph. */
barge_status barge_vertex_values_read(barge_graph *graph, const char *path, vertex_table *table);

/* Rewrites vertices such as 3.0 and 1e+05 as plain integers. Records a failure if memory runs out. */
void barge_vertex_table_respell(barge_context *context, vertex_table *table);
void barge_vertex_table_release(vertex_table *table);

/* Collective. Sends each row's value to its vertex, and counts those `sent`. Unless vertices `must_exist`, rows of
 * others are skipped. */
barge_status barge_vertex_table_send(barge_graph *graph, const char *path, const vertex_table *table, bool must_exist,
                                     barge_handler_fn *handler, void *user, uint64_t *sent);

#endif
