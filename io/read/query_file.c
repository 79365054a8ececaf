/* Reads a file of queries, whose rows may come in any order and are spread over the ranks. Consecutive rows of one
 * query form a run. All ranks learn of all runs, and number the queries alike; each seed then goes to its vertex's
 * owner. */
#include "vertex_lists.h"

#include "ids/ids.h"
#include "sort/sort.h"

#include <barge/exchange.h>
#include <barge/memory.h>

/* A row's position is its part's number above these bits, and its line in them. */
enum { LINE_BITS = 40 };

typedef struct query_run {
    uint64_t position; /* of its first row */
    uint64_t name_size;
    uint32_t has_seed; /* a vertex of the graph, with a weight above 0 */
    uint32_t has_skipped;
} query_run;

typedef struct query_row {
    uint64_t query; /* its run on this rank, until the queries are numbered */
    uint64_t position;
    double weight;
} query_row;

#define LEFT_OUT UINT64_MAX

typedef struct query_reader {
    barge_graph *graph;
    barge_context *context;
    barge_text_list parts;
    vertex_table *tables; /* per part */

    /* This rank's. */
    size_t row_count, run_count, name_bytes;
    query_row *rows;
    barge_address *addresses; /* per row */
    query_run *runs;
    char *names; /* of the runs, one after another */

    /* Of all ranks' runs. */
    size_t all_count, first_own;
    query_run *all_runs;
    barge_text *all_names;
    uint64_t *queries; /* or LEFT_OUT */
} query_reader;

static void release_reader(query_reader *reader) {
    for (size_t part = 0; reader->tables && part < reader->parts.count; part++)
        barge_vertex_table_release(&reader->tables[part]);
    barge_text_list_release(&reader->parts);
    barge_free(reader->tables);
    barge_free(reader->rows);
    barge_free(reader->addresses);
    barge_free(reader->runs);
    barge_free(reader->names);
    barge_free(reader->all_runs);
    barge_free(reader->all_names);
    barge_free(reader->queries);
}

void barge_query_file_release(query_file *file) {
    barge_text_list_release(&file->names);
    barge_free(file->starts);
    barge_free(file->seeds);
    barge_free(file->weights);
}

static bool starts_run(const vertex_table *table, size_t row) {
    return row == 0 || !barge_text_equal(table->labels[row], table->labels[row - 1]);
}

static barge_status read_parts(query_reader *reader, const char *path) {
    barge_context *context = reader->context;
    BARGE_TRY(barge_list_inputs(context, &path, 1, &reader->parts));
    reader->tables = barge_allocate_zeroed(context, reader->parts.count, sizeof *reader->tables);
    BARGE_TRY(barge_agree(context, "reading the queries"));
    const barge_read_options options = {.label = "1"};
    for (size_t part = 0; part < reader->parts.count; part++) {
        vertex_table *table = &reader->tables[part];
        BARGE_TRY(barge_vertex_rows_read(reader->graph, reader->parts.items[part].bytes, ROLE_VALUES, &options, table));
        reader->row_count += table->count;
        for (size_t row = 0; row < table->count; row++) {
            if (!starts_run(table, row)) continue;
            reader->run_count++;
            reader->name_bytes += table->labels[row].size;
        }
    }
    reader->rows = barge_allocate(context, reader->row_count, sizeof *reader->rows);
    reader->addresses = barge_allocate(context, reader->row_count, sizeof *reader->addresses);
    reader->runs = barge_allocate(context, reader->run_count, sizeof *reader->runs);
    reader->names = barge_allocate(context, reader->name_bytes, 1);
    return barge_agree(context, "reading the queries");
}

static barge_status find_seeds(const query_reader *reader, vertex_search search, search_tally *tally) {
    barge_address *addresses = reader->addresses;
    for (size_t part = 0; part < reader->parts.count; part++) {
        search_tally of_part;
        BARGE_TRY(barge_vertex_rows_find(reader->graph, reader->parts.items[part].bytes, &reader->tables[part], search,
                                         addresses, &of_part));
        if (tally->unknown == 0) memcpy(tally->first_unknown, of_part.first_unknown, sizeof tally->first_unknown);
        tally->known += of_part.known;
        tally->unknown += of_part.unknown;
        addresses += reader->tables[part].count;
    }
    return BARGE_OK;
}

