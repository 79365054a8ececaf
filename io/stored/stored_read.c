/* Loads a stored graph. Each rank reads the out-edges of a range of the vertices. Whatever a file holds is checked
 * before it is used as an index; the checksums then decide whether it is the graph that was written. */
#include "stored_format.h"

#include "base/base.h"
#include "util/util.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/partition.h>
#include <barge/rows.h>

#include <stdatomic.h>

enum {
    ARC_WEIGHT = 16,         /* in a rank's share, against 1 for a vertex */
    NARROW_BATCH = 1 << 13,  /* targets that are widened at a time, on a thread's stack */
    SMALL_EXCESS_ARCS = 4096 /* a rank may have so many beyond its share, however small that is */
};

static const binary_kind stored_kind = {
    .newest = {.magic = STORED_MAGIC, .version = STORED_VERSION, .flags = STORED_FLAGS},
    .name = "a stored graph",
    .advice = "convert the graph again"};

typedef struct stored_file {
    barge_context *context;
    byte_source source;
    stored_header header;
    uint64_t offsets[STORED_COLUMNS];
    uint64_t first, count, first_arc;           /* of this rank's vertices */
    _Atomic uint64_t checksums[STORED_COLUMNS]; /* of what this rank has read */
} stored_file;

static void close_file(stored_file *file) { barge_source_close(&file->source); }

static bool has(const stored_file *file, uint32_t flag) { return file->header.mark.flags & flag; }

static bool read_header(stored_file *file) {
    if (!barge_header_read(&file->source, &stored_kind, &file->header, sizeof file->header)) return false;
    const uint64_t *counts = file->header.counts, vertices = counts[IDS];
    bool fits = counts[ARC_ENDS] == vertices;
    fits &= counts[WEIGHTS] == (has(file, HAS_WEIGHTS) ? counts[TARGETS] : 0);
    fits &= counts[NAME_ENDS] == (has(file, HAS_NAMES) ? vertices : 0);
    fits &= counts[LABEL_ENDS] == (has(file, HAS_LABELS) ? vertices : 0);
    uint64_t offset = sizeof file->header;
    for (stored_column column = 0; column < STORED_COLUMNS; column++) {
        file->offsets[column] = offset;
        fits &= counts[column] <= file->source.size;
        offset += counts[column] * stored_item_bytes(file->header.mark.flags, column);
    }
    if (!fits || offset != file->source.size) return barge_refuse_damaged(&file->source, &stored_kind);
    return true;
}

/* Where a vertex's arcs or bytes start. */
static uint64_t read_start(const stored_file *file, stored_column ends, uint64_t vertex) {
    uint64_t start = 0;
    if (vertex > 0) barge_column_read(&file->source, file->offsets[ends], sizeof start, vertex - 1, 1, &start);
    return start;
}

/* A bisection in the file itself, so that no rank reads a whole column. */
static uint64_t first_vertex_of(const stored_file *file, int rank) {
    const uint64_t vertices = file->header.counts[IDS];
    if (rank == barge_ranks(file->context)) return vertices;
    const uint64_t total = ARC_WEIGHT * file->header.counts[TARGETS] + vertices;
    const uint64_t goal = barge_share_start(total, (uint64_t)rank, (uint64_t)barge_ranks(file->context));
    uint64_t vertex;
    BARGE_BISECT(vertex, 0, vertices, ARC_WEIGHT * read_start(file, ARC_ENDS, vertex) + vertex < goal);
    return vertex;
}

/* Returns `count` items from `first`, after room for `spare_items`; or null once anything has failed. */
static void *read_items(stored_file *file, stored_column column, uint64_t first, uint64_t count, size_t spare_items) {
    if (barge_failed(file->context)) return NULL;
    const size_t item_bytes = stored_item_bytes(file->header.mark.flags, column);
    char *items = barge_allocate(file->context, count + spare_items, item_bytes);
    if (!items) return NULL;
    file->checksums[column] = barge_column_read(&file->source, file->offsets[column], item_bytes, first, count,
                                                items + spare_items * item_bytes);
    return items;
}

