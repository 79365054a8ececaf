/* Passes typed rows to a parser's sink, a slice at a time. The usual slices, of integers or of dictionary-encoded
 * names, are converted a column at once. Any other goes row by row, as text, through the sink's own functions, which
 * define what a row means and word the errors. */
#include "typed.h"

#include "build/build.h"
#include "runtime/runtime.h"

#include <barge/memory.h>

typedef struct slice_reader {
    const table_layout *layout;
    row_parser *parser;
    row_sink *sink; /* the parser's */
    typed_rows *rows;
    column_chunk ends[2], weight, direction, filters[BARGE_MOST_FILTERS]; /* those that the layout uses */
    _Atomic uint32_t *const *name_numbers;                                /* by end, or null */
    uint64_t first_line;                                                  /* of the batch */
} slice_reader;

static column_chunk chunk_of(const typed_rows *rows, size_t batch, uint32_t column) {
    if (column == NO_COLUMN) return (column_chunk){.values = {.type = {.kind = VALUE_NULL}}};
    uint32_t place = rows->projection ? 0 : column;
    while (rows->projection && rows->projection->columns[place] != column) place++;
    return barge_batch_chunk(rows->stretch.list, batch, place);
}

static column_chunk chunk_of_end(const typed_rows *rows, size_t batch, size_t end) {
    const column_choice *chosen = &rows->reader->layout.chosen;
    return chunk_of(rows, batch, end == 0 ? chosen->source : chosen->target);
}

/* ---- Row by row ---- */

/* A null is an empty cell here, as it would be in CSV. */
static barge_text text_or_empty(const column_chunk *chunk, size_t row, cell_buffer *buffer) {
    const barge_text text = barge_cell_text(chunk, row, buffer);
    return text.bytes ? text : text_of("");
}

static bool is_kept(const slice_reader *reader, size_t row) {
    const size_t count = reader->sink->rules.options->where_count;
    if (count == 0) return true;
    cell_buffer buffers[BARGE_MOST_FILTERS];
    barge_text cells[BARGE_MOST_FILTERS];
    for (size_t i = 0; i < count; i++) cells[i] = text_or_empty(&reader->filters[i], row, &buffers[i]);
    return barge_passes_filters(reader->sink, cells, reader->layout->chosen.filters);
}

static bool read_weight(const slice_reader *reader, size_t row, double *weight) {
    row_sink *sink = reader->sink;
    *weight = 1;
    if (!reader->layout->weighted || barge_cells_to_weights(&reader->weight, row, 1, weight)) return true;
    cell_buffer buffer;
    const barge_text text = barge_cell_text(&reader->weight, row, &buffer);
    if (text.bytes) return barge_take_weight(sink, text, weight);
    return barge_refuse_row(sink, "the weight is null; fill it in or remove the row%s",
                            reader->layout->role == ROLE_EDGES ? ", or give --unweighted" : "");
}

static bool read_id(const slice_reader *reader, size_t end, size_t row, cell_buffer *buffer, barge_text *text) {
    row_sink *sink = reader->sink;
    const char *what = reader->layout->role != ROLE_EDGES ? "vertex" : end == 0 ? "source" : "target";
    const value_array *values = &reader->ends[end].values;
    const size_t place = barge_cell_place(&reader->ends[end], row);
    if (place == NULL_CELL) return barge_refuse_row(sink, "the %s is null; fill it in or remove the row", what);
    *text = barge_value_text(values, place, buffer);
    if (holds_text(values->type)) return true;

    wide_integer id;
    if (!barge_value_integer(values, place, &id)) {
        const double number = barge_value_number(values, place);
        if (number != number) return barge_refuse_row(sink, "the %s is NaN; fill it in or remove the row", what);
        return barge_refuse_row(sink,
                                "the %s %s is a fraction, or too large for its type to hold exactly; give ids as "
                                "integers or strings",
                                what, barge_show(*text).text);
    }
    typed_rows *rows = reader->rows;
    if (rows->may_shift && (id < INT64_MIN || id > highest_id(rows->offset)))
        return barge_refuse_row(sink, "no 64-bit type holds both the %s %s and the other ids; give ids as strings",
                                what, barge_show(*text).text);
    if (rows->may_shift && id < rows->offset) {
        rows->has_lower_id = true;
        return false;
    }
    *text = barge_integer_text(id - rows->offset, buffer);
    return true;
}

