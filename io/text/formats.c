/* The table of text formats, and how a file is matched to one: by its content, and then by its name. */
#include "plan.h"
#include "stored/stored.h"

static const text_format formats[] = {
    [BARGE_FORMAT_EDGES] = {.endings = "", .plan = barge_plan_table, .parse_row = barge_parse_table_row},
    [BARGE_FORMAT_ADJACENCY] = {.endings = "adjlist adj",
                                .plan = barge_plan_adjacency,
                                .parse_row = barge_parse_adjacency_row},
    [BARGE_FORMAT_MATRIX_MARKET] = {.endings = "mtx",
                                    .plan = barge_plan_matrix_market,
                                    .parse_row = barge_parse_table_row},
    [BARGE_FORMAT_METIS] = {.endings = "graph metis", .plan = barge_plan_metis, .parse_row = barge_parse_metis_row},
    [BARGE_FORMAT_DIMACS] = {.endings = "gr dimacs", .plan = barge_plan_dimacs, .parse_row = barge_parse_table_row},
    [BARGE_FORMAT_MATRIX] = {.endings = "", .plan = barge_plan_matrix, .parse_row = barge_parse_matrix_row},
};

const text_format *barge_text_format(barge_format format) { return &formats[format]; }

bool barge_has_ending(const file_reader *reader, const char *endings) {
    barge_text name = text_of(reader->path);
    for (int dots = 0; dots < 2; dots++) {
        const char *dot = memrchr(name.bytes, '.', name.size);
        if (!dot) return false;
        const barge_text ending = {dot + 1, (size_t)(name.bytes + name.size - dot - 1)};
        if (barge_is_among(ending, endings)) return true;
        if (!barge_is_among(ending, "gz zst xz bz2")) return false;
        name.size -= ending.size + 1;
    }
    return false;
}

static barge_format recognise(file_reader *reader, const preamble *comments) {
    if (reader->layout.role != ROLE_EDGES) return BARGE_FORMAT_EDGES;
    if (reader->options->format != BARGE_FORMAT_AUTO) return reader->options->format;
    if (comments->banner[0]) return BARGE_FORMAT_MATRIX_MARKET;
    if (comments->is_konect) return BARGE_FORMAT_EDGES;
    if (barge_looks_like_dimacs(&reader->layout, barge_head_lines(reader))) return BARGE_FORMAT_DIMACS;
    for (size_t format = 0; format < sizeof formats / sizeof *formats; format++)
        if (formats[format].plan && barge_has_ending(reader, formats[format].endings)) return (barge_format)format;
    return BARGE_FORMAT_EDGES;
}

static bool is_stored(const file_reader *reader) {
    if (reader->layout.role != ROLE_EDGES) return false;
    if (reader->options->format != BARGE_FORMAT_AUTO) return reader->options->format == BARGE_FORMAT_STORED;
    return starts_with((barge_text){reader->head.text, reader->head.bytes}, STORED_MAGIC) ||
           barge_has_ending(reader, "barge");
}

bool barge_plan_file(file_reader *reader) {
    table_layout *layout = &reader->layout;
    const barge_read_options *options = reader->options;
    layout->comment = options->comment;
    layout->integers_only = options->ids == BARGE_IDS_INTEGER;
    layout->checks_ids = options->ids == BARGE_IDS_AUTO && !reader->takes_any_id;
    const barge_text start = barge_head_lines(reader);
    if (is_stored(reader)) {
        layout->format = BARGE_FORMAT_STORED;
        if (reader->source.is_plain_file) return true;
        return barge_reader_refuse(reader, 0,
                                   "a stored graph cannot be empty, compressed or piped; give it as a plain file");
    }

    const bool is_open = options->format == BARGE_FORMAT_AUTO;
    if (is_open && !barge_check_foreign_start(reader, start)) return false;
    if (!barge_check_text(reader, start)) return false;
    preamble comments = {.vertices = 0};
    if (!barge_read_preamble(reader, &comments)) return false;
    if (is_open && !barge_check_foreign_start(reader, barge_head_lines(reader))) return false;
    if (is_open && !barge_check_foreign_name(reader)) return false;

    layout->format = recognise(reader, &comments);
    if (layout->format != BARGE_FORMAT_EDGES && (options->source || options->target || options->where_count > 0))
        return barge_reader_refuse(
            reader, 0, "--source, --target and --where are for edge lists; give --format edges if this is one");
    return formats[layout->format].plan(reader, &comments);
}
