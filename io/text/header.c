/* Tells a header, and any title above it, from the rows of data. A header shows by its familiar names, by a flag, or by
 * having text where the rows below have numbers. It may also stand in a comment. */
#include "table.h"

#include <barge/detail/numbers.h>

enum { STUDIED_COLUMNS = 32 };

static uint32_t studied_columns(const row_sample *sample, size_t row) {
    return (uint32_t)barge_min(sample->rows[row].fields, STUDIED_COLUMNS);
}

static bool has_numbers(cell_list row) {
    for (uint32_t column = 0; column < barge_min(row.count, STUDIED_COLUMNS); column++)
        if (barge_is_number(cell_at(row, column))) return true;
    return false;
}

static bool has_only_integers(cell_list row) {
    for (uint32_t column = 0; column < row.count; column++)
        if (!is_integer(cell_at(row, column))) return false;
    return true;
}

/* How many columns the options ask for by name, and how many of those names a row has. */
typedef struct name_count {
    size_t asked, present;
} name_count;

static void count_name(name_count *count, cell_list row, barge_text name) {
    if (name.size == 0 || is_integer(name)) return;
    count->asked++;
    count->present += barge_find_named(row, name).column != NO_COLUMN;
}

static name_count count_names(const barge_read_options *options, cell_list row) {
    const char *const given[] = {options->source, options->target, options->weight, options->label};
    name_count count = {.asked = 0, .present = 0};
    for (size_t i = 0; i < sizeof given / sizeof *given; i++)
        if (given[i]) count_name(&count, row, text_of(given[i]));
    for (size_t i = 0; i < options->where_count; i++) count_name(&count, row, filter_column(options->where[i]));
    return count;
}

static bool has_text_ids(const table_plan *plan, size_t row) {
    return !barge_is_number(sample_text(plan->sample, row, 0)) &&
           (plan->layout->role != ROLE_EDGES || !barge_is_number(sample_text(plan->sample, row, 1)));
}

static bool is_number_or_gap(barge_text cell) { return barge_is_number(cell) || barge_classify_gap(cell) != NO_GAP; }

/* Whether `row` has text in a column that has only numbers below it. */
static bool is_text_above_numbers(const table_plan *plan, size_t row) {
    const row_sample *sample = plan->sample;
    if (row + 1 >= sample->count || !has_text_ids(plan, row)) return false;
    for (uint32_t column = 0; column < studied_columns(sample, row); column++) {
        const barge_text cell = sample_text(sample, row, column);
        if (cell.size == 0 || barge_number_parse(cell, MARK_UNSETTLED, &(double){0}, &(mark_sign){0})) continue;
        if (barge_classify_gap(cell) != NO_GAP) continue;
        /* One end may be a name among numbers, as in a star. */
        const uint32_t partner = column < 2 && plan->layout->role == ROLE_EDGES ? 1 - column : column;
        size_t below = row + 1, numbers = 0;
        for (; below < sample->count; below++) {
            numbers += barge_is_number(sample_text(sample, below, column));
            if (!is_number_or_gap(sample_text(sample, below, column)) ||
                !is_number_or_gap(sample_text(sample, below, partner)))
                break;
        }
        if (below == sample->count && numbers > 0) return true;
    }
    return false;
}

/* Whether either name of a pair is an end in another row. Files that were joined repeat their header, but not at once.
 */
static bool recurs(const row_sample *sample, size_t row, named_pair pair) {
    const barge_text source = sample_text(sample, row, pair.source), target = sample_text(sample, row, pair.target);
    for (size_t other = 0; other < sample->count; other++) {
        const barge_text from = sample_text(sample, other, pair.source), to = sample_text(sample, other, pair.target);
        if (barge_text_equal(from, source) && barge_text_equal(to, target) && other != row + 1) continue;
        if (barge_text_equal(from, source) || barge_text_equal(from, target) || barge_text_equal(to, source) ||
            barge_text_equal(to, target))
            return true;
    }
    return false;
}