/* `buffers` has one for each end, and must last until the sink is flushed. */
static bool take_row(const slice_reader *reader, size_t row, cell_buffer *buffers) {
    row_sink *sink = reader->sink;
    const table_layout *layout = reader->layout;
    sink->line = reader->first_line + row;
    sink->tally.counts[COUNT_ROWS]++;
    if (!is_kept(reader, row)) {
        sink->tally.counts[COUNT_FILTERED]++;
        return !has_met_bad_line(sink);
    }
    barge_text source = {.size = 0}, target = {.size = 0};
    double weight;
    if (!read_id(reader, 0, row, &buffers[0], &source) || !read_weight(reader, row, &weight)) return false;
    if (layout->role == ROLE_EDGES) {
        if (!read_id(reader, 1, row, &buffers[1], &target)) return false;
        cell_buffer direction;
        barge_take_typed_edge(sink, source, target, weight, text_or_empty(&reader->direction, row, &direction));
    } else if (reader->parser->kept_rows) {
        barge_keep_row(reader->parser, source, text_or_empty(&reader->ends[1], row, &buffers[1]), weight);
    } else {
        barge_take_vertex(sink, source);
    }
    return !has_met_bad_line(sink);
}

static void take_rows(const slice_reader *reader, size_t first, size_t count) {
    enum { RUN = 128 };
    cell_buffer buffers[RUN][2];
    bool goes_on = true;
    for (size_t i = 0; i < count && goes_on; i++) {
        goes_on = take_row(reader, first + i, buffers[i % RUN]);
        if (i % RUN == RUN - 1) barge_sink_flush(reader->sink);
    }
    barge_sink_flush(reader->sink);
}

/* ---- A column at once ----
 *
 * Those that return bool are false, having taken nothing, if the slice has to go row by row. */

typedef struct slice {
    size_t first, count;
    size_t kept;
    uint16_t kept_rows[SINK_BATCH]; /* counted from `first`; set only if there are filters */
} slice;

static inline size_t kept_row_at(const slice *part, size_t i) {
    return part->kept == part->count ? i : part->kept_rows[i];
}

static void select_rows(const slice_reader *reader, slice *part) {
    part->kept = part->count;
    if (reader->sink->rules.options->where_count == 0) return;
    part->kept = 0;
    for (size_t i = 0; i < part->count; i++) {
        reader->sink->line = reader->first_line + part->first + i;
        part->kept_rows[part->kept] = (uint16_t)i;
        part->kept += is_kept(reader, part->first + i);
    }
}

static bool convert_weights(const slice_reader *reader, const slice *part) {
    double *weights = reader->sink->weights;
    if (!reader->layout->weighted) return true;
    if (!barge_cells_to_weights(&reader->weight, part->first, part->count, weights)) return false;
    for (size_t i = 0; part->kept < part->count && i < part->kept; i++) weights[i] = weights[part->kept_rows[i]];
    return true;
}

static bool take_integer_edges(const slice_reader *reader, const slice *part) {
    row_sink *sink = reader->sink;
    barge_edge *edges = sink->edges;
    if (!barge_cells_to_edges(reader->ends, part->first, part->count, reader->rows->offset, edges)) return false;
    for (size_t i = 0; part->kept < part->count && i < part->kept; i++) edges[i] = edges[part->kept_rows[i]];
    sink->edge_count = part->kept;
    barge_sink_flush(sink);
    return true;
}

static bool take_integer_vertices(const slice_reader *reader, const slice *part) {
    row_sink *sink = reader->sink;
    uint64_t *ids = (uint64_t *)sink->edges;
    if (!barge_cells_to_ids(&reader->ends[0], part->first, part->count, reader->rows->offset, ids)) return false;
    for (size_t i = 0; i < part->count; i++) ids[i] = ids[2 * i];
    barge_builder_add_vertices(sink->rules.builder, sink->worker, ids, part->count);
    return true;
}

