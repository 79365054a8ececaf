/* The files that a job reads: their formats, the parts of folders, and tables of vertices. The module offers only what
 * <barge/read.h> promises. */
#ifndef BARGE_INPUTS_H
#define BARGE_INPUTS_H

#include "text/text.h"

#include <barge/mailbox.h>

format_catalog barge_format_signs;

/* Collective. Lists `paths` with each folder replaced by its parts, as rank 0 sees them. The caller owns the list,
 * whose texts are terminated. */
barge_status barge_list_inputs(barge_context *context, const char *const *paths, size_t count, barge_text_list *files);

/* Collective. The first completes the layout of a Parquet file whose reader has been opened, and closes that. The
 * second parses the rows of several such files at once, and refuses the first bad one. */
barge_status barge_parquet_plan(file_reader *reader);
barge_status barge_parquet_parse(file_reader *readers, size_t count, const row_destination *into);

/* The length of `given` if `file` is a part of that folder, and otherwise 0. */
static inline size_t folder_bytes_of(const char *file, const char *given) {
    const size_t length = strlen(given);
    const bool is_below =
        length > 0 && strncmp(file, given, length) == 0 && (file[length] == '/' || file[length - 1] == '/');
    return is_below ? length : 0;
}

/* A file of vertices with labels or values, spread over the ranks. */
typedef struct vertex_table {
    size_t count;
    bool has_values;
    text_print heading; /* of the vertices' column, in a text file that has a header */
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

/* Rewrites vertices such as 3.0 and 1e+05 as plain integers. Records a failure if memory runs out. */
void barge_vertex_table_respell(barge_context *context, vertex_table *table);
void barge_vertex_table_release(vertex_table *table);

#endif