/* Whether two names differ only in their numbers, as "n7" and "n120" do. */
static bool have_one_pattern(barge_text a, barge_text b) {
    size_t i = 0, j = 0;
    bool has_number = false;
    while (i < a.size && j < b.size) {
        if (is_digit(a.bytes[i]) && is_digit(b.bytes[j])) {
            has_number = true;
            while (i < a.size && is_digit(a.bytes[i])) i++;
            while (j < b.size && is_digit(b.bytes[j])) j++;
        } else if (a.bytes[i++] != b.bytes[j++]) {
            return false;
        }
    }
    return has_number && i == a.size && j == b.size;
}

/* Whether a cell is plainly a vertex: an address, or numbered like others in its column. */
static bool is_like_a_vertex(const row_sample *sample, size_t row, uint32_t column) {
    const barge_text name = sample_text(sample, row, column);
    if (has_byte(name, '@') || memmem(name.bytes, name.size, "://", 3)) return true;
    for (size_t other = row + 1; other < sample->count; other++)
        if (have_one_pattern(name, sample_text(sample, other, column)) &&
            !barge_text_equal(name, sample_text(sample, other, column)))
            return true;
    return false;
}

/* As pandas and R write it: no name, or a made-up one, above a column of row numbers. */
static bool heads_row_numbers(const table_plan *plan) {
    const row_sample *sample = plan->sample;
    const barge_text name = sample_text(sample, 0, 0);
    if (sample->count < 2 || !barge_names_row_numbers(name)) return false;
    if (plan->layout->role != ROLE_EDGES) return name.size == 0 || starts_with(name, "Unnamed: ");
    uint64_t first = 0;
    if (sample->rows[0].fields < 3 || !barge_text_to_integer(sample_text(sample, 1, 0), &first)) return false;
    return first <= 1 || !has_numbers(sample->rows[0].list) ||
           (is_word(sample_text(sample, 0, 1), "0") && is_word(sample_text(sample, 0, 2), "1"));
}

/* pandas calls columns 0, 1 and so on when they have no names. That shows only above names. */
static bool has_numbered_names(const table_plan *plan) {
    const row_sample *sample = plan->sample;
    if (sample->count < 2 || sample->rows[0].fields != sample->rows[1].fields) return false;
    for (uint32_t column = 0; column < sample->rows[0].list.count; column++) {
        uint64_t number = 0;
        if (!barge_text_to_integer(sample_text(sample, 0, column), &number) || number != column) return false;
    }
    for (uint32_t column = 0; column < barge_min(sample->rows[0].fields, plan->layout->role == ROLE_EDGES ? 2 : 1);
         column++) {
        size_t row = 1;
        while (row < sample->count && !barge_is_number(sample_text(sample, row, column))) row++;
        if (row == sample->count) return true;
    }
    return false;
}

typedef enum header_sign { NO_SIGN, UNLESS_IT_RECURS, SURE_SIGN } header_sign;

static header_sign sign_of_pair(const table_plan *plan, size_t row) {
    const row_sample *sample = plan->sample;
    const cell_list names = sample->rows[row].list;
    const pair_list found = barge_find_pairs(names);
    for (const named_pair *pair = found.pairs; pair < found.pairs + found.count; pair++) {
        const barge_text source = cell_at(names, pair->source);
        const bool is_certain = pair->kind == PAIR_CERTAIN;
        if (is_certain && !has_byte(source, '1')) return SURE_SIGN;
        if (pair->kind == PAIR_LETTERS || has_numbers(names)) continue;
        if (is_text_above_numbers(plan, row) || has_byte(source, ':')) {
            if (row == 0 || is_certain || sample->rows[row - 1].filled != sample->rows[row].filled) return SURE_SIGN;
        }
        if (recurs(sample, row, *pair)) continue;
        if (!is_certain && is_like_a_vertex(sample, row, pair->source)) continue;
        if (is_certain || row == 0 || sample->rows[row - 1].filled < 2) return UNLESS_IT_RECURS;
    }
    return NO_SIGN;
}

