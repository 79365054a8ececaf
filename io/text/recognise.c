/* Matches a file to a format, by its content and then by its name. */
#include "plan.h"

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

static bool is_named_as(const file_reader *reader, const format_signs *signs) {
    return signs->endings && barge_has_ending(reader, signs->endings);
}

static barge_format recognise_text(file_reader *reader, const preamble *comments) {
    if (reader->layout.role != ROLE_EDGES) return BARGE_FORMAT_EDGES;
    if (reader->options->format != BARGE_FORMAT_AUTO) return reader->options->format;
    if (comments->banner[0]) return BARGE_FORMAT_MATRIX_MARKET;
    if (comments->is_konect) return BARGE_FORMAT_EDGES;
    if (barge_looks_like_dimacs(&reader->layout, barge_head_lines(reader))) return BARGE_FORMAT_DIMACS;
    for (barge_format format = BARGE_FORMAT_EDGES; reader->signs_of(format); format++)
        if (is_named_as(reader, reader->signs_of(format))) return format;
    return BARGE_FORMAT_EDGES;
}

/* BARGE_FORMAT_AUTO unless the file is in a format other than text. */
static barge_format recognise_binary(const file_reader *reader) {
    const barge_format asked = reader->options->format;
    if (asked != BARGE_FORMAT_AUTO) return reader->signs_of(asked)->text ? BARGE_FORMAT_AUTO : asked;
    const barge_text start = {reader->head.text, reader->head.bytes};
    for (barge_format format = BARGE_FORMAT_EDGES; reader->signs_of(format); format++) {
        const format_signs *signs = reader->signs_of(format);
        if (reader->layout.role != ROLE_EDGES && !signs->is_table) continue;
        if (!signs->text && ((signs->magic && starts_with(start, signs->magic)) || is_named_as(reader, signs)))
            return format;
    }
    return BARGE_FORMAT_AUTO;
}

bool barge_plan_file(file_reader *reader) {
    table_layout *layout = &reader->layout;
    const barge_read_options *options = reader->options;
    layout->comment = options->comment;
    layout->ids.integers_only = options->ids == BARGE_IDS_INTEGER;
    layout->ids.are_checked = options->ids == BARGE_IDS_AUTO && !reader->takes_any_id;
    const barge_text start = barge_head_lines(reader);
    layout->format = recognise_binary(reader);
    if (layout->format != BARGE_FORMAT_AUTO) {
        if (reader->source.is_plain_file) return true;
        return barge_reader_refuse(reader, 0, "%s cannot be empty, compressed or piped; give it as a plain file",
                                   reader->signs_of(layout->format)->noun);
    }

    const bool is_open = options->format == BARGE_FORMAT_AUTO;
    if (is_open && !barge_check_foreign_start(reader, start)) return false;
    if (!barge_check_text(reader, start)) return false;
    preamble comments = {.vertices = 0};
    if (!barge_read_preamble(reader, &comments)) return false;
    if (is_open && !barge_check_foreign_start(reader, barge_head_lines(reader))) return false;
    if (is_open && !barge_check_foreign_name(reader)) return false;

    layout->format = recognise_text(reader, &comments);
    if (layout->format != BARGE_FORMAT_EDGES && (options->source || options->target || options->where_count > 0))
        return barge_reader_refuse(
            reader, 0, "--source, --target and --where are for edge lists; give --format edges if this is one");
    return reader->signs_of(layout->format)->text->plan(reader, &comments);
}
