/* Each rank reads the rows of a range of the vertices. Whatever a file holds is checked before it is used as an index;
 * the checksums then decide whether it is the graph that was written. */
#include "stored.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/partition.h>
#include <barge/rows.h>

#include <stdatomic.h>

static const char advice[] = "convert the graph again";

typedef struct stored_file {
    barge_context *context;
    byte_source source;
    stored_header header;
    uint64_t offsets[STORED_COLUMNS];
    uint64_t first, count, first_arc; /* of this rank's vertices */
    uint64_t sums[STORED_COLUMNS];
    _Atomic uint64_t target_sum, weight_sum;
} stored_file;

static bool has(const stored_file *file, uint32_t flag) { return file->header.mark.flags & flag; }

static bool read_header(stored_file *file) {
    if (!barge_header_read(&file->source, (file_mark){STORED_MAGIC, STORED_VERSION, STORED_FLAGS}, "a stored graph",
                           advice, &file->header, sizeof file->header))
        return false;
    const uint64_t *counts = file->header.counts, vertices = counts[IDS];
    bool fits = counts[ARC_ENDS] == vertices && counts[WEIGHTS] == (has(file, HAS_WEIGHTS) ? counts[TARGETS] : 0) &&
                counts[NAME_ENDS] == (has(file, HAS_NAMES) ? vertices : 0) &&
                counts[LABEL_ENDS] == (has(file, HAS_LABELS) ? vertices : 0);
    uint64_t offset = sizeof file->header;
    for (stored_column column = 0; column < STORED_COLUMNS; column++) {
        file->offsets[column] = offset;
        fits &= counts[column] <= file->source.size;
        offset += counts[column] * stored_item_bytes(file->header.mark.flags, column);
    }
    return (fits && offset == file->source.size) || barge_refuse_damaged(&file->source, advice);
}

/* Where a vertex's arcs or bytes start. */
static uint64_t read_start(const stored_file *file, stored_column ends, uint64_t vertex) {
    uint64_t start = 0;
    if (vertex > 0) barge_column_read(&file->source, file->offsets[ends], sizeof start, vertex - 1, 1, &start);
    return start;
}

static uint64_t first_vertex_of(const stored_file *file, int rank) {
    enum { ARC_WEIGHT = 16 }; /* against 1 for a vertex */
    const uint64_t vertices = file->header.counts[IDS], total = ARC_WEIGHT * file->header.counts[TARGETS] + vertices;
    const uint64_t goal = barge_share_start(total, (uint64_t)rank, (uint64_t)barge_ranks(file->context));
    uint64_t vertex;
    BARGE_BISECT(vertex, 0, vertices, ARC_WEIGHT * read_start(file, ARC_ENDS, vertex) + vertex < goal);
    return rank == barge_ranks(file->context) ? vertices : vertex;
}

static void *read_own(stored_file *file, stored_column column, uint64_t first, uint64_t count, size_t spare_items) {
    const size_t item_bytes = stored_item_bytes(file->header.mark.flags, column);
    char *items = barge_failed(file->context) ? NULL : barge_allocate(file->context, count + spare_items, item_bytes);
    if (items)
        file->sums[column] = barge_column_read(&file->source, file->offsets[column], item_bytes, first, count,
                                               items + spare_items * item_bytes);
    return items;
}

/* Returns the own vertices' starts, counted from `*before`, or null. */
static uint64_t *read_starts(stored_file *file, stored_column ends, uint64_t *before) {
    uint64_t *starts = read_own(file, ends, file->first, file->count, 1);
    if (!starts) return NULL;
    starts[0] = *before = read_start(file, ends, file->first);
    const uint64_t total = file->header.counts[ends + 1];
    bool fits = file->first + file->count < file->header.counts[IDS] ? starts[file->count] <= total
                                                                     : starts[file->count] == total;
    for (uint64_t i = 0; i < file->count; i++) {
        fits &= starts[i] <= starts[i + 1];
        starts[i] -= *before;
    }
    starts[file->count] -= *before;
    if (!fits) barge_refuse_damaged(&file->source, advice);
    return starts;
}

static barge_text_list read_texts(stored_file *file, stored_column ends) {
    uint64_t before = 0, *starts = read_starts(file, ends, &before);
    barge_text_list texts = {barge_allocate(file->context, file->count, sizeof(barge_text)), file->count,
                             starts ? read_own(file, ends + 1, before, starts[file->count], 0) : NULL};
    for (uint64_t i = 0; texts.items && texts.storage && i < file->count; i++)
        texts.items[i] = (barge_text){texts.storage + starts[i], starts[i + 1] - starts[i]};
    barge_free(starts);
    return texts;
}

BARGE_VECTORIZED static void widen(const uint32_t *restrict narrow, size_t count, uint64_t *restrict wide) {
    for (size_t i = 0; i < count; i++) wide[i] = narrow[i];
}

static uint64_t read_arc_items(const stored_file *file, stored_column column, uint64_t first, size_t count,
                               bool for_good, void *items) {
    const size_t bytes = stored_item_bytes(file->header.mark.flags, column);
    const bool is_read =
        barge_source_read_at(&file->source, items, count * bytes, file->offsets[column] + first * bytes);
    return is_read && for_good ? barge_checksum(items, bytes, first, count) : 0;
}

static void read_arcs(uint64_t first, size_t count, uint64_t *targets, double *weights, bool for_good, void *user) {
    stored_file *file = user;
    first += file->first_arc;
    if (weights) file->weight_sum += read_arc_items(file, WEIGHTS, first, count, for_good, weights);
    uint32_t narrow[1 << 13];
    if (has(file, HAS_WIDE_TARGETS)) file->target_sum += read_arc_items(file, TARGETS, first, count, for_good, targets);
    for (size_t done = 0, length; !has(file, HAS_WIDE_TARGETS) && done < count; done += length) {
        length = barge_min(count - done, sizeof narrow / sizeof *narrow);
        file->target_sum += read_arc_items(file, TARGETS, first + done, length, for_good, narrow);
        widen(narrow, length, targets + done);
    }
}

