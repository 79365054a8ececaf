/* Reads Parquet files. One rank plans each from its footer and a few rows. The rows of several files are then split
 * evenly among the ranks and their workers, and each worker decodes the row groups whose middle falls in its share. So
 * a large file and a folder of small ones both keep everyone busy, and only the columns in use are read. */
#include "graph_reader.h"
#include "runtime/runtime.h"
#include "typed.h"

#include <barge/exchange.h>

enum {
    BATCH_ROWS = 16384,  /* two columns of 8 bytes then stay in a core's cache */
    SAMPLED_GROUPS = 3,  /* the first, the middle and the last */
    SAMPLED_BATCH = 2048 /* rows from the start of each */
};

typedef struct open_file {
    byte_source source;
    parquet_input input;
} open_file;

static void close_file(open_file *file) {
    barge_parquet_close(&file->input);
    barge_source_close(&file->source);
}

static bool open_parquet(const file_reader *reader, int descriptor, parquet_input *input) {
    const char *folders = reader->folder_bytes > 0 ? reader->path + reader->folder_bytes : "";
    return barge_parquet_open(input, reader->context, reader->path, descriptor, folders);
}

typedef struct sampled_groups {
    parquet_input inputs[SAMPLED_GROUPS]; /* since each has only one stream open */
    batch_list lists[SAMPLED_GROUPS];
    table_stretch stretches[SAMPLED_GROUPS];
} sampled_groups;

static void close_groups(sampled_groups *sample) {
    for (size_t i = 0; i < SAMPLED_GROUPS; i++) {
        barge_batches_close(&sample->lists[i]);
        barge_parquet_close(&sample->inputs[i]);
    }
}

static bool plan_from_sample(file_reader *reader, const parquet_input *whole) {
    /* Each group costs a page of every column. Only a choice among three or more needs rows from across the file. */
    const bool needs_evidence = reader->layout.role == ROLE_EDGES && !are_ends_given(reader->options) &&
                                whole->stored_columns + whole->key_count > 2;
    const size_t wanted = needs_evidence ? barge_min(whole->groups, SAMPLED_GROUPS) : 1;
    __attribute__((cleanup(close_groups))) sampled_groups sample = {.inputs = {{.file = NULL}}};
    size_t count = 0, group = 0;
    for (; count < wanted; count++, group++) {
        group = barge_max(group, count * (whole->groups - 1) / (SAMPLED_GROUPS - 1));
        while (group < whole->groups && rows_in_group(whole, group) == 0) group++;
        if (group == whole->groups) break;
        batch_list *list = &sample.lists[count];
        if (!open_parquet(reader, reader->source.descriptor, &sample.inputs[count])) return false;
        if (!barge_parquet_open_group(&sample.inputs[count], group, NULL, 0, SAMPLED_BATCH, list)) return false;
        if (!barge_batches_pull(list)) return barge_parquet_refuse(whole, "a row group has lost its rows");
        sample.stretches[count] = (table_stretch){.list = list, .first_line = list->rows_before + 1};
    }
    return barge_plan_typed_table(reader, sample.stretches, count, whole->rows);
}

/* A part with the columns of the one before it needs no sample. */
static bool plan_part(file_reader *reader, parquet_input *input) {
    table_layout *layout = &reader->layout;
    const table_layout *earlier = reader->earlier;
    const bool follows = earlier && earlier->format == BARGE_FORMAT_PARQUET;
    __attribute__((cleanup(barge_batches_close))) batch_list columns = {.context = reader->context};
    if (!barge_parquet_open_schema(input, &columns)) return false;
    if (follows && barge_has_planned_columns(earlier, &columns)) {
        const uint64_t print = layout->print;
        *layout = *earlier;
        layout->print = print;
        return barge_check_column_types(reader, &columns);
    }
    if (!plan_from_sample(reader, input)) return false;
    if (!follows || (earlier->chosen.names_ends && layout->chosen.names_ends)) return true;
    return barge_reader_refuse(reader, 0,
                               "its columns differ from those of %s, so they are not parts of one table; give only the "
                               "files that hold edges%s",
                               reader->earlier_name, layout->first_rows);
}

void barge_parquet_inspect(file_reader *reader) {
    table_layout *layout = &reader->layout;
    layout->naming = AS_ROWS_FROM_1;
    layout->ids = (id_rules){.are_checked = false};
    BARGE_APPEND(layout->description, "Parquet");
    __attribute__((cleanup(barge_parquet_close))) parquet_input input;
    if (open_parquet(reader, reader->source.descriptor, &input) && input.rows > 0) plan_part(reader, &input);
    layout->typed_rows = input.rows;
    layout->has_rows = input.rows > 0;
}

barge_status barge_parquet_plan(file_reader *reader) {
    if (barge_rank(reader->context) == 0 && !reader->is_inspected) barge_parquet_inspect(reader);
    barge_reader_close(reader);
    return reader->is_inspected ? BARGE_OK
                                : barge_broadcast(reader->context, 0, &reader->layout, sizeof reader->layout);
}

