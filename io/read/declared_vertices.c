/* Vertices that are declared, so that they count even without edges: by a file of their own, or by their number. */
#include "graph_reader.h"

#include "build/build.h"
#include "ids/ids.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/names.h>

enum { BATCH = 256 }; /* vertices that go to the builder together */

static void add_numbered(const graph_reader *all, barge_vertex_side side, uint64_t declared) {
    barge_builder_declare_on(all->builder, side);
    const uint64_t rank = (uint64_t)barge_rank(all->context), ranks = (uint64_t)barge_ranks(all->context);
    const uint64_t first = 1 + barge_share_start(declared, rank, ranks);
    const uint64_t count = 1 + barge_share_start(declared, rank + 1, ranks) - first;
    const int workers = barge_workers(all->context, count);
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(all->context, count))
    for (int worker = 0; worker < workers; worker++) {
        const uint64_t end = first + barge_share_start(count, (uint64_t)worker + 1, (uint64_t)workers);
        for (uint64_t id = first + barge_share_start(count, (uint64_t)worker, (uint64_t)workers); id < end;
             id += BATCH) {
            uint64_t ids[BATCH];
            for (size_t i = 0; i < BATCH; i++) ids[i] = id + i;
            if (barge_builder_add_vertices(all->builder, worker, ids, barge_min(end - id, BATCH)) != BARGE_OK) break;
        }
    }
}

void barge_add_numbered_vertices(const graph_reader *all) {
    add_numbered(all, BARGE_SOURCE_SIDE, all->declared_vertices);
    add_numbered(all, BARGE_TARGET_SIDE, all->declared_targets);
}

static bool is_same_print(text_print a, text_print b) { return a.size > 0 && a.size == b.size && a.hash == b.hash; }

void barge_choose_declared_side(graph_reader *all, const char *name, text_print heading) {
    if (!all->options.bipartite) return;
    /* Only the layout of a text file keeps the names of both ends. */
    const bool has_names = all->first.has_header && all->first.header_target.size > 0;
    const bool like_source = has_names && is_same_print(heading, all->first.header_source);
    const bool like_target = has_names && is_same_print(heading, all->first.header_target);
    barge_vertex_side side = all->options.vertices_side;
    if (like_source != like_target) side = like_source ? BARGE_SOURCE_SIDE : BARGE_TARGET_SIDE;
    if (side == BARGE_BOTH_SIDES)
        barge_fail(all->context, BARGE_ERROR_INPUT,
                   "%s: these could be sources or targets of the bipartite graph; give --side, or name their column as "
                   "the edges do",
                   name);
    all->report.vertices_side = side;
    BARGE_APPEND(all->report.notes, "The declared vertices are %s.\n",
                 side == BARGE_TARGET_SIDE ? "targets" : "sources");
    barge_builder_declare_on(all->builder, side);
}

/* UINT64_MAX if every vertex on this rank is a whole number. */
static uint64_t find_first_name(const graph_reader *all) {
    const vertex_table *table = &all->vertices;
    uint64_t line = UINT64_MAX;
#pragma omp parallel for schedule(static) num_threads(barge_team(all->context, table->count)) reduction(min : line)
    for (size_t i = 0; i < table->count; i++)
        if (!is_whole_number(table->vertices[i])) line = barge_min(line, table->rows[i]->line);
    return line;
}

static void add_listed_batch(const graph_reader *all, int worker, const barge_text *vertices, size_t count) {
    uint64_t ids[BATCH];
    barge_text names[BATCH];
    size_t id_count = 0;
    size_t name_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (all->options.ids != BARGE_IDS_TEXT && barge_text_to_integer(vertices[i], &ids[id_count]))
            id_count++;
        else
            names[name_count++] = vertices[i];
    }
    barge_builder_add_vertices(all->builder, worker, ids, id_count);
    barge_builder_add_named_vertices(all->builder, worker, names, name_count);
}

static void add_listed_vertices(const graph_reader *all) {
    const vertex_table *table = &all->vertices;
    const int workers = barge_workers(all->context, table->count);
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(all->context, table->count))
    for (int worker = 0; worker < workers; worker++) {
        const size_t end = barge_share_start(table->count, (uint64_t)worker + 1, (uint64_t)workers);
        for (size_t i = barge_share_start(table->count, (uint64_t)worker, (uint64_t)workers); i < end; i += BATCH)
            add_listed_batch(all, worker, table->vertices + i, barge_min(end - i, BATCH));
    }
}

barge_status barge_read_declared_vertices(graph_reader *all) {
    barge_context *context = all->context;
    const barge_read_options *given = &all->options;
    const barge_read_options options = {.label = given->label, .comment = given->comment};
    file_reader model = {.context = context,
                         .options = &options,
                         .signs_of = barge_format_signs,
                         .path = given->vertices,
                         .takes_any_id = given->ids == BARGE_IDS_TEXT};
    if (all->builder && given->ids != BARGE_IDS_TEXT)
        model.graph_ids = all->first.ids.integers ? BARGE_IDS_INTEGER : BARGE_IDS_TEXT;
    BARGE_TRY(barge_vertex_table_read(&model, ROLE_VERTICES, &all->vertices));
    all->has_pipes |= !all->vertices.is_rereadable;
    if (!all->builder)
        BARGE_TRY(barge_builder_create(
            context, &(barge_graph_options){.arrangement = given->arrangement, .bipartite = given->bipartite},
            &all->builder));
    barge_choose_declared_side(all, given->vertices, all->vertices.heading);

    uint64_t name_line = find_first_name(all);
    BARGE_TRY(barge_reduce(context, &name_line, 1, BARGE_UINT64, BARGE_MIN));
    if (name_line != UINT64_MAX && given->ids == BARGE_IDS_INTEGER)
        barge_fail(context, BARGE_ERROR_INPUT, "%s:%llu: this vertex is not an integer; leave out --ids integer",
                   given->vertices, (unsigned long long)name_line);
    if (name_line != UINT64_MAX && !all->first_name_row.name)
        all->first_name_row = (file_line){.name = given->vertices, .line = name_line};
    if (!all->first_name_row.name && given->ids != BARGE_IDS_TEXT) barge_vertex_table_respell(context, &all->vertices);
    add_listed_vertices(all);
    return barge_agree(context, "barge_graph_read");
}

barge_status barge_label_vertices(const graph_reader *all, barge_graph *graph) {
    const vertex_table *table = &all->vertices;
    BARGE_SCOPED barge_address *addresses = barge_allocate(all->context, table->count, sizeof *addresses);
    BARGE_TRY(barge_graph_find_on(graph, all->report.vertices_side, table->vertices, table->count, addresses));
    return barge_graph_label(graph, addresses, table->labels, table->count);
}
