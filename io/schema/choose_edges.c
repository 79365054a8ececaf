/* Chooses the columns of an edge list: by the flags, else by the header, else by position. */
#include "profile.h"

#include <barge/detail/numbers.h>

static bool refuse_column(const row_sample *sample, refusal *why, const char *problem, barge_text name) {
    enum { LISTED_COLUMNS = 60 };
    const bool has_header = sample->names.count > 0;
    const cell_list row = has_header ? sample->names : sample->rows[sample->first].list;
    *why = (refusal){.line = has_header ? sample->names_line : sample->rows[sample->first].line};
    BARGE_APPEND(why->reason, "%s \"%s\"; choose by name or number among ", problem, barge_show(name).text);
    for (uint32_t column = 0; column < barge_min(sample->columns, LISTED_COLUMNS); column++)
        BARGE_APPEND(why->reason, "%s%u \"%s\"", column ? ", " : "", column + 1, barge_show(cell_at(row, column)).text);
    return false;
}

bool barge_choose_asked(const row_sample *sample, barge_text asked, uint32_t *column, refusal *why) {
    column_match match = {.column = NO_COLUMN};
    uint64_t number = 0;
    if (!barge_text_to_integer(asked, &number))
        match = barge_find_named(sample->names, asked);
    else if (number >= 1 && number <= sample->columns)
        match.column = (uint32_t)number - 1;
    *column = match.column;
    if (match.has_equal) return refuse_column(sample, why, "several columns are named", asked);
    return match.column != NO_COLUMN || refuse_column(sample, why, "there is no column", asked);
}

bool barge_choose_by_meaning(const row_sample *sample, const char *asked, column_meaning meaning, uint32_t *column,
                             refusal *why) {
    if (asked) return barge_choose_asked(sample, text_of(asked), column, why);
    const column_match match = barge_find_familiar(sample->names, meaning);
    *column = match.column;
    if (!match.has_equal) return true;
    return refuse_column(sample, why, "--source, --target or --weight is needed, since another column is like",
                         cell_at(sample->names, match.column));
}

uint32_t barge_count_index_columns(const row_sample *sample, uint32_t needed) {
    uint32_t count = 0;
    for (; count + needed < sample->names.count; count++) {
        const barge_text name = cell_at(sample->names, count);
        if (!barge_names_row_numbers(name)) break;
        if (!is_word(name, "index")) continue;
        /* "index" may also head the vertices themselves: they then repeat, or a weight takes the place of an end. */
        column_profile numbers;
        barge_profile(sample, count, &numbers);
        if (!numbers.is_unique || numbers.kind != HOLDS_INTEGERS) break;
        if (barge_names_measure(cell_at(sample->names, count + needed))) break;
        if (barge_column_kind(sample, count + needed) == HOLDS_FRACTIONS) break;
    }
    return count;
}

static bool is_interval(const row_sample *sample, named_pair pair) {
    if (barge_column_kind(sample, pair.source) != HOLDS_INTEGERS) return false;
    for (size_t row = sample->first; row < sample->count; row++)
        if (barge_value_key(sample_text(sample, row, pair.source)) >
            barge_value_key(sample_text(sample, row, pair.target)))
            return false;
    return true;
}

/* "n1" and "n2" are no twins beside "n3". */
static bool is_series(const row_sample *sample, named_pair pair) {
    const barge_text first = cell_at(sample->names, pair.source), third = cell_at(sample->names, pair.target + 1);
    return pair.kind == PAIR_TWINS && third.size == first.size && has_byte(third, '3') &&
           third.bytes[0] == first.bytes[0];
}

/* Names such as start and end, or count1 and count2, may describe an edge between the first two columns instead. */
static bool can_be_ends(const row_sample *sample, named_pair pair, uint32_t first) {
    const bool keeps_first = pair.source < first + 2 || pair.target < first + 2;
    if (pair.kind == PAIR_CERTAIN || data_rows(sample) == 0) return true;
    if (is_series(sample, pair)) return false;
    if (pair.source < first + 2 && pair.target < first + 2 && sample->columns == first + 2) return true;
    const column_kind kind = barge_column_kind(sample, pair.source);
    const barge_text name = cell_at(sample->names, pair.source);
    if (!can_hold_ids(kind) || !can_hold_ids(barge_column_kind(sample, pair.target))) return false;
    if (barge_names_measure(name)) return false;
    if (keeps_first) return true;

    column_profile a, b;
    barge_profile(sample, first, &a);
    barge_profile(sample, first + 1, &b);
    if (!can_hold_ids(a.kind) || !can_hold_ids(b.kind) || a.is_unix_time || b.is_unix_time) return true;
    const bool names_ids = name.size > 2 && is_word((barge_text){name.bytes + name.size - 2, 2}, "id");
    if (pair.kind == PAIR_INTERVAL && !names_ids && is_interval(sample, pair)) return false;
    const likeness guess = barge_likeness(&a, &b);
    if (a.kind == HOLDS_NAMES && b.kind == HOLDS_NAMES && guess.shared > 0) return false;
    if (pair.kind == PAIR_WORDS || names_ids) return true;
    return a.kind != b.kind || (guess.of_larger < 0.2 && (a.kind == HOLDS_INTEGERS || kind == HOLDS_NAMES) &&
                                barge_sample_overlap(sample, pair.source, pair.target) > 0 && guess.distance > 0.5);
}

