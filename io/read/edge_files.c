/* Reads the files of a graph in turn, into one builder. Parts are inspected and parsed in waves, so that they keep all
 * ranks and threads busy, and each is opened by few ranks. */
#include "columns/columns.h"
#include "graph_reader.h"

#include "build/build.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

barge_status barge_start_graph(graph_reader *all, const file_reader *reader) {
    const table_layout *layout = &reader->layout;
    const barge_read_options *options = &all->options;
    all->first = *layout;
    all->first_name = barge_source_name(reader->path);
    all->kind = (barge_graph_options){.undirected = options->direction == BARGE_UNDIRECTED,
                                      .weighted = layout->weighted,
                                      .drop_loops = options->drop_loops,
                                      .repeats = options->repeats,
                                      .arrangement = options->only_declared ? as_built() : options->arrangement,
                                      .bipartite = options->bipartite};
    if (options->direction == BARGE_AS_DECLARED) all->kind.undirected = layout->declares_undirected;
    if (layout->has_lengths && options->repeats != BARGE_KEEP_ALL) all->kind.repeats = BARGE_KEEP_SMALLEST;
    all->report.has_lengths = layout->has_lengths;
    BARGE_APPEND(all->report.description, "%s", layout->description);
    BARGE_APPEND(all->report.notes, "%s", layout->notes);
    BARGE_TRY(barge_builder_create(all->context, &all->kind, &all->builder));
    /* A vertex's side is its column, whichever way its edges run. */
    if (options->reverse) barge_builder_start_edges_on(all->builder, BARGE_TARGET_SIDE);
    return BARGE_OK;
}

static void check_like_first(const graph_reader *all, const file_reader *reader) {
    const table_layout *layout = &reader->layout;
    if (layout->declares_undirected && !all->kind.undirected && all->options.direction == BARGE_AS_DECLARED &&
        layout->chosen.direction == NO_COLUMN)
        barge_reader_refuse(reader, 0,
                            "it says that it is undirected, but %s does not; give --undirected or --directed",
                            all->first_name);
    if (layout->weighted != all->kind.weighted && layout->has_rows)
        barge_reader_refuse(reader, 0, "only one of this and %s has weights; give --unweighted", all->first_name);
}

static void note_first(file_line *place, const file_reader *reader, uint64_t line) {
    if (place->name || line == 0 || line == UINT64_MAX) return;
    *place = (file_line){.name = barge_source_name(reader->path), .line = line};
}

static void note_declarations(graph_reader *all, const file_reader *reader) {
    const table_layout *layout = &reader->layout;
    declared_count *declared = &all->declared_edges;
    all->declared_vertices = barge_max(all->declared_vertices, layout->declared_vertices);
    all->declared_targets = barge_max(all->declared_targets, layout->declared_targets);
    all->has_pipes |= !layout->is_rereadable;
    if (layout->counts_are_binding || layout->declared_rows == UINT64_MAX) return;
    if (!declared->name) {
        declared->name = barge_source_name(reader->path);
        declared->first = layout->declared_rows;
    }
    declared->differ |= layout->declared_rows != declared->first;
    declared->sum += layout->declared_rows;
}

void barge_account_for(graph_reader *all, const file_reader *reader) {
    const row_tally *tally = &reader->tally;
    /* METIS lists an undirected edge at both its ends. */
    const bool counts_twice = reader->layout.format == BARGE_FORMAT_METIS && all->kind.undirected;
    all->report.rows += tally->counts[COUNT_ROWS] - (counts_twice ? tally->counts[COUNT_BELOW] : 0);
    all->report.filtered_rows += tally->counts[COUNT_FILTERED];
    if (!all->report.first_edge[0]) BARGE_APPEND(all->report.first_edge, "%s", tally->first_edge);
    if (!reader->layout.counts_are_binding) all->declared_edges.rows += tally->counts[COUNT_ROWS];
    if (tally->counts[COUNT_ROWS] > 0)
        all->id_types |= reader->layout.id_types ? reader->layout.id_types : 1U << BARGE_ARRAY_TEXT;
    all->recurrences += tally->counts[COUNT_RECURRENCES];
    note_first(&all->first_name_row, reader, tally->first_lines[EVENT_NAME]);
    note_first(&all->first_spelled_row, reader, tally->first_lines[EVENT_SPELLED]);
    note_first(&all->doubtful, reader, tally->first_lines[EVENT_DOUBTFUL]);
}

