/* Adjacency matrices: a square table in which a number other than 0 is an edge from its row to its column. The vertices
 * are named by the header, and perhaps by a label on each row too, or else numbered from 0. */
#include "table.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

/* Whether the rows below the first start with names that it has, and go on with numbers. */
static bool labels_match_header(const row_sample *sample) {
    enum { STUDIED = 8 };
    const sample_row *top = sample->rows;
    const uint32_t width = sample->rows[1].fields;
    if (width < 3 || (top->fields != width && top->fields + 1 != width)) return false;
    if (sample->is_whole ? sample->count != width : sample->count > width) return false;
    if (top->fields == width && barge_is_number(sample_text(sample, 0, 0))) return false; /* no corner */
    if (barge_text_equal(sample_text(sample, 1, 0), sample_text(sample, barge_min(2, sample->count - 1), 0)))
        return false;
    const cell_list names = {.cells = top->list.cells + (top->fields == width),
                             .count = top->list.count - (top->fields == width)};
    for (size_t row = 1; row < barge_min(sample->count, STUDIED); row++) {
        if (sample->rows[row].fields != width) return false;
        if (barge_find_named(names, sample_text(sample, row, 0)).column == NO_COLUMN) return false;
        for (uint32_t column = 1; column < barge_min(width, STUDIED); column++) {
            const barge_text cell = sample_text(sample, row, column);
            if (cell.size > 0 && !barge_is_number(cell) && barge_classify_gap(cell) == NO_GAP && !is_word(cell, "-"))
                return false;
        }
    }
    return true;
}

static bool has_text(cell_list row) {
    for (uint32_t column = 0; column < row.count; column++)
        if (cell_at(row, column).size > 0 && !barge_is_number(cell_at(row, column))) return true;
    return false;
}

static bool looks_like_matrix_below_header(row_sample *sample, uint32_t first_column) {
    sample->first = 1;
    sample->columns = sample->rows[1].fields;
    const bool looks_so = barge_looks_like_matrix(sample, first_column);
    sample->first = 0;
    sample->columns = sample->rows[0].fields;
    return looks_so;
}

static bool is_mostly_zeros(const row_sample *sample) {
    size_t cells = 0, zeros = 0;
    for (size_t row = 1; row < sample->count; row++) {
        cells += sample->rows[row].list.count;
        for (uint32_t column = 0; column < sample->rows[row].list.count; column++)
            zeros += barge_value_key(sample_text(sample, row, column)) == 0;
    }
    return 2 * zeros > cells;
}

bool barge_is_named_matrix(const table_plan *plan) {
    row_sample *sample = plan->sample;
    const barge_read_options *options = plan->reader->options;
    if (plan->layout->role != ROLE_EDGES || options->format != BARGE_FORMAT_AUTO || options->source ||
        options->target || options->weight || options->where_count > 0 || options->header == BARGE_NO_HEADER ||
        sample->count < 3)
        return false;
    const sample_row *top = sample->rows;
    if (labels_match_header(sample)) {
        if (!is_integer(sample_text(sample, 1, 0))) return true;
        /* pandas writes a few edges with row numbers just like a matrix with numbers for names. */
        return sample->rows[1].fields > 4 || looks_like_matrix_below_header(sample, 1);
    }
    /* Without labels, only a sparse table is surely not a few edges under their header. */
    return sample->is_whole && sample->count == top->fields + 1U && is_mostly_zeros(sample) &&
           top->filled == top->fields && sample->rows[1].fields == top->fields &&
           !barge_is_number(sample_text(sample, 0, 0)) &&
           barge_find_familiar(top->list, MEANS_WEIGHT).column == NO_COLUMN &&
           barge_find_familiar(top->list, MEANS_SOURCE).column == NO_COLUMN &&
           looks_like_matrix_below_header(sample, 0);
}

static bool has_header(const table_plan *plan) {
    const row_sample *sample = plan->sample;
    const sample_row *top = sample->rows;
    if (plan->reader->options->header != BARGE_HEADER_AUTO) return plan->reader->options->header == BARGE_HEADER;
    if (sample->count < 2) return false;
    if (has_text(top->list) || labels_match_header(sample)) return true;
    /* pandas numbers the columns from 0. */
    for (uint32_t column = 0; column < top->list.count; column++)
        if (barge_value_key(cell_at(top->list, column)) != column) return false;
    return !sample->is_whole || sample->count == top->fields + 1U;
}

