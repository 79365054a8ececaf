/* Works out the layout of a table with typed columns. A sample of its rows is spelled out, so that the schema module
 * chooses the columns exactly as it would in the same table saved as CSV. */
#include "typed.h"

#include <barge/memory.h>

enum {
    SAMPLED_LEADING_ROWS = 200,
    SAMPLED_RUN = 8 /* consecutive rows, from each further place */
};

typedef struct typed_sample {
    row_sample *rows;
    cell_buffer *buffers; /* by cell */
    size_t capacity;      /* in rows */
} typed_sample;

static void release_sample(typed_sample *sample) {
    barge_free(sample->rows);
    barge_free(sample->buffers);
}

static void add_cell(row_sample *sample, barge_text text) {
    sample->cells[sample->cell_count++] =
        (sample_cell){.bytes = text.bytes ? text.bytes : "", .size = text.bytes ? (uint32_t)text.size : 0};
}

static void sample_rows(typed_sample *sample, table_stretch stretch, barge_range range) {
    const batch_list *list = stretch.list;
    row_sample *rows = sample->rows;
    size_t batch = 0;
    uint64_t batch_start = 0;
    for (uint64_t row = range.first; row < barge_min(range.end, list->rows) && rows->count < sample->capacity; row++) {
        while (row - batch_start >= list->batches[batch].rows) batch_start += list->batches[batch++].rows;
        rows->rows[rows->count++] = (sample_row){.list = {rows->cells + rows->cell_count, list->column_count},
                                                 .fields = list->column_count,
                                                 .filled = list->column_count,
                                                 .line = stretch.first_line + row};
        for (uint32_t column = 0; column < list->column_count; column++) {
            const column_chunk chunk = barge_batch_chunk(list, batch, column);
            add_cell(rows, barge_cell_text(&chunk, row - batch_start, &sample->buffers[rows->cell_count]));
        }
    }
}

static bool take_sample(const file_reader *reader, const table_stretch *stretches, size_t count, uint64_t table_rows,
                        typed_sample *sample) {
    const batch_list *list = stretches[0].list;
    sample->capacity = barge_min(barge_min(table_rows, SAMPLE_ROWS), SAMPLE_CELLS / list->column_count - 1);
    sample->rows = barge_allocate(reader->context, 1, sizeof *sample->rows);
    sample->buffers = barge_allocate(reader->context, (sample->capacity + 1) * list->column_count, sizeof(cell_buffer));
    if (!sample->rows || !sample->buffers) return false;
    row_sample *rows = memset(sample->rows, 0, offsetof(row_sample, cells));
    rows->columns = list->column_count;
    rows->naming = reader->layout.naming;
    for (uint32_t column = 0; column < list->column_count; column++) {
        add_cell(rows, text_of(list->columns[column].name));
        if (list->columns[column].name[0]) rows->names = (cell_list){rows->cells, list->column_count};
    }

    const bool is_short = table_rows == sample->capacity;
    const size_t leading = is_short ? sample->capacity : barge_min(SAMPLED_LEADING_ROWS, sample->capacity / 2);
    sample_rows(sample, stretches[0], (barge_range){.end = leading});
    rows->leading = rows->count;
    rows->is_whole = rows->count == table_rows;
    const size_t runs = barge_divide_up(sample->capacity - rows->count, count * SAMPLED_RUN);
    for (size_t i = 0; i < count; i++) {
        const uint64_t skipped = i == 0 ? rows->leading : 0;
        for (size_t run = 0; run < runs; run++) {
            const barge_range part = barge_range_even(stretches[i].list->rows - skipped, run, runs);
            const uint64_t end = skipped + part.end;
            sample_rows(sample, stretches[i], (barge_range){end - barge_min(SAMPLED_RUN, part.end - part.first), end});
        }
    }
    return true;
}

static text_print print_of_names(const batch_list *list) {
    text_print print = {.size = list->column_count};
    for (uint32_t column = 0; column < list->column_count; column++)
        print.hash = barge_mix(print.hash) + barge_text_hash(text_of(list->columns[column].name));
    return print;
}

bool barge_has_planned_columns(const table_layout *layout, const batch_list *list) {
    const text_print print = print_of_names(list);
    return print.size == layout->header_source.size && print.hash == layout->header_source.hash;
}

used_columns barge_used_columns(const file_reader *reader) {
    const column_choice *chosen = &reader->layout.chosen;
    used_columns used = {.count = 0};
    for (uint32_t column = 0; column < reader->layout.needed_columns; column++) {
        bool is_used = column == chosen->source || column == chosen->target || column == chosen->weight ||
                       column == chosen->direction;
        for (size_t i = 0; i < reader->options->where_count; i++) is_used |= column == chosen->filters[i];
        if (is_used) used.columns[used.count++] = column;
    }
    return used;
}

