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
    bool ignores_suspect_row;
    table_layout layout;
    row_tally tally; /* over all ranks, once the file is parsed */

    row_parser *parsers; /* per thread, on the ranks that parse */
    int reading_rank;    /* of a stream */

    /* On the rank that plans or reads: the source, and what has been read of it and not yet passed. */
    byte_source source;
    text_buffer head;
    size_t head_start;
    char last_doubtful[256];
} file_reader;

/* Collective. Works out the layout. The reader is closed whether or not this succeeds. */
barge_status barge_reader_open(file_reader *reader, table_role role);

/* Collective. Parses all rows, with parsers like `model`, and refuses the first bad one. */
barge_status barge_reader_parse(file_reader *reader, const row_parser *model);
void barge_reader_close(file_reader *reader);

/* Whether the file can wait for barge_readers_parse, to be read together with others. */
bool barge_reader_set_aside(file_reader *reader);

/* How many of those are worth reading at once. */
size_t barge_readers_at_once(const barge_context *context);

/* Collective. barge_reader_parse for files that were set aside, each read by one of the ranks. */
barge_status barge_readers_parse(file_reader *readers, size_t count, const row_parser *model);

/* Records a failure at `line` of the file, or in the file as a whole for 0. Always false. */
bool barge_reader_refuse(const file_reader *reader, uint64_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

barge_status barge_reader_parse_ranges(file_reader *reader);

/* With few streams, the ranks whose numbers leave the same remainder by `count` share the parsing of one. */
barge_status barge_readers_parse_streams(file_reader *readers, size_t count);

static inline bool are_dealt_round(const barge_context *context, size_t streams) {
    return 2 * streams <= (size_t)barge_ranks(context);
}

/* The rest is for rank 0, while it works out the layout. Those that return bool have recorded why they failed. */
bool barge_plan_file(file_reader *reader);
bool barge_plan_matrix_market(file_reader *reader, const char *banner);
bool barge_plan_metis(file_reader *reader);
bool barge_plan_dimacs(file_reader *reader);
bool barge_plan_table(file_reader *reader);

/* The whole lines that the head has from `head_start`: at least one, and 64 KiB if there are; empty at the end. */
barge_text barge_head_lines(file_reader *reader);
void barge_head_skip_to(file_reader *reader, const char *line);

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
    int threads;
} vertex_table;

/* Collective. The table is released whether or not this succeeds. */
barge_status barge_vertex_table_read(barge_context *context, const char *path, table_role role,
                                     const barge_read_options *options, vertex_table *table);
void barge_vertex_table_release(vertex_table *table);

/* Collective. Sends each row's value to its vertex, and counts those `sent`. Unless vertices `must_exist`, rows of
 * others are skipped. */
barge_status barge_vertex_table_send(barge_graph *graph, const char *path, const vertex_table *table, bool must_exist,
                                     barge_handler_fn *handler, void *user, uint64_t *sent);

#endif