/* Keeps the header, for barge_share_matrix_names. */
static bool keep_names(const table_plan *plan) {
    file_reader *reader = plan->reader;
    const char *start = plan->lines.bytes;
    const size_t bytes = (size_t)(plan->sample->rows[0].end - start);
    if (!barge_text_reserve(reader->context, &reader->header, bytes)) return false;
    memcpy(reader->header.text, start, bytes);
    plan->layout->names_bytes = bytes;
    return true;
}

bool barge_finish_matrix(table_plan *plan) {
    file_reader *reader = plan->reader;
    table_layout *layout = plan->layout;
    row_sample *sample = plan->sample;
    const sample_row *top = sample->rows;
    layout->format = BARGE_FORMAT_MATRIX;
    layout->multi_line = false;
    layout->doubtful_line = 0;
    layout->declared_rows = UINT64_MAX;
    layout->weighted = !reader->options->unweighted;
    layout->has_header = has_header(plan);
    if (reader->options->weight)
        return barge_reader_refuse(reader, 0, "the cells of a matrix are its weights; leave out --weight");
    if (!layout->has_header && reader->options->ids == BARGE_IDS_TEXT)
        return barge_reader_refuse(reader, 0, "a matrix without names has integer ids; leave out --ids text");

    sample->first = layout->has_header;
    const sample_row *data = &sample->rows[barge_min(sample->first, sample->count - 1)];
    layout->has_row_labels =
        layout->has_header && (data->fields > top->fields || sample_text(sample, 0, 0).size == 0 ||
                               !barge_is_number(cell_at(data->list, 0)) || labels_match_header(sample));
    layout->columns = data->fields;
    /* Some programs end every row with the delimiter. */
    if (layout->has_header) layout->columns = top->filled + (data->fields > top->fields);
    if (!layout->has_header && top->filled + 1 == top->fields && sample->count != top->fields) layout->columns--;
    layout->ids.integers = !layout->has_header;
    if (layout->has_header) {
        const uint32_t last = top->list.count - 1;
        layout->ids.integers = layout->ids.integers_only ||
                               (reader->options->ids == BARGE_IDS_AUTO && is_integer(cell_at(top->list, last)));
        if (!keep_names(plan)) return false;
    }
    for (size_t row = sample->first; row < sample->count && layout->mark != MARK_POINT; row++) {
        for (uint32_t column = layout->has_row_labels; column < sample->rows[row].list.count; column++) {
            mark_sign sign = SIGN_NONE;
            barge_number_parse(sample_text(sample, row, column), MARK_UNSETTLED, &(double){0}, &sign);
            if (sign == SIGN_POINT) layout->mark = MARK_POINT;
            if (sign == SIGN_COMMA && layout->mark == MARK_UNSETTLED) layout->mark = MARK_COMMA;
        }
    }
    barge_describe_delimiter(layout, "matrix from row to column");
    BARGE_APPEND(layout->description, ", %s", layout->has_header ? "with names" : "numbered from 0");
    barge_sample_show(sample, layout->first_rows, sizeof layout->first_rows);
    if (layout->has_header) barge_head_skip_to(reader, top->end);
    return true;
}

bool barge_opens_with_matrix_size(const row_sample *sample) {
    return sample->count > 2 && sample->rows[0].fields == 1 &&
           barge_value_key(sample_text(sample, 0, 0)) == sample->rows[1].fields;
}

static bool plan_matrix(file_reader *reader, const preamble *comments) {
    __attribute__((cleanup(barge_table_release))) table_plan plan;
    if (!barge_table_open(&plan, reader, comments, barge_choose_delimiter)) return false;
    if (barge_opens_with_matrix_size(plan.sample)) {
        barge_head_skip_to(reader, plan.sample->rows[0].end);
        plan.lines = barge_head_lines(reader);
        barge_sample_leading_rows(&plan);
    }
    return plan.sample->count == 0 || barge_finish_matrix(&plan);
}

static uint32_t matrix_size(const table_layout *layout) { return layout->columns - layout->has_row_labels; }

/* The names are the last filled fields of the last line that was kept; a corner may come before them. */
static void split_names(file_reader *reader) {
    const table_layout *layout = &reader->layout;
    const char *text = reader->header.text, *end = text + layout->names_bytes;
    const char *line_end = memrchr(text, layout->line_end, layout->names_bytes - 1);
    const char *line = line_end ? line_end + 1 : text;
    row_cursor cursor = barge_row_open(layout, line, end);
    const uint32_t filled = barge_row_split(layout, &cursor, NULL, 0).up_to_last_filled, size = matrix_size(layout);
    for (uint32_t column = 0; column < size; column++) reader->column_names[column] = text_of("");
    cursor = barge_row_open(layout, line, end);
    for (field name; cursor.fields < filled && barge_row_next(layout, &cursor, &name);)
        if (cursor.fields + size > filled)
            reader->column_names[cursor.fields + size - filled - 1] = barge_field_text(&name);
}