static bool holds_queries(const table_plan *plan) {
    return are_queries(
        (vertex_wishes){.label = plan->reader->options->label, .has_values = plan->layout->role == ROLE_VALUES});
}

static bool heads_vertices(const table_plan *plan) {
    const row_sample *sample = plan->sample;
    const cell_list names = sample->rows[0].list;
    if (holds_queries(plan)) return !has_numbers(names) && barge_heads_queries(names);
    if (barge_find_familiar((cell_list){.cells = names.cells, .count = 1}, MEANS_VERTEX).column == 0) return true;
    const uint32_t id = barge_find_familiar(names, MEANS_ID).column;
    return id != NO_COLUMN && !has_numbers(names) &&
           (sample->count == 1 || !barge_text_equal(cell_at(names, id), sample_text(sample, 1, id)));
}

static header_sign sign_of_header(const table_plan *plan, size_t row) {
    const row_sample *sample = plan->sample;
    const table_layout *earlier = plan->reader->earlier;
    const cell_list names = sample->rows[row].list;
    if (count_names(plan->reader->options, names).present > 0 && sample->rows[row].filled > 1) return SURE_SIGN;
    if (row == 0 && (heads_row_numbers(plan) || has_numbered_names(plan))) return SURE_SIGN;
    if (plan->layout->role != ROLE_EDGES) {
        const bool is_below_title = row == 0 || (sample->rows[row - 1].filled == 1 && sample->rows[row].filled > 1);
        if (row == 0) return heads_vertices(plan) ? SURE_SIGN : NO_SIGN;
        return is_below_title && !has_numbers(names) && has_text_ids(plan, 0) &&
                       (holds_queries(plan) ? barge_heads_queries(names)
                                            : barge_find_familiar(names, MEANS_VERTEX).column == 0)
                   ? SURE_SIGN
                   : NO_SIGN;
    }
    if (earlier && earlier->has_header) {
        if (has_print(cell_at(names, earlier->chosen.source), earlier->header_source) &&
            has_print(cell_at(names, earlier->chosen.target), earlier->header_target) && earlier->skips_repeated_header)
            return SURE_SIGN;
        /* A table of vertices among the parts must not pass for more edges. */
        if (row == 0 && !has_numbers(names) && heads_vertices(plan) && !is_like_a_vertex(sample, 0, 0) &&
            !recurs(sample, 0, (named_pair){.source = 0, .target = 1}) && sample->count > 1)
            return SURE_SIGN;
    }
    if (is_digit(*cell_at(names, 0).bytes) && has_only_integers(names)) return NO_SIGN;
    const uint32_t weight = barge_find_familiar(names, MEANS_WEIGHT).column;
    if (weight != NO_COLUMN && weight >= 2) return SURE_SIGN;
    const column_match source = barge_find_familiar(names, MEANS_SOURCE),
                       target = barge_find_familiar(names, MEANS_TARGET);
    if (source.column != NO_COLUMN && target.column != NO_COLUMN && (source.has_equal || target.has_equal))
        return SURE_SIGN;
    if (row == 0 && barge_find_familiar(names, MEANS_USER).column == 0 &&
        barge_find_familiar(names, MEANS_ITEM).column == 1 &&
        !recurs(sample, 0, (named_pair){.source = 0, .target = 1}))
        return UNLESS_IT_RECURS;
    return sign_of_pair(plan, row);
}

static void take_header(table_plan *plan, size_t row) {
    row_sample *sample = plan->sample;
    sample->first = row + 1;
    sample->names = sample->rows[row].list;
    sample->names_line = sample->rows[row].line;
    sample->columns = sample->rows[row].fields;
}