static bool refuse_type(const file_reader *reader, const batch_list *list, uint32_t column, const char *advice) {
    return barge_reader_refuse(reader, 1, "column %u \"%s\" holds %s, %s", column + 1,
                               barge_show(text_of(list->columns[column].name)).text,
                               list->columns[column].type.values.described, advice);
}

bool barge_check_column_types(file_reader *reader, const batch_list *list) {
    table_layout *layout = &reader->layout;
    const column_choice *chosen = &layout->chosen;
    const bool has_edges = layout->role == ROLE_EDGES;
    const used_columns used = barge_used_columns(reader);
    bool has_names = reader->options->ids == BARGE_IDS_TEXT;
    for (uint32_t i = 0; i < used.count; i++) {
        const uint32_t column = used.columns[i];
        const value_type type = list->columns[column].type.values;
        const bool holds_ids = column == chosen->source || (column == chosen->target && has_edges);
        const bool is_plain = holds_numbers(type) || holds_text(type) || type.kind == VALUE_NULL;
        has_names |= holds_ids && holds_text(type);
        if (holds_ids) layout->id_types |= barge_id_types(type);
        if (holds_ids && !is_plain)
            return refuse_type(reader, list, column,
                               has_edges ? "but ids are integers or strings; convert it, or choose other columns with "
                                           "--source and --target"
                                         : "but ids are integers or strings; convert it");
        if (column == chosen->weight && !is_plain && type.kind != VALUE_BOOLEAN)
            return refuse_type(reader, list, column,
                               has_edges ? "but weights are numbers; convert it, or give --unweighted"
                                         : "but weights are numbers; convert or remove it");
        if (type.kind == VALUE_OTHER) return refuse_type(reader, list, column, "which Barge cannot read; convert it");
    }
    layout->ids.integers_only = reader->options->ids == BARGE_IDS_INTEGER;
    layout->ids.integers = layout->ids.integers_only || !has_names;
    return true;
}

static bool refuse(const file_reader *reader, const refusal *why) {
    return barge_reader_refuse(reader, 0, "%s", why->reason);
}

static bool choose_columns(file_reader *reader, const row_sample *sample) {
    table_layout *layout = &reader->layout;
    column_choice *chosen = &layout->chosen;
    refusal why;
    if (layout->role == ROLE_EDGES) {
        if (!barge_choose_edge_columns(sample, reader->options, chosen, &why)) return refuse(reader, &why);
        layout->declares_undirected = chosen->direction != NO_COLUMN && chosen->is_undirected;
        return true;
    }
    const vertex_wishes wishes = {
        .label = reader->options->label, .has_values = layout->role == ROLE_VALUES, .graph_ids = reader->graph_ids};
    if (!barge_choose_vertex_columns(sample, wishes, chosen, &why)) return refuse(reader, &why);
    layout->has_values = chosen->weight < sample->columns;
    if (!layout->has_values) chosen->weight = NO_COLUMN;
    return true;
}

bool barge_plan_typed_table(file_reader *reader, const table_stretch *stretches, size_t count, uint64_t rows) {
    table_layout *layout = &reader->layout;
    const batch_list *list = stretches[0].list;
    const uint32_t fewest = layout->role == ROLE_EDGES ? 2 : 1;
    if (list->column_count < fewest || list->column_count > MOST_COLUMNS)
        return barge_reader_refuse(reader, 0, "the number of columns is %u, but must be from %u to %d",
                                   list->column_count, fewest, MOST_COLUMNS);
    __attribute__((cleanup(release_sample))) typed_sample sample = {.rows = NULL};
    if (!take_sample(reader, stretches, count, rows, &sample) || !choose_columns(reader, sample.rows)) return false;
    layout->columns = list->column_count;
    layout->has_header = sample.rows->names.count > 0;
    layout->header_source = print_of_names(list);
    layout->weighted = layout->chosen.weight != NO_COLUMN;
    barge_count_needed_columns(layout, reader->options);
    barge_describe_columns(layout, sample.rows, reader->options);
    if (rows == 0) return true;
    if (!barge_check_column_types(reader, list)) return false;

    /* A typed cell is whole, so it is never a piece of a list or tuple. */
    barge_read_options options = *reader->options;
    options.ids = BARGE_IDS_TEXT;
    refusal why;
    if (layout->role != ROLE_EDGES || barge_check_ends(sample.rows, &options, &layout->chosen, false, &why))
        return true;
    return refuse(reader, &why);
}