static row_destination destination(const graph_reader *all) {
    row_destination into = {.builder = all->builder, .undirected = all->kind.undirected, .id_offset = all->id_offset};
    if ((all->first.may_have_header || all->first.header_may_be_edge) && all->recurrences < 2) {
        into.suspects[0] = all->first.header_source;
        into.suspects[1] = all->first.header_target;
    }
    return into;
}

static bool is_parquet(const file_reader *reader) { return reader->layout.format == BARGE_FORMAT_PARQUET; }

static barge_status parse_waiting(graph_reader *all) {
    if (all->waiting_count == 0) return BARGE_OK;
    const row_destination into = destination(all);
    if (is_parquet(all->waiting))
        BARGE_TRY(barge_parquet_parse(all->waiting, all->waiting_count, &into));
    else
        BARGE_TRY(barge_readers_parse(all->waiting, all->waiting_count, &into));
    for (size_t i = 0; i < all->waiting_count; i++) {
        barge_account_for(all, &all->waiting[i]);
        barge_reader_close(&all->waiting[i]);
    }
    all->waiting_count = 0;
    all->waits_with_large = false;
    all->waits_with_stream = false;
    return BARGE_OK;
}

/* Text and Parquet are not parsed together, and nor are files that are split and files that cannot be. */
static bool can_join_waiting(const graph_reader *all, const file_reader *reader) {
    if (all->waiting_count == 0) return true;
    if (is_parquet(all->waiting) || is_parquet(reader)) return is_parquet(all->waiting) == is_parquet(reader);
    return reader->layout.is_plain_file ? !(barge_reader_is_large(reader) && all->waits_with_stream)
                                        : !all->waits_with_large;
}

/* The file stays open only on the rank that is likely to read it. */
static barge_status add_waiting(graph_reader *all, file_reader *reader) {
    if (!can_join_waiting(all, reader)) BARGE_TRY(parse_waiting(all));
    if (all->waiting_count % (size_t)barge_ranks(all->context) != (size_t)barge_rank(all->context))
        barge_reader_close(reader);
    all->waiting[all->waiting_count++] = *reader;
    reader->source = (byte_source){.context = NULL};
    reader->head = (text_buffer){.text = NULL};
    all->waits_with_large |= barge_reader_is_large(reader);
    all->waits_with_stream |= !reader->layout.is_plain_file;
    return all->waiting_count == barge_readers_at_once(all->context) ? parse_waiting(all) : BARGE_OK;
}

barge_status barge_read_parquet_file(graph_reader *all, file_reader *reader, bool is_alone BARGE_UNUSED) {
    BARGE_TRY(barge_parquet_plan(reader));
    if (!reader->layout.has_rows) return BARGE_OK;
    all->model = reader->layout;
    all->model_name = reader->path;
    if (!all->builder) BARGE_TRY(barge_start_graph(all, reader));
    check_like_first(all, reader);
    return add_waiting(all, reader);
}

