/* The text module reads delimited text: edge lists, tables of vertices, adjacency lists, matrices, and the Matrix
 * Market, METIS and DIMACS formats. One rank recognises a file and works out its layout (layout.h) from a sample; all
 * ranks and threads then parse it in pieces (row_parser.h), and the checks that need the whole file come last. */
#ifndef BARGE_TEXT_MODULE_H
#define BARGE_TEXT_MODULE_H

#include "row_parser.h"
#include "source/source.h"

/* How a text format is planned and parsed. */
typedef struct text_format text_format;
extern const text_format barge_edge_list_text, barge_adjacency_text, barge_matrix_text, barge_matrix_market_text,
    barge_metis_text, barge_dimacs_text;

/* How a format is recognised. One that is not text is only recognised here, and must be a plain file. */
typedef struct format_signs {
    const char *noun;        /* for messages, if it is not text */
    const char *magic;       /* its first bytes, or null */
    const char *endings;     /* of file names, separated by spaces; or null */
    const text_format *text; /* or null */
    bool is_table;           /* though not text, it may also hold vertices or their values */
} format_signs;

/* The signs of each format from 1 on, and null past the last. */
typedef const format_signs *format_catalog(barge_format format);

/* The state of reading one file. The caller sets the fields before `layout`. */
typedef struct file_reader {
    barge_context *context;
    const barge_read_options *options;
    const char *path;
    format_catalog *signs_of;
    const table_layout *earlier; /* of the previous part, if there is one */
    const char *earlier_name;
    bool is_in_folder;
    size_t folder_bytes; /* how much of the path names the folder that was given, or 0 */
    bool takes_any_id;   /* even one that looks missing or rounded */
    barge_ids graph_ids; /* for a table of vertices: what the graph's ids are, if that is known */
    bool ignores_suspect_row;
    uint64_t stamp;    /* what barge_source_stamp gave on rank 0, or 0 */
    bool is_inspected; /* so all ranks have the layout already */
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

/* Local. What barge_reader_open has rank 0 do. False if it has recorded a failure. */
bool barge_reader_inspect(file_reader *reader, table_role role);

/* Local. Whether this rank finds the file that rank 0 stamped, without opening it; and whether it finds the one that
 * has the layout's fingerprint. */
bool barge_reader_sees_same(const file_reader *reader);
bool barge_reader_can_read(const file_reader *reader);

/* Whether a part's layout comes out the same after either of these as its `earlier`. */
bool barge_models_agree(const table_layout *a, const table_layout *b);

/* Collective. Parses all rows, and refuses the first bad one. */
barge_status barge_reader_parse(file_reader *reader, const row_destination *into);
void barge_reader_close(file_reader *reader);

/* The first and last steps of barge_reader_parse, for a format that gives rows to the parsers' sinks itself. The first
 * is local. The second is collective: it adds up the tallies of some files, and refuses the first that is bad, for its
 * first bad line or for what only the whole shows. */
void barge_reader_create_parsers(file_reader *reader, const row_destination *into);
barge_status barge_readers_judge(file_reader *readers, size_t count);
static inline barge_status barge_reader_judge(file_reader *reader) { return barge_readers_judge(reader, 1); }

/* Whether the file can wait for barge_readers_parse, to be read together with others. */
bool barge_reader_can_wait(const file_reader *reader);

/* Whether it is worth splitting among the ranks. Such a file can only be read together with plain ones. */
bool barge_reader_is_large(const file_reader *reader);

/* A rank keeps no more files open between two passes over them, which is well within any usual limit. */
enum { MOST_OPEN_PARTS = 64 };

/* How many of those are worth reading at once. */
size_t barge_readers_at_once(const barge_context *context);

/* Collective. barge_reader_parse for files that have waited. If none is large, rank i reads files i, i + ranks, and so
 * on. It may have them open already. */
barge_status barge_readers_parse(file_reader *readers, size_t count, const row_destination *into);

/* Records a failure at `line` of the file, or in the file as a whole for 0. Always false. */
bool barge_reader_refuse(const file_reader *reader, uint64_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