/* Leaves the ends as they are if the header names no pair. */
static bool choose_named_pair(const row_sample *sample, uint32_t first, column_choice *chosen, refusal *why) {
    const pair_list found = barge_find_pairs(sample->names);
    const named_pair *best = NULL, *equal = NULL;
    for (const named_pair *pair = found.pairs; pair < found.pairs + found.count; pair++) {
        if (!can_be_ends(sample, *pair, first)) continue;
        if (pair->source < first + 2 && pair->target < first + 2) {
            best = pair;
            equal = NULL;
            break;
        }
        if (best && pair->kind == best->kind) equal = pair;
        if (best && pair->kind <= best->kind) continue;
        best = pair;
        equal = NULL;
    }
    if (equal)
        return barge_refuse_sample(sample, why,
                                   "two pairs of columns are named like the ends; give --source %u --target %u, or "
                                   "--source %u --target %u",
                                   best->source + 1, best->target + 1, equal->source + 1, equal->target + 1);
    if (!best) return true;
    chosen->source = best->source;
    chosen->target = best->target;
    /* R and pandas make up names like V1 and V2 for any first two columns, so those are still a guess. */
    const bool is_made_up =
        best->kind <= PAIR_TWINS && best->source == first && best->target == first + 1 &&
        (cell_at(sample->names, first).size <= 2 || starts_with(cell_at(sample->names, first), "col") ||
         barge_is_among(cell_at(sample->names, first), "var1 field1 _c1"));
    chosen->names_ends = !is_made_up;
    return true;
}

/* Whichever of the two comes first is the source. */
static void choose_users_and_items(const row_sample *sample, column_choice *chosen) {
    const uint32_t user = barge_find_familiar(sample->names, MEANS_USER).column;
    const uint32_t item = barge_find_familiar(sample->names, MEANS_ITEM).column;
    if (user == NO_COLUMN || item == NO_COLUMN) return;
    chosen->source = user < item ? user : item;
    chosen->target = user < item ? item : user;
    chosen->names_ends = true;
}

static bool choose_ends(const row_sample *sample, const barge_read_options *options, column_choice *chosen,
                        refusal *why) {
    const uint32_t first = barge_count_index_columns(sample, 2);
    if (!options->source && !options->target && !choose_named_pair(sample, first, chosen, why)) return false;
    if (chosen->source == NO_COLUMN && options->bipartite && !options->source && !options->target)
        choose_users_and_items(sample, chosen);
    if (chosen->source != NO_COLUMN) return true;
    if (!barge_choose_by_meaning(sample, options->source, MEANS_SOURCE, &chosen->source, why) ||
        !barge_choose_by_meaning(sample, options->target, MEANS_TARGET, &chosen->target, why))
        return false;
    chosen->names_ends = chosen->source != NO_COLUMN && chosen->target != NO_COLUMN;

    /* An end without a name is whichever of the first two columns is left. */
    uint32_t *const ends[] = {&chosen->source, &chosen->target};
    for (uint32_t end = 0; end < 2; end++) {
        const uint32_t other = *ends[!end];
        if (*ends[end] != NO_COLUMN) continue;
        if (other != NO_COLUMN && other != first && other != first + 1)
            return refuse_column(sample, why, "give both --source and --target, not only",
                                 cell_at(sample->names, other));
        *ends[end] = other == first + end ? first + !end : first + end;
    }
    if (chosen->source != chosen->target) return true;
    return refuse_column(sample, why, "source and target cannot both be", cell_at(sample->names, chosen->source));
}

static void choose_direction(const row_sample *sample, column_choice *chosen) {
    const uint32_t column = barge_find_familiar(sample->names, MEANS_TYPE).column;
    size_t undirected = 0, directed = 0;
    for (size_t row = sample->first; column != NO_COLUMN && row < sample->count; row++) {
        undirected += is_word(sample_text(sample, row, column), "undirected");
        directed += is_word(sample_text(sample, row, column), "directed");
    }
    if (undirected + directed == 0) return;
    chosen->direction = column;
    chosen->is_undirected = directed == 0;
    chosen->mixes_directions = directed > 0 && undirected > 0;
}

bool barge_choose_edge_columns(const row_sample *sample, const barge_read_options *options, column_choice *chosen,
                               refusal *why) {
    *chosen = no_columns();
    if (!choose_ends(sample, options, chosen, why)) return false;
    if (!options->unweighted && !barge_choose_by_meaning(sample, options->weight, MEANS_WEIGHT, &chosen->weight, why))
        return false;
    for (size_t i = 0; i < options->where_count; i++)
        if (!barge_choose_asked(sample, filter_column(options->where[i]), &chosen->filters[i], why)) return false;
    if (options->direction == BARGE_AS_DECLARED) choose_direction(sample, chosen);
    return true;
}

void barge_list_filter_values(const row_sample *sample, const barge_read_options *options, const column_choice *chosen,
                              char *text, size_t capacity) {
    enum { MOST_VALUES = 8 };
    for (size_t i = 0; i < options->where_count; i++) {
        barge_text seen[MOST_VALUES];
        size_t count = 0;
        barge_append(text, capacity, "%s%s has", i ? "; " : "", barge_show(filter_column(options->where[i])).text);
        for (size_t row = sample->first; row < sample->count && count < MOST_VALUES; row++) {
            seen[count] = sample_text(sample, row, chosen->filters[i]);
            size_t earlier = 0;
            while (!barge_text_equal(seen[earlier], seen[count])) earlier++;
            if (earlier < count) continue;
            barge_append(text, capacity, "%s \"%s\"", count ? "," : "", barge_show(seen[count]).text);
            count++;
        }
    }
}