/* Returns the starts of this rank's vertices, counted from `*before`, or null. */
static uint64_t *read_starts(stored_file *file, stored_column ends, uint64_t *before) {
    uint64_t *starts = read_items(file, ends, file->first, file->count, 1);
    if (!starts) return NULL;
    const uint64_t origin = read_start(file, ends, file->first), total = file->header.counts[ends + 1];
    starts[0] = origin;
    const bool has_last_vertex = file->first + file->count >= file->header.counts[IDS];
    bool fits = has_last_vertex ? starts[file->count] == total : starts[file->count] <= total;
    for (uint64_t i = 0; i < file->count; i++) {
        fits &= starts[i] <= starts[i + 1];
        starts[i] -= origin;
    }
    starts[file->count] -= origin;
    if (!fits) barge_refuse_damaged(&file->source, &stored_kind);
    *before = origin;
    return starts;
}

static barge_text_list read_texts(stored_file *file, stored_column ends) {
    uint64_t before = 0;
    BARGE_SCOPED uint64_t *starts = read_starts(file, ends, &before);
    barge_text_list texts = {.items = barge_allocate(file->context, file->count, sizeof(barge_text)),
                             .count = file->count};
    if (starts) texts.storage = read_items(file, ends + 1, before, starts[file->count], 0);
    if (!texts.items || !texts.storage) return texts;
    for (uint64_t i = 0; i < file->count; i++)
        texts.items[i] = (barge_text){.bytes = texts.storage + starts[i], .size = starts[i + 1] - starts[i]};
    return texts;
}

BARGE_VECTORIZED static void widen(const uint32_t *restrict narrow, size_t count, uint64_t *restrict wide) {
    for (size_t i = 0; i < count; i++) wide[i] = narrow[i];
}

/* An arc may be read several times, but only the time that is `for_good` counts towards the checksum. */
static void read_arc_items(stored_file *file, stored_column column, uint64_t first, size_t count, bool for_good,
                           void *items) {
    const size_t bytes = stored_item_bytes(file->header.mark.flags, column);
    if (!barge_source_read_at(&file->source, items, count * bytes, file->offsets[column] + first * bytes)) return;
    if (for_good) file->checksums[column] += barge_checksum(items, bytes, first, count);
}

static void read_arcs(uint64_t first, size_t count, uint64_t *targets, double *weights, bool for_good, void *user) {
    stored_file *file = user;
    first += file->first_arc;
    if (weights) read_arc_items(file, WEIGHTS, first, count, for_good, weights);
    if (has(file, HAS_WIDE_TARGETS)) {
        read_arc_items(file, TARGETS, first, count, for_good, targets);
        return;
    }
    uint32_t narrow[NARROW_BATCH];
    for (size_t done = 0; done < count; done += NARROW_BATCH) {
        const size_t length = barge_min(count - done, NARROW_BATCH);
        read_arc_items(file, TARGETS, first + done, length, for_good, narrow);
        widen(narrow, length, targets + done);
    }
}

static barge_status verify(const stored_file *file, bool has_read_weights) {
    barge_source_check_unchanged(&file->source);
    uint64_t checksums[STORED_COLUMNS];
    for (stored_column column = 0; column < STORED_COLUMNS; column++) checksums[column] = file->checksums[column];
    BARGE_TRY(barge_reduce(file->context, checksums, STORED_COLUMNS, BARGE_UINT64, BARGE_SUM));
    if (!has_read_weights) checksums[WEIGHTS] = file->header.checksums[WEIGHTS];
    if (memcmp(checksums, file->header.checksums, sizeof checksums) != 0)
        barge_refuse_damaged(&file->source, &stored_kind);
    return barge_agree(file->context, "reading a stored graph");
}

/* Ranges cannot split the edges of one huge source. With its targets spread evenly, their owners can sweep them. */
static barge_status spread_hubs(const stored_file *file, uint64_t own_arcs, barge_arrangement *wanted) {
    uint64_t most_arcs = own_arcs;
    BARGE_TRY(barge_reduce(file->context, &most_arcs, 1, BARGE_UINT64, BARGE_MAX));
    const uint64_t share = file->header.counts[TARGETS] / (uint64_t)barge_ranks(file->context);
    if (wanted->partitioner == barge_partition_auto && most_arcs > share + share / 4 + SMALL_EXCESS_ARCS)
        wanted->partitioner = barge_partition_hash;
    return BARGE_OK;
}

