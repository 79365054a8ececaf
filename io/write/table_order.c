/* Puts the vertices of a table in order, and works out the columns that follow from the order. Only pairs of the sort
 * column's key and the vertex's id are sorted, across all ranks. */
#include "table_draft.h"

#include "comm/comm.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

/* Each rank's pairs follow those of the lower ranks. */
typedef struct pair_list {
    barge_pair *pairs;
    size_t count;
} pair_list;

static void release_pairs(pair_list *list) { barge_free(list->pairs); }

static inline bool is_shown(const table_draft *draft, const bool *shown, size_t slot) {
    return (!shown || shown[slot]) && is_on_side(draft->graph, draft->graph->ids[slot], draft->options.side);
}

/* Makes a pair for each vertex of the options' side that is `shown`, or for all if that is null. */
static barge_status make_pairs(const table_draft *draft, const barge_column *sort_column, const bool *shown,
                               uint64_t inversion, pair_list *list) {
    const bool is_real = kind_of_type(sort_column->type) == CELL_REAL;
    const uint64_t *ids = draft->graph->ids;
    const size_t slots = draft->graph->slots;
    const bool takes_all = !shown && draft->options.side == BARGE_BOTH_SIDES;
    barge_pair *pairs = barge_allocate(draft->context, slots, sizeof *pairs);
    list->pairs = pairs;
    BARGE_TRY(barge_agree(draft->context, "sorting a table"));
    barge_touch(draft->context, pairs);
#pragma omp parallel for schedule(static) num_threads(barge_team(draft->context, slots))
    for (size_t first = 0; first < slots; first += KEY_BATCH) {
        const size_t count = barge_min(slots - first, KEY_BATCH);
        uint64_t keys[KEY_BATCH];
        barge_column_keys(draft, sort_column, NULL, first, count, keys);
        for (size_t slot = first; slot < first + count; slot++) {
            const uint64_t key = keys[slot - first];
            if (key == KEY_OF_NAN && is_real && is_shown(draft, shown, slot))
                barge_fail(draft->context, BARGE_ERROR_ARGUMENT,
                           "the score of vertex %llu is nan, which cannot be ranked", (unsigned long long)ids[slot]);
            pairs[slot] = (barge_pair){.key = key ^ inversion, .value = ids[slot]};
        }
    }
    list->count = takes_all ? slots : 0;
    for (size_t slot = 0; !takes_all && slot < slots; slot++)
        if (is_shown(draft, shown, slot)) pairs[list->count++] = pairs[slot];
    return barge_agree(draft->context, "sorting a table");
}

/* Takes 8 bytes for each pair to its vertex. The caller frees `*by_slot`. */
static barge_status send_to_vertices(const table_draft *draft, pair_list list, const void *values, void **by_slot) {
    enum { BYTES = 8 };
    BARGE_SCOPED uint64_t *ids = barge_allocate(draft->context, list.count, sizeof *ids);
    BARGE_SCOPED barge_address *addresses = barge_allocate(draft->context, list.count, sizeof *addresses);
    *by_slot = barge_allocate(draft->context, draft->graph->slots, BYTES);
    BARGE_TRY(barge_agree(draft->context, "sorting a table"));
#pragma omp parallel for schedule(static) num_threads(barge_team(draft->context, list.count))
    for (size_t i = 0; i < list.count; i++) ids[i] = list.pairs[i].value;
    BARGE_TRY(barge_graph_locate(draft->graph, ids, list.count, addresses));
    SCOPED_DELIVERY delivery arrived = {0};
    BARGE_TRY(barge_deliver(draft->graph, addresses, values, BYTES, list.count, &arrived));
#pragma omp parallel for schedule(static) num_threads(barge_team(draft->context, arrived.count))
    for (size_t i = 0; i < arrived.count; i++)
        memcpy((char *)*by_slot + (size_t)arrived.addresses[i].slot * BYTES, (char *)arrived.values + i * BYTES, BYTES);
    return BARGE_OK;
}

static barge_status find_positions(const table_draft *draft, pair_list sorted, void **by_slot) {
    BARGE_SCOPED uint64_t *positions = barge_allocate(draft->context, sorted.count, sizeof *positions);
    uint64_t first = 0;
    BARGE_TRY(barge_prefix_sum(draft->context, sorted.count, &first, NULL));
#pragma omp parallel for schedule(static) num_threads(barge_team(draft->context, sorted.count))
    for (size_t i = 0; i < sorted.count; i++) positions[i] = 1 + first + i;
    return send_to_vertices(draft, sorted, positions, by_slot);
}