barge_status barge_share_matrix_names(file_reader *reader) {
    const table_layout *layout = &reader->layout;
    if (layout->names_bytes == 0) return BARGE_OK;
    barge_text_reserve(reader->context, &reader->header, layout->names_bytes);
    reader->column_names = barge_allocate(reader->context, matrix_size(layout), sizeof *reader->column_names);
    BARGE_TRY(barge_agree(reader->context, "reading a file"));
    BARGE_TRY(barge_broadcast(reader->context, 0, reader->header.text, layout->names_bytes));
    split_names(reader);
    return BARGE_OK;
}

/* False for a cell that is no edge, or a bad one. */
static bool read_cell(row_parser *parser, barge_text cell, double *weight) {
    if (cell.size == 0 || (cell.size == 1 && cell.bytes[0] == '0')) return false;
    if (parser->layout->weighted) return barge_take_weight(&parser->sink, cell, weight) && *weight != 0;
    double number = 0;
    if (barge_number_parse(cell, parser->layout->mark, &number, &(mark_sign){0}) && number == number)
        return number != 0;
    return barge_refuse_row(&parser->sink, "the cell \"%s\" is not a number; write 0 where there is no edge",
                            barge_show(cell).text);
}

static void parse_matrix_row(row_parser *parser, row_cursor *cursor) {
    const table_layout *layout = parser->layout;
    const barge_text *names = parser->column_names;
    const uint32_t size = matrix_size(layout);
    if (barge_is_empty_line(layout, cursor->next)) return;
    const uint64_t row = parser->vertex++;
    barge_text vertex = names && row < size ? names[row] : text_of("");
    field cell;
    if (layout->has_row_labels && barge_row_next(layout, cursor, &cell)) vertex = barge_field_text(&cell);
    if (!layout->has_row_labels && row >= size) {
        barge_refuse_row(&parser->sink, "the matrix has more rows than its %u columns, so it is not square", size);
        return;
    }
    parser->sink.tally.counts[COUNT_LISTS]++;
    parser->sink.tally.counts[COUNT_LABEL_HASHES] += barge_text_hash(vertex);
    if (names && !barge_take_vertex(&parser->sink, vertex)) return;
    if (!names) barge_builder_add_vertices(parser->sink.rules.builder, parser->sink.worker, &row, 1);

    uint32_t column = 0;
    for (; !has_met_bad_line(&parser->sink) && barge_row_next(layout, cursor, &cell); column++) {
        double weight = 1;
        if (!read_cell(parser, cell.text, &weight)) continue;
        parser->sink.tally.counts[COUNT_ROWS]++;
        if (column >= size)
            barge_refuse_row(&parser->sink,
                             "the row has more than the %u cells of the first, so the matrix is not square", size);
        else if (names)
            barge_take_edge(&parser->sink, vertex, names[column], weight);
        else
            barge_take_integers(&parser->sink, (barge_edge){.source = row, .target = column}, weight);
    }
    if (column < size)
        barge_refuse_row(&parser->sink, "the row has only %u of its %u cells, so the matrix is not square", column,
                         size);
}

static void check_square(const file_reader *reader) {
    const table_layout *layout = &reader->layout;
    const uint64_t *counts = reader->tally.counts;
    const uint32_t size = matrix_size(layout);
    if (counts[COUNT_LISTS] != size) {
        barge_reader_refuse(reader, 0,
                            "a matrix must be square, and this one is %llu by %u; it is cut short or bipartite%s",
                            (unsigned long long)counts[COUNT_LISTS], size, layout->first_rows);
        return;
    }
    uint64_t hashes = 0;
    for (uint32_t column = 0; reader->column_names && column < size; column++)
        hashes += barge_text_hash(reader->column_names[column]);
    if (reader->column_names && hashes != counts[COUNT_LABEL_HASHES])
        barge_reader_refuse(reader, 0,
                            "the rows and the columns of the matrix have different names; give them the same%s",
                            layout->first_rows);
}

const text_format barge_matrix_text = {.plan = plan_matrix, .parse_row = parse_matrix_row, .check_whole = check_square};