static barge_status verify(stored_file *file, bool read_weights) {
    barge_source_check_unchanged(&file->source);
    file->sums[TARGETS] = file->target_sum;
    file->sums[WEIGHTS] = file->weight_sum;
    const barge_status status = barge_reduce(file->context, file->sums, STORED_COLUMNS, BARGE_UINT64, BARGE_SUM);
    if (status != BARGE_OK) return status;
    if (!read_weights) file->sums[WEIGHTS] = file->header.checksums[WEIGHTS];
    if (memcmp(file->sums, file->header.checksums, sizeof file->sums) != 0) barge_refuse_damaged(&file->source, advice);
    return barge_agree(file->context, "reading a stored graph");
}

/* Ranges cannot split the edges of one huge source. With its targets spread evenly, their owners can sweep them. */
static barge_status spread_hubs(const stored_file *file, uint64_t own_arcs, barge_arrangement *wanted) {
    const barge_status status = barge_reduce(file->context, &own_arcs, 1, BARGE_UINT64, BARGE_MAX);
    const uint64_t share = file->header.counts[TARGETS] / (uint64_t)barge_ranks(file->context);
    if (wanted->partitioner == barge_partition_auto && own_arcs > share + share / 4 + 4096)
        wanted->partitioner = barge_partition_hash;
    return status;
}

static barge_status load(stored_file *file, bool weighted, barge_arrangement wanted, barge_graph **created) {
    barge_context *context = file->context;
    file->first = first_vertex_of(file, barge_rank(context));
    const uint64_t end = first_vertex_of(file, barge_rank(context) + 1);
    if (end < file->first) barge_refuse_damaged(&file->source, advice);
    file->count = end - barge_min(file->first, end);
    uint64_t *ids = read_own(file, IDS, file->first, file->count, 0),
             *starts = read_starts(file, ARC_ENDS, &file->first_arc);
    barge_rows rows = {file->count, ids, starts, .read_arcs = read_arcs, file, weighted, has(file, IS_UNDIRECTED)};
    if (has(file, HAS_NAMES)) rows.names = read_texts(file, NAME_ENDS);
    if (has(file, HAS_LABELS)) rows.labels = read_texts(file, LABEL_ENDS);
    barge_status status = spread_hubs(file, starts ? starts[file->count] : 0, &wanted);
    if (status == BARGE_OK) status = barge_graph_from_rows(context, &rows, wanted, created);
    barge_text_list_release(&rows.names);
    barge_text_list_release(&rows.labels);
    barge_free(ids);
    barge_free(starts);
    if (status == BARGE_ERROR_ARGUMENT) barge_refuse_damaged(&file->source, advice);
    return status == BARGE_OK || status == BARGE_ERROR_ARGUMENT ? verify(file, weighted) : status;
}

static void check_options(const stored_file *file, const barge_read_options *options) {
    const char *option = options->source || options->target           ? "--source or --target"
                         : options->where_count > 0                   ? "--where"
                         : options->vertices                          ? "--vertices"
                         : options->weight && !has(file, HAS_WEIGHTS) ? "--weight"
                         : options->ids == (has(file, HAS_NAMES) ? BARGE_IDS_INTEGER : BARGE_IDS_TEXT) ? "--ids"
                         : options->direction == BARGE_DIRECTED && has(file, IS_UNDIRECTED)            ? "--directed"
                                                                                                       : NULL;
    if (option)
        barge_fail(file->context, BARGE_ERROR_ARGUMENT, "%s: a stored graph cannot take %s; give that to barge convert",
                   file->source.name, option);
    if (file->header.counts[IDS] == 0)
        barge_fail(file->context, BARGE_ERROR_INPUT, "%s: there are no edges in it", file->source.name);
}

barge_status barge_stored_read(barge_context *context, const char *path, uint64_t print,
                               const barge_read_options *options, barge_graph **created, barge_read_report *report) {
    stored_file file = {.context = context};
    if (barge_source_open_same(&file.source, context, path, print) && read_header(&file)) check_options(&file, options);
    barge_status status = barge_agree(context, "reading a stored graph");
    report->has_lengths = has(&file, WEIGHTS_ARE_LENGTHS) && options->lengths && !options->unweighted;
    const bool weighted = has(&file, HAS_WEIGHTS) && !options->unweighted &&
                          (!has(&file, WEIGHTS_ARE_LENGTHS) || options->lengths || options->weight);
    const barge_edit edit = {options->reverse && !has(&file, IS_UNDIRECTED),
                             options->direction == BARGE_UNDIRECTED && !has(&file, IS_UNDIRECTED), options->drop_loops,
                             report->has_lengths && options->repeats ? BARGE_KEEP_SMALLEST : options->repeats};
    const bool is_edited = edit.reverse || edit.undirected || edit.drop_loops || edit.repeats;
    barge_graph *loaded = NULL;
    if (status == BARGE_OK)
        status = load(&file, weighted,
                      is_edited ? (barge_arrangement){.layouts = BARGE_OUT_ROWS} : options->arrangement, &loaded);
    barge_source_close(&file.source);
    if (status == BARGE_OK) report->rows = barge_graph_summarize(loaded).edges;
    BARGE_APPEND(report->description, "stored graph");
    if (status == BARGE_OK && is_edited) status = barge_graph_copy(loaded, edit, options->arrangement, created);
    if (status == BARGE_OK && !is_edited)
        *created = loaded;
    else
        barge_graph_destroy(loaded);
    return status;
}