/* How many pairs on the higher ranks have the key that this rank's end with. */
static barge_status count_later_ties(barge_context *context, pair_list sorted, uint64_t *ties) {
    struct opening_run {
        uint64_t key, length;
    } own = {.key = sorted.count > 0 ? sorted.pairs[0].key : 0};
    while (own.length < sorted.count && sorted.pairs[own.length].key == own.key) own.length++;
    BARGE_SCOPED void *received = NULL;
    BARGE_TRY(barge_allgather(context, &own, sizeof own, &received, NULL));
    const struct opening_run *runs = received;
    *ties = 0;
    for (int rank = barge_rank(context) + 1; sorted.count > 0 && rank < barge_ranks(context); rank++)
        if (runs[rank].key == sorted.pairs[sorted.count - 1].key) *ties += runs[rank].length;
    return BARGE_OK;
}

static barge_status find_percentiles(const table_draft *draft, const barge_column *sort_column, void **by_slot) {
    __attribute__((cleanup(release_pairs))) pair_list rising = {0};
    BARGE_TRY(make_pairs(draft, sort_column, NULL, 0, &rising));
    BARGE_TRY(barge_sort_across(draft->context, &rising.pairs, &rising.count, UINT64_MAX));
    BARGE_SCOPED double *percentiles = barge_allocate(draft->context, rising.count, sizeof *percentiles);
    uint64_t first = 0, total = 0, later_ties = 0;
    BARGE_TRY(barge_prefix_sum(draft->context, rising.count, &first, &total));
    BARGE_TRY(count_later_ties(draft->context, rising, &later_ties));
    uint64_t not_higher = first + rising.count + later_ties;
    for (size_t i = rising.count; i-- > 0;) {
        if (i + 1 < rising.count && rising.pairs[i].key != rising.pairs[i + 1].key) not_higher = first + i + 1;
        percentiles[i] = 100 * (double)not_higher / (double)total;
    }
    return send_to_vertices(draft, rising, percentiles, by_slot);
}

static bool has_type(const barge_column *columns, size_t count, barge_column_type type) {
    for (size_t i = 0; i < count; i++)
        if (columns[i].type == type) return true;
    return false;
}

barge_status barge_draft_sort(table_draft *draft, const barge_column *columns, size_t column_count) {
    const barge_scores_options *options = &draft->options;
    const barge_column *sort_column = &columns[options->sort_column];
    const uint64_t inversion = options->lowest_first ? 0 : UINT64_MAX;
    barge_progress(draft->context, "sorting", -1);
    BARGE_SCOPED void *percentiles = NULL;
    if (has_type(columns, column_count, BARGE_COLUMN_PERCENTILE))
        BARGE_TRY(find_percentiles(draft, sort_column, &percentiles));

    __attribute__((cleanup(release_pairs))) pair_list rows = {0};
    BARGE_TRY(make_pairs(draft, sort_column, options->shown, inversion, &rows));
    draft->eligible_rows = rows.count;
    const bool has_positions = has_type(columns, column_count, BARGE_COLUMN_POSITION);
    if (options->top > 0 || !options->by_vertex || has_positions)
        BARGE_TRY(
            barge_sort_across(draft->context, &rows.pairs, &rows.count, options->top ? options->top : UINT64_MAX));
    BARGE_SCOPED void *positions = NULL;
    if (has_positions) BARGE_TRY(find_positions(draft, rows, &positions));
    if (options->by_vertex) {
#pragma omp parallel for schedule(static) num_threads(barge_team(draft->context, rows.count))
        for (size_t row = 0; row < rows.count; row++)
            rows.pairs[row] = (barge_pair){.key = rows.pairs[row].value, .value = rows.pairs[row].key};
        BARGE_TRY(barge_sort_across(draft->context, &rows.pairs, &rows.count, UINT64_MAX));
    }

    draft->pairs = rows.pairs;
    draft->table.rows = rows.count;
    rows.pairs = NULL;
    const uint64_t *halves = (const uint64_t *)draft->pairs;
    draft->vertices = (sorted_column){.keys = halves + !options->by_vertex, .stride = 2};
    BARGE_TRY(barge_draft_start(draft, 1 + column_count));
    BARGE_TRY(barge_draft_add_vertices(draft));
    for (size_t i = 0; i < column_count; i++) {
        barge_column column = columns[i];
        if (column.type == BARGE_COLUMN_POSITION || column.type == BARGE_COLUMN_PERCENTILE) {
            column.values = column.type == BARGE_COLUMN_POSITION ? positions : percentiles;
            column.stride = 0;
        }
        const sorted_column as_sorted = {.name = column.name,
                                         .kind = kind_of_type(column.type),
                                         .keys = halves + options->by_vertex,
                                         .stride = 2,
                                         .inversion = inversion};
        BARGE_TRY(i == options->sort_column ? barge_draft_add_keys(draft, as_sorted)
                                            : barge_draft_add_by_slot(draft, &column));
    }
    return BARGE_OK;
}