static void list_runs(const query_reader *reader) {
    size_t rows = 0, runs = 0;
    char *name = reader->names;
    for (size_t part = 0; part < reader->parts.count; part++) {
        const vertex_table *table = &reader->tables[part];
        for (size_t row = 0; row < table->count; row++, rows++) {
            const uint64_t position = (uint64_t)part << LINE_BITS | table->rows[row]->line;
            if (starts_run(table, row)) {
                reader->runs[runs++] = (query_run){.position = position, .name_size = table->labels[row].size};
                name = mempcpy(name, table->labels[row].bytes, table->labels[row].size);
            }
            query_run *run = &reader->runs[runs - 1];
            const double weight = table->rows[row]->value;
            const bool is_known = reader->addresses[rows].rank != BARGE_NOWHERE;
            run->position = barge_min(run->position, position);
            run->has_seed |= is_known && weight > 0;
            run->has_skipped |= !is_known;
            reader->rows[rows] = (query_row){.query = runs - 1, .position = position, .weight = weight};
        }
    }
}

/* The file's names keep the bytes. */
static barge_status share_runs(query_reader *reader, query_file *file) {
    barge_context *context = reader->context;
    BARGE_SCOPED uint64_t *sizes = barge_allocate(context, (size_t)barge_ranks(context), sizeof *sizes);
    void *received = NULL;
    BARGE_TRY(barge_allgather(context, reader->runs, reader->run_count * sizeof(query_run), &received, sizes));
    reader->all_runs = received;
    for (int rank = 0; rank < barge_ranks(context); rank++) {
        if (rank == barge_rank(context)) reader->first_own = reader->all_count;
        reader->all_count += sizes[rank] / sizeof(query_run);
    }
    BARGE_TRY(barge_allgather(context, reader->names, reader->name_bytes, &received, NULL));
    file->names.storage = received;
    reader->all_names = barge_allocate(context, reader->all_count, sizeof *reader->all_names);
    reader->queries = barge_allocate(context, reader->all_count, sizeof *reader->queries);
    BARGE_TRY(barge_agree(context, "reading the queries"));
    const char *name = file->names.storage;
    for (size_t run = 0; run < reader->all_count; run++) {
        reader->all_names[run] = (barge_text){.bytes = name, .size = reader->all_runs[run].name_size};
        name += reader->all_runs[run].name_size;
    }
    return BARGE_OK;
}

/* Folds the runs of each name into one of them, their head, and notes in `queries` which that is. Fills `heads` with
 * the heads' positions and indices, and returns their number. */
static size_t join_runs(const query_reader *reader, const barge_pair *by_name, barge_pair *heads) {
    size_t count = 0;
    for (size_t i = 0; i < reader->all_count; i++) {
        const size_t index = by_name[i].value;
        const query_run run = reader->all_runs[index];
        if (count == 0 || !barge_text_equal(reader->all_names[index], reader->all_names[heads[count - 1].value]))
            heads[count++] = (barge_pair){.key = run.position, .value = index};
        barge_pair *head = &heads[count - 1];
        head->key = barge_min(head->key, run.position);
        reader->all_runs[head->value].has_seed |= run.has_seed;
        reader->all_runs[head->value].has_skipped |= run.has_skipped;
        reader->queries[index] = head->value;
    }
    return count;
}

static void check_query(const query_reader *reader, barge_pair head) {
    const query_run *run = &reader->all_runs[head.value];
    const char *path = barge_source_name(reader->parts.items[head.key >> LINE_BITS].bytes);
    const unsigned long long line = head.key & ((1ULL << LINE_BITS) - 1);
    if (run->name_size == 0)
        barge_fail(reader->context, BARGE_ERROR_INPUT, "%s:%llu: the query's name is empty; give it in every row", path,
                   line);
    else if (!run->has_seed && !run->has_skipped)
        barge_fail(reader->context, BARGE_ERROR_INPUT,
                   "%s:%llu: no seed of query \"%s\" has a weight above zero; give at least one", path, line,
                   barge_show(reader->all_names[head.value]).text);
}