/* Gives the builder's numbers for the first `count` texts in the sink's `ends`. */
static bool number_texts(row_sink *sink, size_t count, uint64_t *found) {
    bool are_fit = true;
    for (size_t i = 0; i < count; i++)
        are_fit &= (sink->ends[i].bytes != NULL) & (sink->ends[i].size > 0) & (sink->ends[i].size <= LONGEST_NAME);
    return are_fit && barge_builder_number_names(sink->rules.builder, sink->worker, sink->ends, count, found);
}

/* Writes the builder's number for each kept row's name to every other item of `numbers`. Only names that are not yet
 * in the dictionary's table of numbers are hashed. An entry that no row uses never becomes a vertex. */
static bool number_names(const slice_reader *reader, const slice *part, size_t end, uint64_t *numbers) {
    row_sink *sink = reader->sink;
    const column_chunk *chunk = &reader->ends[end];
    uint64_t found[SINK_BATCH];
    if (part->kept == part->count && barge_cells_to_texts(chunk, part->first, part->count, sink->ends)) {
        if (!number_texts(sink, part->count, found)) return false;
        for (size_t i = 0; i < part->count; i++) numbers[2 * i] = found[i];
        return true;
    }
    _Atomic uint32_t *known = reader->name_numbers ? reader->name_numbers[end] : NULL;
    size_t places[SINK_BATCH];
    for (size_t i = 0; i < part->kept; i++) {
        places[i] = barge_cell_place(chunk, part->first + kept_row_at(part, i));
        if (places[i] == NULL_CELL) return false;
        if (known) __builtin_prefetch(&known[places[i]]);
    }
    uint16_t unknown[SINK_BATCH];
    size_t count = 0;
    for (size_t i = 0; i < part->kept; i++) {
        const uint32_t entry = known ? atomic_load_explicit(&known[places[i]], memory_order_relaxed) : 0;
        numbers[2 * i] = entry - 1;
        unknown[count] = (uint16_t)i;
        count += entry == 0;
    }
    cell_buffer unused;
    for (size_t i = 0; i < count; i++) sink->ends[i] = barge_value_text(&chunk->values, places[unknown[i]], &unused);
    if (!number_texts(sink, count, found)) return false;
    for (size_t i = 0; i < count; i++) {
        numbers[2 * unknown[i]] = found[i];
        if (known) atomic_store_explicit(&known[places[unknown[i]]], (uint32_t)found[i] + 1, memory_order_relaxed);
    }
    return true;
}

static bool take_named_edges(const slice_reader *reader, const slice *part) {
    row_sink *sink = reader->sink;
    for (size_t end = 0; end < 2; end++)
        if (!number_names(reader, part, end, (uint64_t *)sink->edges + (end ^ sink->rules.options->reverse)))
            return false;
    barge_builder_add_numbered(sink->rules.builder, sink->worker, sink->edges, sink->weights, part->kept);
    return true;
}

static bool take_columns(const slice_reader *reader, size_t first, size_t count) {
    row_sink *sink = reader->sink;
    const table_layout *layout = reader->layout;
    const bool has_edges = layout->role == ROLE_EDGES;
    /* Only a single row can describe the first edge, or have a direction of its own. */
    if (has_edges && (!has_met(sink, EVENT_EDGE) || layout->chosen.direction != NO_COLUMN)) return false;
    if (reader->parser->kept_rows || !(layout->ids.integers || reader->name_numbers)) return false;
    slice part;
    part.first = first;
    part.count = count;
    select_rows(reader, &part);
    if (has_met_bad_line(sink) || !convert_weights(reader, &part)) return false;
    if (!has_edges && !take_integer_vertices(reader, &part)) return false;
    if (has_edges && !(layout->ids.integers ? take_integer_edges : take_named_edges)(reader, &part)) return false;
    sink->tally.counts[COUNT_ROWS] += count;
    sink->tally.counts[COUNT_FILTERED] += count - part.kept;
    return true;
}

static bool should_stop(const row_parser *parser, const typed_rows *rows) {
    return has_met_bad_line(&parser->sink) || rows->has_lower_id || barge_failed(rows->reader->context);
}