static bool parse_group(const file_reader *reader, row_parser *parser, parquet_input *input, size_t group,
                        int64_t id_offset) {
    const used_columns used = barge_used_columns(reader);
    __attribute__((cleanup(barge_batches_close))) batch_list list = {.context = reader->context};
    if (!barge_parquet_open_group(input, group, used.columns, used.count, BATCH_ROWS, &list)) return false;
    while (!has_met_bad_line(&parser->sink) && barge_batches_pull(&list)) {
        const uint64_t count = list.batches[0].rows;
        typed_rows rows = {.reader = reader,
                           .stretch = {.list = &list, .first_line = list.rows_before + list.rows - count + 1},
                           .projection = &used,
                           .may_shift = id_offset != 0,
                           .offset = id_offset};
        if (barge_typed_rows_prepare(&rows)) barge_parse_typed_rows(parser, &rows, (barge_range){.end = count});
        barge_typed_rows_release(&rows);
        barge_batches_drop(&list);
    }
    if (has_met_bad_line(&parser->sink) || barge_failed(reader->context)) return false;
    if (list.rows == rows_in_group(input, group)) return true;
    return barge_batches_refuse(&list, "its row group has another number of rows than the footer says");
}

/* Rows are numbered through all the files; this one's are in `whole`. */
static void parse_share_of_file(const file_reader *reader, int worker, barge_range whole, barge_range share,
                                int64_t id_offset) {
    __attribute__((cleanup(close_file))) open_file file = {.input = {.file = NULL}};
    const bool is_open = reader->source.context != NULL;
    if (!is_open && !barge_source_open_same(&file.source, reader->context, reader->path, reader->layout.print)) return;
    const byte_source *source = is_open ? &reader->source : &file.source;
    if (!open_parquet(reader, source->descriptor, &file.input)) return;
    uint64_t first = whole.first;
    for (size_t group = 0; group < file.input.groups && first < share.end; group++) {
        const uint64_t rows = rows_in_group(&file.input, group), middle = first + rows / 2;
        first += rows;
        if (rows == 0 || middle < share.first || middle >= share.end) continue;
        barge_progress(reader->context, "reading", (double)(middle - share.first) / (double)(share.end - share.first));
        if (!parse_group(reader, &reader->parsers[worker], &file.input, group, id_offset)) break;
    }
    barge_source_check_unchanged(source);
}

/* Moves `rows` on from one file's to the next's, and says whether they overlap the share. */
static bool next_overlaps(const file_reader *next, barge_range *rows, barge_range share) {
    *rows = (barge_range){.first = rows->end, .end = rows->end + next->layout.typed_rows};
    return barge_max(rows->first, share.first) < barge_min(rows->end, share.end);
}

/* If some host lacks a file, rank 0 reads them all. */
static barge_status choose_share(const file_reader *readers, size_t count, barge_range *share) {
    barge_context *context = readers->context;
    const int rank = barge_rank(context);
    uint64_t total = 0, unseen = 0;
    for (size_t i = 0; i < count; i++) total += readers[i].layout.typed_rows;
    *share = barge_range_even(total, (uint64_t)rank, (uint64_t)barge_ranks(context));
    barge_range rows = {.end = 0};
    for (size_t i = 0; i < count && rank > 0; i++)
        if (next_overlaps(&readers[i], &rows, *share)) unseen += !barge_reader_can_read(&readers[i]);
    BARGE_TRY(barge_reduce(context, &unseen, 1, BARGE_UINT64, BARGE_SUM));
    if (unseen > 0) *share = (barge_range){.end = rank == 0 ? total : 0};
    return BARGE_OK;
}

barge_status barge_parquet_parse(file_reader *readers, size_t count, const row_destination *into) {
    barge_context *context = readers->context;
    barge_range own, rows = {.end = 0};
    BARGE_TRY(choose_share(readers, count, &own));
    size_t open_parts = 0;
    for (file_reader *reader = readers; reader < readers + count; reader++) {
        if (!next_overlaps(reader, &rows, own)) continue;
        barge_reader_create_parsers(reader, into);
        /* The workers then share it. */
        if (open_parts++ < MOST_OPEN_PARTS)
            barge_source_open_same(&reader->source, context, reader->path, reader->layout.print);
    }
    BARGE_TRY(barge_agree(context, "reading a file"));

    const uint64_t own_rows = own.end - own.first;
    const int workers = barge_workers(context, own_rows);
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, own_rows))
    for (int worker = 0; worker < workers; worker++) {
        const barge_range part = barge_range_even(own_rows, (uint64_t)worker, (uint64_t)workers);
        const barge_range share = {.first = own.first + part.first, .end = own.first + part.end};
        barge_range whole = {.end = 0};
        for (size_t i = 0; i < count && !barge_failed(context); i++)
            if (next_overlaps(&readers[i], &whole, share))
                parse_share_of_file(&readers[i], worker, whole, share, into->id_offset);
    }
    return barge_readers_judge(readers, count);
}