static barge_status number_queries(const query_reader *reader, query_file *file) {
    barge_context *context = reader->context;
    BARGE_SCOPED barge_pair *by_name = barge_sort_texts(context, reader->all_names, reader->all_count);
    BARGE_SCOPED barge_pair *heads = barge_allocate(context, reader->all_count, sizeof *heads);
    BARGE_SCOPED uint64_t *numbers = barge_allocate(context, reader->all_count, sizeof *numbers);
    BARGE_TRY(barge_agree(context, "reading the queries"));
    const size_t count = join_runs(reader, by_name, heads);
    barge_sort(context, heads, count, count);
    file->names.items = barge_allocate(context, count, sizeof *file->names.items);
    BARGE_TRY(barge_agree(context, "reading the queries"));
    for (size_t i = 0; i < count; i++) {
        const size_t head = heads[i].value;
        const bool is_kept = reader->all_runs[head].has_seed;
        check_query(reader, heads[i]);
        numbers[head] = is_kept ? file->names.count : LEFT_OUT;
        if (is_kept) file->names.items[file->names.count++] = reader->all_names[head];
    }
    file->emptied = count - file->names.count;
    for (size_t run = 0; run < reader->all_count; run++) reader->queries[run] = numbers[reader->queries[run]];
    return barge_agree(context, "reading the queries");
}

/* A query's seeds keep the file's order, whichever threads read them, so that its scores are always the same. */
static barge_status deliver_seeds(const query_reader *reader, query_file *file) {
    barge_context *context = reader->context;
    for (size_t i = 0; i < reader->row_count; i++) {
        query_row *row = &reader->rows[i];
        row->query = reader->queries[reader->first_own + row->query];
        if (row->query == LEFT_OUT) reader->addresses[i].rank = BARGE_NOWHERE;
    }
    SCOPED_DELIVERY delivery arrived = {0};
    BARGE_TRY(
        barge_deliver(reader->graph, reader->addresses, reader->rows, sizeof(query_row), reader->row_count, &arrived));
    const query_row *rows = arrived.values;
    BARGE_SCOPED barge_pair *order = barge_allocate(context, arrived.count, sizeof *order);
    file->starts = barge_allocate_zeroed(context, file->names.count + 2, sizeof *file->starts);
    file->seeds = barge_allocate(context, arrived.count, sizeof *file->seeds);
    file->weights = barge_allocate(context, arrived.count, sizeof *file->weights);
    BARGE_TRY(barge_agree(context, "reading the queries"));
    for (size_t i = 0; i < arrived.count; i++) order[i] = (barge_pair){.key = rows[i].position, .value = i};
    barge_sort(context, order, arrived.count, arrived.count);
    BARGE_TRY(barge_agree(context, "reading the queries"));

    /* A counting sort by query. Each query's cursor, one entry further on, ends as the next one's start. */
    for (size_t i = 0; i < arrived.count; i++) file->starts[rows[i].query + 2]++;
    for (size_t query = 0; query < file->names.count; query++) file->starts[query + 2] += file->starts[query + 1];
    for (size_t i = 0; i < arrived.count; i++) {
        const size_t row = order[i].value;
        const uint64_t place = file->starts[rows[row].query + 1]++;
        file->seeds[place] = arrived.addresses[row];
        file->weights[place] = rows[row].weight;
    }
    return BARGE_OK;
}

barge_status barge_query_file_read(barge_graph *graph, const char *path, vertex_search search, query_file *file) {
    __attribute__((cleanup(release_reader))) query_reader reader = {.graph = graph, .context = graph->context};
    BARGE_TRY(read_parts(&reader, path));
    BARGE_TRY(find_seeds(&reader, search, &file->tally));
    list_runs(&reader);
    BARGE_TRY(share_runs(&reader, file));
    BARGE_TRY(number_queries(&reader, file));
    return deliver_seeds(&reader, file);
}