static void parse_batch(row_parser *parser, typed_rows *rows, size_t batch, uint64_t first_line, barge_range range) {
    const column_choice *chosen = &parser->layout->chosen;
    slice_reader reader = {.layout = parser->layout,
                           .parser = parser,
                           .sink = &parser->sink,
                           .rows = rows,
                           .ends = {chunk_of_end(rows, batch, 0), chunk_of_end(rows, batch, 1)},
                           .weight = chunk_of(rows, batch, chosen->weight),
                           .direction = chunk_of(rows, batch, chosen->direction),
                           .name_numbers = rows->name_numbers ? rows->name_numbers + 2 * batch : NULL,
                           .first_line = first_line};
    for (size_t i = 0; i < rows->reader->options->where_count; i++)
        reader.filters[i] = chunk_of(rows, batch, chosen->filters[i]);
    for (size_t first = range.first; first < range.end && !should_stop(parser, rows); first += SINK_BATCH) {
        const size_t count = barge_min(range.end - first, SINK_BATCH);
        if (!take_columns(&reader, first, count)) take_rows(&reader, first, count);
    }
}

void barge_parse_typed_rows(row_parser *parser, typed_rows *rows, barge_range range) {
    const batch_list *list = rows->stretch.list;
    uint64_t start = 0;
    for (size_t batch = 0; batch < list->count && start < range.end; batch++) {
        const uint64_t end = start + list->batches[batch].rows;
        if (end > range.first)
            parse_batch(parser, rows, batch, rows->stretch.first_line + start,
                        (barge_range){barge_max(range.first, start) - start, barge_min(range.end, end) - start});
        start = end;
    }
}

/* ---- The dictionaries' tables of numbers ---- */

static bool is_same_dictionary(column_chunk a, column_chunk b) {
    return is_encoded(&a) && is_encoded(&b) && a.values.values == b.values.values &&
           a.values.length == b.values.length && a.values.type.kind == b.values.type.kind &&
           (a.values.length == 0 || a.values.type.kind != VALUE_OFFSETS || a.values.strings[0] == b.values.strings[0]);
}

/* Chunks are numbered by batch and end. One shares the table of the other end, or of its own in the batch before, if it
 * has their dictionary. Returns that chunk, or else this one. */
static size_t find_sharer(const typed_rows *rows, size_t chunk) {
    const column_chunk own = chunk_of_end(rows, chunk / 2, chunk % 2);
    for (size_t other = chunk - barge_min(chunk, 2); other < chunk; other++)
        if (is_same_dictionary(own, chunk_of_end(rows, other / 2, other % 2))) return other;
    return chunk;
}

static bool is_stored_text(value_type type) { return holds_text(type) && type.kind != VALUE_UUID; }

bool barge_typed_rows_prepare(typed_rows *rows) {
    const batch_list *list = rows->stretch.list;
    const table_layout *layout = &rows->reader->layout;
    rows->name_numbers = NULL;
    if (list->count == 0 || layout->role != ROLE_EDGES || layout->ids.integers) return true;
    for (size_t end = 0; end < 2; end++)
        if (!is_stored_text(chunk_of_end(rows, 0, end).values.type)) return true;
    rows->name_numbers = barge_allocate_zeroed(list->context, 2 * list->count, sizeof *rows->name_numbers);
    if (!rows->name_numbers) return false;
    for (size_t i = 0; i < 2 * list->count; i++) {
        const column_chunk chunk = chunk_of_end(rows, i / 2, i % 2);
        if (!is_encoded(&chunk)) continue;
        rows->name_numbers[i] = rows->name_numbers[find_sharer(rows, i)];
        if (rows->name_numbers[i]) continue;
        rows->name_numbers[i] = barge_allocate_zeroed(list->context, chunk.values.length, sizeof(uint32_t));
        if (!rows->name_numbers[i]) return false;
    }
    return true;
}

void barge_typed_rows_release(typed_rows *rows) {
    for (size_t i = 0; rows->name_numbers && i < 2 * rows->stretch.list->count; i++)
        if (find_sharer(rows, i) == i) barge_free((void *)rows->name_numbers[i]);
    barge_free((void *)rows->name_numbers);
    rows->name_numbers = NULL;
}
