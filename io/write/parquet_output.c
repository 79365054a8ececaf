/* Gathers each row group where it is encoded, and appends the bytes to the output as they come. */
#include "columns/columns.h"
#include "output_internal.h"

#include <barge/exchange.h>
#include <barge/memory.h>

typedef struct parquet_job {
    barge_output *output;
    const parquet_column *columns;
    size_t column_count;
    const parquet_calls *calls;
    parquet_writer *writer; /* on the ranks that encode */
} parquet_job;

static void release_job(parquet_job *job) {
    if (job->writer) job->calls->destroy_writer(job->writer);
}

static void release_rows(parquet_rows *rows) {
    barge_free(rows->cells);
    barge_free(rows->text);
}

static bool is_folder(const barge_output *output) { return output->target.kind == TARGET_FOLDER; }
static bool encodes(const barge_output *output) { return is_folder(output) || barge_rank(output->context) == 0; }

void barge_output_check_parquet(barge_output *output) {
    const output_target *target = &output->target;
    if (target->compression || target->is_terminal)
        barge_fail(output->context, BARGE_ERROR_ARGUMENT,
                   "Parquet is binary and compresses itself, so it cannot go to %s; give -o NAME.parquet",
                   target->name);
    else if (encodes(output))
        barge_parquet_load(output->context, target->name, BARGE_ERROR_LIMIT);
}

static void fail(const parquet_job *job, const barge_error *error) {
    barge_fail(job->output->context, error->status == BARGE_ERROR_MEMORY ? error->status : BARGE_ERROR_OUTPUT,
               "cannot write %s: %s", job->output->target.name, error->message);
}

/* Leaves all ranks' rows on rank 0. */
static barge_status gather_rows(const parquet_job *job, parquet_rows *rows) {
    barge_context *context = job->output->context;
    uint64_t count = rows->count;
    BARGE_TRY(barge_reduce(context, &count, 1, BARGE_UINT64, BARGE_SUM));
    __attribute__((cleanup(release_rows))) parquet_rows own = *rows;
    *rows = (parquet_rows){.count = count};
    const uint64_t cell_bytes = own.count * job->column_count * sizeof *own.cells;
    BARGE_TRY(barge_gather(context, 0, own.cells, cell_bytes, (void **)&rows->cells, NULL));
    return barge_gather(context, 0, own.text, own.text_bytes, (void **)&rows->text, NULL);
}

static void encode_rows(const parquet_job *job, const parquet_rows *rows) {
    barge_context *context = job->output->context;
    const size_t width = job->column_count;
    bool has_text = false;
    for (size_t column = 0; column < width; column++) has_text |= job->columns[column].type == BARGE_ARRAY_TEXT;
    const size_t text_cells = has_text ? rows->count * width : 0;
    BARGE_SCOPED barge_text *texts = barge_allocate(context, text_cells, sizeof *texts);
    BARGE_SCOPED barge_array *arrays = barge_allocate(context, width, sizeof *arrays);
    BARGE_SCOPED bool *is_binary = barge_allocate(context, width, sizeof *is_binary);
    if (!texts || !arrays || !is_binary) return;

    const char *next = rows->text;
    for (size_t cell = 0; cell < text_cells; cell++) {
        if (job->columns[cell % width].type != BARGE_ARRAY_TEXT) continue;
        texts[cell] = (barge_text){.bytes = next, .size = rows->cells[cell]};
        next += texts[cell].size;
    }
    for (size_t column = 0; column < width; column++) {
        const parquet_column *from = &job->columns[column];
        const bool is_text = from->type == BARGE_ARRAY_TEXT;
        arrays[column] = (barge_array){.name = from->name,
                                       .type = from->type,
                                       .stride = (ptrdiff_t)(width * (is_text ? sizeof *texts : sizeof *rows->cells))};
        if (rows->count > 0) arrays[column].values = is_text ? (const void *)&texts[column] : &rows->cells[column];
        is_binary[column] = from->is_binary;
    }
    const barge_dataframe frame = {.arrays = arrays, .array_count = width, .rows = rows->count};
    struct ArrowArrayStream stream;
    barge_error error;
    if (!barge_export_arrays(context, &frame, is_binary, &stream)) return;
    if (!job->calls->write_group(job->writer, &stream, &error)) fail(job, &error);
}

static char *copy_bytes(uint64_t piece BARGE_UNUSED, char *text, void *user) {
    const barge_text *bytes = user;
    return mempcpy(text, bytes->bytes, bytes->size);
}

static barge_status append_encoded(const parquet_job *job) {
    barge_text bytes = {.size = 0};
    if (job->writer) bytes.bytes = job->calls->take_bytes(job->writer, &bytes.size);
    return barge_output_write(job->output, bytes.size > 0, bytes.size, copy_bytes, &bytes);
}

static barge_status write_group(const parquet_job *job, uint64_t group, parquet_rows_fn *fill, void *user) {
    barge_context *context = job->output->context;
    __attribute__((cleanup(release_rows))) parquet_rows rows = {.count = 0};
    fill(group, &rows, user);
    if (!is_folder(job->output) && barge_ranks(context) > 1) BARGE_TRY(gather_rows(job, &rows));
    if (job->writer && !barge_failed(context)) encode_rows(job, &rows);
    return append_encoded(job);
}

barge_status barge_parquet_write(barge_output *output, const parquet_column *columns, size_t column_count,
                                 uint64_t groups, parquet_rows_fn *fill, void *user) {
    __attribute__((cleanup(release_job)))
    parquet_job job = {.output = output, .columns = columns, .column_count = column_count};
    barge_error error;
    if (is_folder(output)) barge_parts_name(output, "parquet");
    if (encodes(output)) job.calls = barge_parquet_load(output->context, output->target.name, BARGE_ERROR_LIMIT);
    if (job.calls) job.writer = job.calls->create_writer(&error);
    if (job.calls && !job.writer) fail(&job, &error);
    /* A file without rows has its columns too. */
    if (job.writer) encode_rows(&job, &(parquet_rows){.count = 0});
    BARGE_TRY(barge_agree(output->context, __func__));

    for (uint64_t group = 0; group < groups; group++) BARGE_TRY(write_group(&job, group, fill, user));
    if (job.writer && !job.calls->write_footer(job.writer, &error)) fail(&job, &error);
    return append_encoded(&job);
}