/* The caller destroys `*created`, on failure too. */
static barge_status load(stored_file *file, bool weighted, barge_arrangement wanted, barge_graph **created) {
    barge_context *context = file->context;
    file->first = first_vertex_of(file, barge_rank(context));
    const uint64_t end = first_vertex_of(file, barge_rank(context) + 1);
    if (end < file->first) barge_refuse_damaged(&file->source, &stored_kind);
    file->count = end - barge_min(file->first, end);
    BARGE_SCOPED uint64_t *ids = read_items(file, IDS, file->first, file->count, 0);
    BARGE_SCOPED uint64_t *starts = read_starts(file, ARC_ENDS, &file->first_arc);
    BARGE_TRY(spread_hubs(file, starts ? starts[file->count] : 0, &wanted));

    barge_rows csr = {.count = file->count,
                      .ids = ids,
                      .starts = starts,
                      .read_arcs = read_arcs,
                      .user = file,
                      .weighted = weighted,
                      .undirected = has(file, IS_UNDIRECTED)};
    if (has(file, HAS_NAMES)) csr.names = read_texts(file, NAME_ENDS);
    if (has(file, HAS_LABELS)) csr.labels = read_texts(file, LABEL_ENDS);
    barge_status status = barge_agree(context, "reading a stored graph");
    if (status == BARGE_OK) status = barge_graph_from_rows(context, &csr, wanted, created);
    barge_text_list_release(&csr.names);
    barge_text_list_release(&csr.labels);
    if (status == BARGE_ERROR_ARGUMENT) {
        /* Ids or targets are out of order or range, and here that is the file's fault. */
        barge_refuse_damaged(&file->source, &stored_kind);
        return barge_agree(context, "reading a stored graph");
    }
    BARGE_TRY(status);
    return verify(file, weighted);
}

/* An option that has to be given when the graph is converted, or null. */
static const char *find_late_option(const stored_file *file, const barge_read_options *options) {
    if (options->source || options->target) return "--source or --target";
    if (options->where_count > 0) return "--where";
    if (options->vertices) return "--vertices";
    if (options->bipartite && !has(file, IS_BIPARTITE)) return "--bipartite";
    if (options->weight && !has(file, HAS_WEIGHTS)) return "--weight";
    if (options->ids == (has(file, HAS_NAMES) ? BARGE_IDS_INTEGER : BARGE_IDS_TEXT)) return "--ids";
    if (options->direction == BARGE_DIRECTED && has(file, IS_UNDIRECTED)) return "--directed";
    return NULL;
}

static void open_file(stored_file *file, const char *path, uint64_t fingerprint, const barge_read_options *options) {
    if (!barge_source_open_same(&file->source, file->context, path, fingerprint) || !read_header(file)) return;
    const char *option = find_late_option(file, options);
    if (option)
        barge_fail(file->context, BARGE_ERROR_ARGUMENT, "%s: a stored graph cannot take %s; give that to barge convert",
                   file->source.name, option);
    if (file->header.counts[IDS] == 0)
        barge_fail(file->context, BARGE_ERROR_INPUT, "%s: there are no edges in it", file->source.name);
}

barge_status barge_stored_read(barge_context *context, const char *path, uint64_t fingerprint,
                               const barge_read_options *options, barge_graph **created, barge_read_report *report) {
    __attribute__((cleanup(close_file))) stored_file file = {.context = context};
    open_file(&file, path, fingerprint, options);
    BARGE_TRY(barge_agree(context, "reading a stored graph"));
    BARGE_APPEND(report->description, "stored graph");
    report->has_lengths = has(&file, WEIGHTS_ARE_LENGTHS) && options->lengths && !options->unweighted;
    const bool weighted = has(&file, HAS_WEIGHTS) && !options->unweighted &&
                          (!has(&file, WEIGHTS_ARE_LENGTHS) || options->lengths || options->weight);
    const bool is_directed = !has(&file, IS_UNDIRECTED);
    const barge_edit edit = {.reverse = is_directed && options->reverse,
                             .undirected = is_directed && options->direction == BARGE_UNDIRECTED,
                             .drop_loops = options->drop_loops,
                             .repeats =
                                 report->has_lengths && options->repeats ? BARGE_KEEP_SMALLEST : options->repeats};
    const bool is_edited = edit.reverse || edit.undirected || edit.drop_loops || edit.repeats;

    const barge_arrangement for_copying = {.layouts = BARGE_OUT_ROWS};
    BARGE_SCOPED_GRAPH barge_graph *loaded = NULL;
    BARGE_TRY(load(&file, weighted, is_edited ? for_copying : options->arrangement, &loaded));
    if (loaded) loaded->summary.bipartite = has(&file, IS_BIPARTITE);
    report->rows = barge_graph_summarize(loaded).edges;
    if (is_edited) return barge_graph_copy(loaded, edit, options->arrangement, created);
    *created = loaded;
    loaded = NULL;
    return BARGE_OK;
}
