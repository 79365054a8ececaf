/* Chooses the columns of a table with a row for each vertex. */
#include "profile.h"

/* Whether a column could hold the graph's vertices, as far as their kind is known. */
static bool suits_graph(const row_sample *sample, uint32_t column, barge_ids graph_ids) {
    if (graph_ids == BARGE_IDS_AUTO || data_rows(sample) == 0) return true;
    return (barge_column_kind(sample, column) == HOLDS_INTEGERS) == (graph_ids == BARGE_IDS_INTEGER);
}

static bool has_meaning(const row_sample *sample, uint32_t column, column_meaning meaning) {
    if (column >= sample->names.count) return false;
    return barge_find_familiar((cell_list){.cells = sample->names.cells + column, .count = 1}, meaning).column == 0;
}

/* A pandas Series has its vertices where a table has row numbers, and so has a table that is indexed by id. */
static uint32_t skip_row_numbers(const row_sample *sample, vertex_wishes wishes, uint32_t label) {
    const uint32_t first = barge_count_index_columns(sample, 1);
    if (first == 0 || data_rows(sample) == 0) return first;
    const bool next_is_value = has_meaning(sample, first, MEANS_WEIGHT) ||
                               (wishes.has_values && barge_column_kind(sample, first) == HOLDS_FRACTIONS);
    const bool fits_better = suits_graph(sample, first - 1, wishes.graph_ids) &&
                             !suits_graph(sample, first, wishes.graph_ids) &&
                             (!wishes.has_values || wishes.graph_ids == BARGE_IDS_TEXT);
    const bool holds_names =
        barge_column_kind(sample, first - 1) == HOLDS_NAMES && !has_meaning(sample, first, MEANS_VERTEX);
    const bool next_is_label = first == label && cell_at(sample->names, first - 1).size > 0;
    return next_is_value || fits_better || holds_names || next_is_label ? first - 1 : first;
}

static uint32_t choose_vertex(const row_sample *sample, vertex_wishes wishes, uint32_t label) {
    const uint32_t first = skip_row_numbers(sample, wishes, label);
    const bool first_suits = suits_graph(sample, first, wishes.graph_ids) && !has_meaning(sample, first, MEANS_WEIGHT);
    if (first_suits && first != label && has_meaning(sample, first, MEANS_VERTEX)) return first;
    for (uint32_t column = first; column < sample->names.count; column++)
        if (has_meaning(sample, column, MEANS_ID) && suits_graph(sample, column, wishes.graph_ids)) return column;
    for (uint32_t column = first; column < sample->names.count && !first_suits; column++)
        if (has_meaning(sample, column, MEANS_VERTEX) && suits_graph(sample, column, wishes.graph_ids)) return column;
    return has_meaning(sample, first, MEANS_WEIGHT) && first + 1 < sample->columns ? first + 1 : first;
}

/* The first column but `other` whose name has one of the meanings, which come in order of preference. */
static uint32_t find_meaning(cell_list names, const column_meaning *meanings, size_t count, uint32_t other) {
    for (size_t i = 0; i < count; i++)
        for (uint32_t column = 0; column < names.count; column++)
            if (column != other &&
                barge_find_familiar((cell_list){.cells = names.cells + column, .count = 1}, meanings[i]).column == 0)
                return column;
    return NO_COLUMN;
}

static uint32_t find_query(cell_list names) {
    static const column_meaning meanings[] = {MEANS_QUERY};
    return find_meaning(names, meanings, sizeof meanings / sizeof *meanings, NO_COLUMN);
}

static uint32_t find_seed(cell_list names, uint32_t query) {
    static const column_meaning meanings[] = {MEANS_SEED, MEANS_ID, MEANS_VERTEX, MEANS_ITEM, MEANS_USER};
    return find_meaning(names, meanings, sizeof meanings / sizeof *meanings, query);
}

/* A query or a vertex may well be called "page" or "Book", so it takes two familiar names. */
bool barge_heads_queries(cell_list names) {
    const uint32_t query = find_query(names);
    const uint32_t seed = find_seed(names, query);
    if (query != NO_COLUMN && is_word(cell_at(names, query), "query")) return names.count > 1;
    if (seed == NO_COLUMN) return false;
    return query != NO_COLUMN || find_seed(names, seed) != NO_COLUMN ||
           barge_find_familiar(names, MEANS_WEIGHT).column != NO_COLUMN;
}

/* The first column from `first` on that has no part yet. It may lie beyond the table. */
static uint32_t first_free(const column_choice *chosen, uint32_t first) {
    while (first == chosen->source || first == chosen->target || first == chosen->weight) first++;
    return first;
}

static bool choose_query_columns(const row_sample *sample, column_choice *chosen, refusal *why) {
    const uint32_t first = barge_count_index_columns(sample, 2);
    if (!barge_choose_by_meaning(sample, NULL, MEANS_WEIGHT, &chosen->weight, why)) return false;
    chosen->target = find_query(sample->names);
    if (chosen->target == NO_COLUMN) chosen->target = first_free(chosen, first);
    chosen->source = find_seed(sample->names, chosen->target);
    if (chosen->source == NO_COLUMN || chosen->source < first) {
        chosen->source = NO_COLUMN;
        chosen->source = first_free(chosen, first);
    }
    if (chosen->weight == NO_COLUMN) chosen->weight = first_free(chosen, first);
    if (chosen->source < sample->columns) return true;
    barge_refuse_sample(sample, why, "each row needs a query's name and then one of its seeds, and may add a weight");
    return false;
}

bool barge_choose_vertex_columns(const row_sample *sample, vertex_wishes wishes, column_choice *chosen, refusal *why) {
    *chosen = no_columns();
    if (are_queries(wishes)) return choose_query_columns(sample, chosen, why);
    if (wishes.label && !barge_choose_asked(sample, text_of(wishes.label), &chosen->target, why)) return false;
    chosen->source = choose_vertex(sample, wishes, chosen->target);
    if (!wishes.has_values) return true;
    if (!barge_choose_by_meaning(sample, NULL, MEANS_WEIGHT, &chosen->weight, why)) return false;
    if (chosen->weight != NO_COLUMN && chosen->weight != chosen->source) return true;
    /* The value follows the vertex, unless the vertex is last and a number that is no row's comes before it. */
    chosen->weight = chosen->source + 1;
    if (chosen->weight == sample->columns && chosen->source > barge_count_index_columns(sample, 1) &&
        !has_meaning(sample, chosen->source - 1, MEANS_VERTEX) &&
        barge_is_number(sample_text(sample, sample->count - 1, chosen->source - 1)))
        chosen->weight = chosen->source - 1;
    return true;
}
