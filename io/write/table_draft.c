/* Collects a table's columns. Each row fetches its values and its name from its vertex's owner, so a short list of the
 * highest costs little more than the pass that finds them. */
#include "table_draft.h"

#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

void barge_draft_release(table_draft *draft) {
    for (size_t i = 0; i < draft->table.column_count; i++) {
        barge_text_list_release(&draft->table.columns[i].captions);
        barge_free(draft->table.columns[i].storage);
    }
    barge_free(draft->table.columns);
    barge_free_on_team(draft->context, draft->pairs);
    barge_free(draft->asked_for);
    barge_route_release(&draft->path);
}

barge_status barge_draft_start(table_draft *draft, size_t most_columns) {
    draft->table.columns = barge_allocate(draft->context, 2 * most_columns, sizeof *draft->table.columns);
    draft->table.digits = draft->options.digits;
    return barge_agree(draft->context, "laying out a table");
}

uint64_t *barge_list_keys(const table_draft *draft, const sorted_column *column) {
    uint64_t *keys = barge_allocate(draft->context, draft->table.rows, sizeof *keys);
    if (!keys) return NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(draft->context, draft->table.rows))
    for (size_t row = 0; row < draft->table.rows; row++) keys[row] = key_at(column, row);
    return keys;
}

void barge_column_keys(const table_draft *draft, const barge_column *column, const barge_address *addresses,
                       size_t first, size_t count, uint64_t *keys) {
    const barge_column own = *column;
    const double scale = own.type == BARGE_COLUMN_PERCENTILE ? 1 : draft->options.scale;
    double scores[KEY_BATCH];
    for (size_t i = 0; i < count; i++) {
        const size_t index = addresses ? addresses[first + i].slot : first + i;
        switch (own.type) {
        case BARGE_COLUMN_PERCENTILE:
        case BARGE_COLUMN_DOUBLE: scores[i] = VALUE_AT(double, &own, index) * scale; break;
        case BARGE_COLUMN_FLOAT: scores[i] = VALUE_AT(float, &own, index) * scale; break;
        case BARGE_COLUMN_INT64: keys[i] = KEY_OF_ZERO + (uint64_t)VALUE_AT(int64_t, &own, index); break;
        case BARGE_COLUMN_INT32: keys[i] = KEY_OF_ZERO + (uint64_t)VALUE_AT(int32_t, &own, index); break;
        case BARGE_COLUMN_UINT32: keys[i] = VALUE_AT(uint32_t, &own, index); break;
        default: keys[i] = VALUE_AT(uint64_t, &own, index);
        }
    }
    if (count > 0 && kind_of_type(own.type) == CELL_REAL) barge_score_keys(scores, count, draft->options.digits, keys);
}

static void find_all_keys(const table_draft *draft, const barge_column *column, const barge_address *addresses,
                          size_t count, uint64_t *keys) {
#pragma omp parallel for schedule(static) num_threads(barge_team(draft->context, count))
    for (size_t first = 0; first < count; first += KEY_BATCH)
        barge_column_keys(draft, column, addresses, first, barge_min(count - first, KEY_BATCH), keys + first);
}

static sorted_column *append(table_draft *draft, sorted_column column) {
    draft->table.columns[draft->table.column_count] = column;
    return &draft->table.columns[draft->table.column_count++];
}

/* With room for a key or a text in each row, unless memory has run out. */
static sorted_column *append_empty(table_draft *draft, const barge_column *given) {
    sorted_column column = {.name = given->name, .kind = kind_of_type(given->type), .stride = 1};
    if (column.kind != CELL_TEXT) column.storage = barge_allocate(draft->context, draft->table.rows, sizeof(uint64_t));
    column.keys = column.storage;
    return append(draft, column);
}

/* `of` is a column of vertices. */
static void append_sides(table_draft *draft, const sorted_column *of, bool is_of_rows) {
    static const barge_text source = {.bytes = "source", .size = 6}, target = {.bytes = "target", .size = 6};
    const size_t rows = draft->table.rows;
    barge_text_list sides = {.items = barge_allocate(draft->context, rows, sizeof *sides.items),
                             .storage = barge_allocate(draft->context, strlen(of->name) + sizeof "_side", 1)};
    if (sides.storage) stpcpy(stpcpy(sides.storage, of->name), "_side");
    for (; sides.items && sides.count < rows; sides.count++)
        sides.items[sides.count] = barge_side_of(key_at(of, sides.count)) == BARGE_SOURCE_SIDE ? source : target;
    append(draft, (sorted_column){.name = is_of_rows ? "side" : sides.storage, .kind = CELL_TEXT, .captions = sides});
}