static void take_no_header(table_plan *plan, size_t first) {
    plan->sample->first = first;
    plan->sample->columns = plan->sample->rows[barge_min(first, plan->sample->count - 1)].fields;
}

/* R's write.table gives each row a label, and the header no name for it. An unnamed last column looks the same, so the
 * labels must be unique, and not look like sources. */
static bool has_row_labels(const table_plan *plan) {
    const row_sample *sample = plan->sample;
    const sample_row *top = sample->rows;
    const bool of_edges = plan->layout->role == ROLE_EDGES;
    if (sample->count < 2 || top->fields < 1U + of_edges || top->fields >= MOST_COLUMNS || has_numbers(top->list))
        return false;
    bool counts_from_one = true, is_path = of_edges && sample->count > 2, has_integers = true, has_fractions = false;
    for (size_t row = 1; row < sample->count; row++) {
        if (sample->rows[row].fields != top->fields + 1 || (row == 1 && sample->rows[row].filled <= top->fields))
            return false;
        uint64_t label = 0;
        has_integers &= barge_text_to_integer(sample_text(sample, row, 0), &label);
        counts_from_one &= label == row;
        is_path &= row == 1 || barge_text_equal(sample_text(sample, row, 0), sample_text(sample, row - 1, 1));
        const barge_text last_end = sample_text(sample, row, 1 + of_edges);
        has_fractions |= barge_is_number(last_end) && !is_whole_number(last_end);
    }
    value_set labels;
    barge_values_gather(sample, 1, 0, &labels);
    if (labels.count != sample->count - 1) return false;
    if (top->list.cells->is_quoted && sample->rows[1].list.cells->is_quoted && has_integers) return true;
    const bool is_familiar = of_edges ? barge_find_pairs(top->list).count > 0 : heads_vertices(plan);
    if (sample->count < 3 || is_path || (has_fractions && !is_familiar) || (has_fractions && top->fields <= 2))
        return false;
    if (!of_edges) return is_familiar && counts_from_one && !(plan->layout->role == ROLE_VALUES && top->fields == 1);

    plan->sample->first = 1;
    const double as_sources = barge_sample_overlap(sample, 0, 1), as_labels = barge_sample_overlap(sample, 1, 2);
    plan->sample->first = 0;
    if (is_familiar || top->list.cells->is_quoted)
        return counts_from_one || as_labels > as_sources || (has_integers && as_sources == 0);
    return counts_from_one && (as_sources == 0 || (as_labels >= as_sources && plan->layout->delimiter != ' '));
}

static bool has_words_only(cell_list names) {
    for (uint32_t column = 0; column < names.count; column++) {
        const barge_text name = cell_at(names, column);
        size_t i = 0;
        while (i < name.size && !is_letter(name.bytes[i]) && !(name.bytes[i] & 0x80)) i++;
        if (i == name.size) return false;
    }
    return true;
}

/* Splits the last comment into as many names as the rows have fields. People separate them more freely than the rows.
 */
static bool split_commented_header(table_plan *plan) {
    const char *comment = plan->comments->last_comment, *colon = strstr(comment, ": ");
    if (colon && barge_is_among((barge_text){comment, (size_t)(colon - comment)}, "columns fields format header"))
        comment = colon + 2;
    table_layout layout = *plan->layout;
    const char delimiters[] = {layout.delimiter, '\t', ',', ' '};
    for (size_t i = 0; *comment && i < sizeof delimiters; i++) {
        layout.delimiter = delimiters[i];
        layout.multi_line = layout.has_dicts = false;
        barge_split_comment(&layout, comment, &plan->commented_header);
        const cell_list names = plan->commented_header.list;
        if (names.count == plan->sample->rows[0].fields && has_words_only(names)) return true;
    }
    return false;
}