barge_status barge_read_text_file(graph_reader *all, file_reader *reader, bool is_alone) {
    const table_layout *layout = &reader->layout;
    note_declarations(all, reader);
    const bool is_empty = !layout->has_rows && layout->ids.highest == 0;
    if (layout->has_header || (!is_empty && !all->model.has_header)) {
        all->model = *layout;
        all->model_name = barge_source_name(reader->path);
    }
    if (is_empty) {
        note_first(&all->doubtful, reader, layout->doubtful_line);
        return BARGE_OK;
    }

    reader->ignores_suspect_row = all->builder != NULL;
    if (!all->builder) BARGE_TRY(barge_start_graph(all, reader));
    check_like_first(all, reader);
    if (!is_alone && barge_reader_can_wait(reader)) return add_waiting(all, reader);
    BARGE_TRY(parse_waiting(all));
    const row_destination into = destination(all);
    BARGE_TRY(barge_reader_parse(reader, &into));
    barge_account_for(all, reader);
    return BARGE_OK;
}

/* What the user gave, and the same with the folders listed. */
typedef struct input_names {
    const char *const *paths;
    size_t path_count;
    const barge_text_list *files;
} input_names;

static file_reader reader_for(const graph_reader *all, const input_names *names, size_t file) {
    const char *path = names->files->items[file].bytes;
    file_reader reader = {.context = all->context,
                          .options = &all->options,
                          .signs_of = barge_format_signs,
                          .path = path,
                          .earlier = all->model.columns > 0 ? &all->model : NULL,
                          .earlier_name = all->model_name,
                          .is_in_folder =
                              names->files->count != names->path_count || strcmp(path, names->paths[file]) != 0};
    for (size_t given = 0; reader.is_in_folder && reader.folder_bytes == 0 && given < names->path_count; given++)
        reader.folder_bytes = folder_bytes_of(path, names->paths[given]);
    return reader;
}

/* The ranks inspect the wave's parts as if each came next. That holds for as long as the model stays as it was. */
static barge_status read_wave(graph_reader *all, const input_names *names, size_t first, file_reader *wave,
                              size_t count) {
    const table_layout model = all->model;
    if (count > 1) BARGE_TRY(barge_inspect_parts(all->context, wave, count, all->waiting_count));
    for (size_t i = 0; i < count; i++) {
        if (!wave[i].is_inspected || !barge_models_agree(&model, &all->model)) {
            const uint64_t stamp = wave[i].stamp;
            barge_reader_close(&wave[i]);
            wave[i] = reader_for(all, names, first + i);
            wave[i].stamp = stamp;
        }
        BARGE_TRY(barge_read_file(all, &wave[i], names->files->count == 1));
        barge_reader_close(&wave[i]);
    }
    return BARGE_OK;
}

static barge_status read_in_waves(graph_reader *all, const input_names *names, file_reader *wave) {
    size_t first = 0;
    while (first < names->files->count) {
        /* The first part with rows is the model for the others. */
        const bool is_shared = all->builder && barge_ranks(all->context) > 1;
        const size_t room = barge_readers_at_once(all->context) - all->waiting_count;
        const size_t count = is_shared ? barge_min(names->files->count - first, room) : 1;
        for (size_t i = 0; i < count; i++) wave[i] = reader_for(all, names, first + i);
        const barge_status status = read_wave(all, names, first, wave, count);
        for (size_t i = 0; i < count; i++) barge_reader_close(&wave[i]);
        BARGE_TRY(status);
        first += count;
    }
    return parse_waiting(all);
}

barge_status barge_read_edge_files(graph_reader *all, const barge_text_list *files, const char *const *paths,
                                   size_t count) {
    const size_t at_once = barge_min(files->count, barge_readers_at_once(all->context));
    BARGE_SCOPED file_reader *waiting = barge_allocate(all->context, at_once, sizeof *waiting);
    BARGE_SCOPED file_reader *wave = barge_allocate(all->context, at_once, sizeof *wave);
    BARGE_TRY(barge_agree(all->context, "barge_graph_read"));
    all->waiting = waiting;
    const barge_status status =
        read_in_waves(all, &(input_names){.paths = paths, .path_count = count, .files = files}, wave);
    while (all->waiting_count > 0) barge_reader_close(&waiting[--all->waiting_count]);
    all->waiting = NULL;
    return status;
}