/* Makes a column of vertices show them as the user knows them. Only the rows' own go by labels: a vertex that is a
 * value must be identified, and labels need not be unique. */
static barge_status name_vertices(table_draft *draft, sorted_column *column, bool is_of_rows) {
    const barge_graph_summary graph = draft->graph->summary;
    const bool has_labels = is_of_rows && graph.labelled;
    if (column->kind != CELL_VERTEX || !(graph.named || has_labels || graph.bipartite)) return BARGE_OK;
    BARGE_SCOPED uint64_t *ids = barge_list_keys(draft, column);
    if (graph.named || has_labels)
        BARGE_TRY(barge_graph_captions(draft->graph, ids, draft->table.rows, has_labels, &column->captions));
    if (!graph.bipartite) return BARGE_OK;

    if (!is_of_rows || draft->options.side == BARGE_BOTH_SIDES) append_sides(draft, column, is_of_rows);
    BARGE_TRY(barge_agree(draft->context, "laying out a table"));
    for (size_t row = 0; row < draft->table.rows; row++) ids[row] = id_as_given(draft->graph, ids[row]);
    barge_free(column->storage);
    column->keys = column->storage = ids;
    column->stride = 1;
    column->inversion = 0;
    ids = NULL;
    return BARGE_OK;
}

barge_status barge_draft_add_vertices(table_draft *draft) {
    sorted_column *column = append(draft, draft->vertices);
    column->name = "vertex";
    column->kind = CELL_VERTEX;
    return name_vertices(draft, column, true);
}

barge_status barge_draft_add_keys(table_draft *draft, sorted_column column) {
    return name_vertices(draft, append(draft, column), false);
}

barge_status barge_draft_add_by_row(table_draft *draft, const barge_column *column) {
    const size_t rows = draft->table.rows;
    sorted_column *added = append_empty(draft, column);
    if (added->kind == CELL_TEXT) added->captions.items = barge_allocate(draft->context, rows, sizeof(barge_text));
    BARGE_TRY(barge_agree(draft->context, "laying out a table"));
    if (added->kind == CELL_TEXT) {
        added->captions.count = rows;
        for (size_t row = 0; row < rows; row++) added->captions.items[row] = VALUE_AT(barge_text, column, row);
        return BARGE_OK;
    }
    find_all_keys(draft, column, NULL, rows, added->storage);
    return name_vertices(draft, added, false);
}

static barge_status find_owners(table_draft *draft) {
    BARGE_SCOPED uint64_t *ids = barge_list_keys(draft, &draft->vertices);
    BARGE_SCOPED barge_address *addresses = barge_allocate(draft->context, draft->table.rows, sizeof *addresses);
    BARGE_TRY(barge_graph_locate(draft->graph, ids, draft->table.rows, addresses));
    draft->path = barge_route_to_owners(draft->context, addresses, draft->table.rows);
    void *asked_for = NULL;
    BARGE_TRY(barge_route_ask(&draft->path, addresses, sizeof *addresses, &asked_for));
    draft->asked_for = asked_for;
    return BARGE_OK;
}

barge_status barge_draft_add_by_slot(table_draft *draft, const barge_column *column) {
    if (!draft->path.context) BARGE_TRY(find_owners(draft));
    const size_t asked = draft->path.asked;
    sorted_column *added = append_empty(draft, column);
    if (added->kind == CELL_TEXT) {
        BARGE_SCOPED barge_text *texts = barge_allocate(draft->context, asked, sizeof *texts);
        for (size_t i = 0; texts && i < asked; i++) texts[i] = VALUE_AT(barge_text, column, draft->asked_for[i].slot);
        return barge_route_answer_texts(&draft->path, texts, &added->captions);
    }
    BARGE_SCOPED uint64_t *keys = barge_allocate(draft->context, asked, sizeof *keys);
    BARGE_TRY(barge_agree(draft->context, "fetching a table's columns"));
    find_all_keys(draft, column, draft->asked_for, asked, keys);
    BARGE_TRY(barge_route_answer(&draft->path, keys, sizeof *keys, added->storage));
    return name_vertices(draft, added, false);
}