static bool take_commented_header(table_plan *plan) {
    row_sample *sample = plan->sample;
    const barge_read_options *options = plan->reader->options;
    if (!split_commented_header(plan)) return false;
    const cell_list names = plan->commented_header.list, top = sample->rows[0].list;
    const pair_list pairs = barge_find_pairs(names);
    bool is_header = count_names(options, names).present > 0;
    if (holds_queries(plan))
        is_header |= barge_heads_queries(names);
    else if (plan->layout->role != ROLE_EDGES)
        is_header |= barge_find_familiar(names, MEANS_VERTEX).column != NO_COLUMN && names.count > 1 &&
                     (barge_find_familiar(names, MEANS_VERTEX).column == 0 ||
                      barge_find_familiar(names, MEANS_WEIGHT).column != NO_COLUMN);
    else if (pairs.count > 0)
        is_header |= !barge_first_columns_fit_better(sample, pairs.pairs[0]);
    /* --header may as well mean the first row, under a comment that happens to have as many words. */
    if (options->header == BARGE_HEADER && barge_stated_row_count(sample) == 0)
        is_header |= has_numbers(top) || recurs(sample, 0, (named_pair){.source = 0, .target = 1}) ||
                     plan->comments->last_comment_line == plan->layout->doubtful_line;
    if (!is_header) return false;
    sample->names = names;
    sample->names_line = plan->comments->last_comment_line;
    return true;
}

/* Rows above a header are a title, unless one of them could as well be an edge. */
static bool check_title(const table_plan *plan, size_t header) {
    const row_sample *sample = plan->sample;
    const bool has_numbers_below = is_text_above_numbers(plan, header);
    for (size_t row = 0; row < header; row++) {
        if (sample->rows[row].filled != sample->rows[header].filled) continue;
        if (has_text_ids(plan, row) && (has_numbers_below || plan->reader->options->header == BARGE_HEADER)) continue;
        refusal why;
        barge_refuse_sample(sample, &why,
                            "this looks like a header, but rows above it look like edges; give --header if they are a "
                            "title, or --no-header");
        why.line = sample->rows[header].line;
        return barge_table_refuse(plan, &why);
    }
    return true;
}

static bool has_only_sizes(cell_list row) {
    for (uint32_t column = 0; column < row.count; column++)
        if (!is_integer(cell_at(row, column)) &&
            !barge_is_among(cell_at(row, column), "nodes nodes, vertices vertices, edges"))
            return false;
    return has_numbers(row);
}

/* Many files of puzzles and benchmarks open with a row or two of counts, which are narrower or wider than the edges. */
static size_t count_size_rows(const row_sample *sample) {
    enum { MOST_SIZE_ROWS = 3, MOST_SIZES = 4 };
    const usual_width usual = barge_sample_usual_width(sample, 1);
    size_t rows = 0;
    while (rows < MOST_SIZE_ROWS && rows + 1 < sample->count && sample->rows[rows].fields <= MOST_SIZES &&
           has_only_sizes(sample->rows[rows].list) && sample->rows[rows].filled == sample->rows[rows].fields &&
           sample->rows[rows].fields != usual.fields && (rows == 0 || sample->rows[rows].fields == 1))
        rows++;
    return usual.fields > 1 && usual.rows >= 2 && rows + usual.rows == sample->count ? rows : 0;
}

/* Without familiar names, a title has another width than the table, and a header has text above numbers. */
static void find_unfamiliar_header(table_plan *plan) {
    const row_sample *sample = plan->sample;
    const barge_read_options *options = plan->reader->options;
    const size_t candidates = barge_min(sample->count, MOST_TITLE_ROWS);
    const uint32_t usual = barge_sample_usual_width(sample, sample->count > 1).fields;
    size_t row = 0;
    while (row + 1 < candidates && has_text_ids(plan, row) && sample->rows[row].filled < barge_min(usual, 2)) row++;
    while (row + 1 < candidates && sample->rows[row].fields != usual && !barge_is_number(sample_text(sample, row, 0)) &&
           is_text_above_numbers(plan, row + 1))
        row++;
    const bool is_asked_for = count_names(options, sample->rows[row].list).asked > 0 && !plan->reader->earlier;
    const bool is_wanted = options->header == BARGE_HEADER || is_asked_for;
    if (!is_wanted && !is_text_above_numbers(plan, row))
        take_no_header(plan, plan->layout->role == ROLE_EDGES && is_integer(sample_text(sample, row, 0)) ? row : 0);
    else if (!is_wanted && sample->rows[row].fields != usual)
        take_no_header(plan, row + 1);
    else
        take_header(plan, row);
}

