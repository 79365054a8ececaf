/* The formats of a graph's files. To add one, give it a barge_format and a row here, and a word for --format.
 *
 * A text format brings a planner and a row function. Any other brings its own `read`. If it holds rows, that takes a
 * sample of them to the schema module to choose the columns, and gives their cells to sinks. */
#include "graph_reader.h"
#include "stored/stored.h"

static barge_status read_stored(graph_reader *all, file_reader *reader, bool is_alone) {
    if (is_alone)
        return barge_stored_read(all->context, reader->path, reader->layout.print, &all->options, &all->stored,
                                 &all->report);
    barge_reader_refuse(reader, 0, "a stored graph must be the only input; convert all the parts together");
    return barge_agree(all->context, "barge_graph_read");
}

static const struct input_format {
    format_signs signs;
    file_function *read;
    bool has_one_side; /* it cannot hold a bipartite graph */
} formats[] = {
    [BARGE_FORMAT_EDGES] = {.signs = {.text = &barge_edge_list_text}, .read = barge_read_text_file},
    [BARGE_FORMAT_ADJACENCY] = {.signs = {.endings = "adjlist adj", .text = &barge_adjacency_text},
                                .read = barge_read_text_file},
    [BARGE_FORMAT_MATRIX_MARKET] = {.signs = {.endings = "mtx", .text = &barge_matrix_market_text},
                                    .read = barge_read_text_file},
    [BARGE_FORMAT_METIS] = {.signs = {.endings = "graph metis", .text = &barge_metis_text},
                            .read = barge_read_text_file,
                            .has_one_side = true},
    [BARGE_FORMAT_DIMACS] = {.signs = {.endings = "gr dimacs", .text = &barge_dimacs_text},
                             .read = barge_read_text_file,
                             .has_one_side = true},
    [BARGE_FORMAT_STORED] = {.signs = {.noun = "a stored graph", .magic = STORED_MAGIC, .endings = "barge"},
                             .read = read_stored},
    [BARGE_FORMAT_MATRIX] = {.signs = {.text = &barge_matrix_text}, .read = barge_read_text_file, .has_one_side = true},
    /* Every Parquet file has this fifth byte, which tells it from a list whose first name starts with PAR1. */
    [BARGE_FORMAT_PARQUET] =
        {.signs = {.noun = "a Parquet file", .magic = "PAR1\x15", .endings = "parquet pq", .is_table = true},
         .read = barge_read_parquet_file},
};

const format_signs *barge_format_signs(barge_format format) {
    return (size_t)format < sizeof formats / sizeof *formats ? &formats[format].signs : NULL;
}

barge_status barge_read_file(graph_reader *all, file_reader *reader, bool is_alone) {
    BARGE_TRY(barge_reader_open(reader, ROLE_EDGES));
    all->report.files++;
    if (all->options.bipartite && formats[reader->layout.format].has_one_side) {
        barge_reader_refuse(reader, 0,
                            "this format has one set of vertices; leave out --bipartite, or give --format edges if it "
                            "is a list of edges");
        return barge_agree(all->context, "barge_graph_read");
    }
    return formats[reader->layout.format].read(all, reader, is_alone);
}