static bool refuse_size_rows(const table_plan *plan) {
    const char *other =
        plan->sample->rows[0].fields > 1 ? ", or --format metis if line i lists the neighbours of i" : "";
    if (barge_opens_with_matrix_size(plan->sample)) other = ", or --format matrix if the rest is a matrix";
    refusal why;
    barge_refuse_sample(plan->sample, &why,
                        "the file seems to open with the counts of its vertices or edges; give --header to skip them%s",
                        other);
    return barge_table_refuse(plan, &why);
}

/* An unfamiliar first row of names may be a header, unless it has a number or an address where that has a word. */
static bool may_be_header(const table_plan *plan) {
    const row_sample *sample = plan->sample;
    if (sample->names.count > 0 || plan->reader->options->header != BARGE_HEADER_AUTO || plan->reader->earlier ||
        plan->layout->role != ROLE_EDGES || plan->layout->has_dicts || data_rows(sample) < 2)
        return false;
    const cell_list top = sample->rows[sample->first].list;
    if (has_numbers(top)) return false;
    for (uint32_t column = 0; column < studied_columns(sample, sample->first); column++) {
        const barge_text cell = cell_at(top, column);
        if (cell.size == 0) continue;
        if (is_digit(cell.bytes[0]) && is_like_a_vertex(sample, sample->first, column)) return false;
        if (barge_text_equal(cell, sample_text(sample, sample->first + 1, column))) return false;
    }
    /* "gene1 gene2" above "gene7 gene9" remains in doubt, and "v1 v2" does not. */
    const pair_list pairs = barge_find_pairs(top);
    if (pairs.count > 0 && pairs.pairs[0].kind == PAIR_TWINS && cell_at(top, 0).size > 2 &&
        !has_byte(cell_at(top, 0), '/'))
        return true;
    return !is_like_a_vertex(sample, sample->first, 0) && !is_like_a_vertex(sample, sample->first, 1);
}

bool barge_find_header(table_plan *plan) {
    row_sample *sample = plan->sample;
    table_layout *layout = plan->layout;
    const barge_read_options *options = plan->reader->options;
    if (options->header == BARGE_NO_HEADER) return true;

    if (has_row_labels(plan)) {
        take_header(plan, 0);
        sample->names = (cell_list){.cells = sample->names.cells - 1, .count = sample->names.count + 1};
        sample->columns++;
        return true;
    }
    const size_t size_rows = layout->role == ROLE_EDGES ? count_size_rows(sample) : 0;
    if (size_rows > 0 && options->header == BARGE_HEADER) {
        take_no_header(plan, size_rows);
        return true;
    }
    if (size_rows > 0 && !are_ends_given(options)) return refuse_size_rows(plan);

    for (size_t row = 0; row < barge_min(sample->count, MOST_TITLE_ROWS); row++) {
        const header_sign sign = sign_of_header(plan, row);
        if (sign == NO_SIGN) continue;
        if (!check_title(plan, row)) return false;
        take_header(plan, row);
        layout->header_may_be_edge = sign == UNLESS_IT_RECURS && options->header == BARGE_HEADER_AUTO && row == 0;
        return true;
    }
    if (!is_text_above_numbers(plan, 0) && take_commented_header(plan)) return true;
    find_unfamiliar_header(plan);
    layout->may_have_header = may_be_header(plan);
    return true;
}
