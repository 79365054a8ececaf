/* Recognises tables whose rows are not edges at all: matrices, lists of neighbours, names split at their spaces, pieces
 * of tuples, and a first row of counts. */
#include "profile.h"

#include <barge/detail/numbers.h>

enum {
    STUDIED_COLUMNS = 32,
    SURELY_SQUARE = 12, /* a list of edges has this many rows and columns only by a rare chance */
    LIKELY_SQUARE = 6,  /* or this many, with no column unlike the others */
    WIDE = 8
};

static bool number_at(const row_sample *sample, size_t row, uint32_t column, double *number) {
    const barge_text text = sample_text(sample, sample->first + row, column);
    *number = 0;
    return text.size == 0 || barge_number_parse(text, MARK_UNSETTLED, number, &(mark_sign){0});
}

bool barge_looks_like_matrix(const row_sample *sample, uint32_t first) {
    const size_t rows = sample->leading - sample->first;
    if (sample->columns < first + 3 || rows < 2) return false;
    const uint32_t width = sample->columns - first;
    const bool is_square = sample->is_whole ? rows == width : width >= rows;
    if (!is_square && width < 4) return false;

    /* The top left corner is enough. */
    const size_t height = barge_min(rows, is_square ? STUDIED_COLUMNS : SAMPLE_ROWS);
    const uint32_t breadth = (uint32_t)barge_min(width, STUDIED_COLUMNS);
    size_t zeros = 0, bits = 0, odd_ends = 0;
    bool is_symmetric = true, has_plain_diagonal = true;
    double corner = 0, largest[STUDIED_COLUMNS] = {0};
    for (size_t row = 0; row < height; row++) {
        if (sample->rows[sample->first + row].fields != sample->columns) return false;
        bool ends_are_bits = true, ends_are_whole = true;
        for (uint32_t column = 0; column < breadth; column++) {
            double value = 0, mirrored = 0;
            if (!number_at(sample, row, first + column, &value)) return false;
            if (value > largest[column]) largest[column] = value;
            zeros += value == 0;
            bits += value == 0 || value == 1;
            if (row == 0 && column == 0) corner = value;
            if (row == column) has_plain_diagonal &= value == corner && (value == 0 || value == 1);
            if (is_square && column < row)
                is_symmetric &= number_at(sample, column, first + (uint32_t)row, &mirrored) && mirrored == value;
            if (column >= 2) continue;
            ends_are_bits &= value == 0;
            ends_are_whole &= value == 0 || is_whole_number(sample_text(sample, sample->first + row, first + column));
        }
        odd_ends += ends_are_bits || !ends_are_whole;
    }
    const size_t cells = height * breadth;
    if (!is_square) return rows > 4 && (bits == cells || (2 * odd_ends > height && 2 * zeros > cells));
    if (bits == cells || 2 * zeros > cells || 2 * odd_ends > height) return true;
    if (has_plain_diagonal && (corner == 0 || width > 3)) return true;
    bool has_one_scale = true;
    for (uint32_t column = 1; column < breadth; column++)
        has_one_scale &= largest[column] < 2 * largest[0] && largest[0] < 2 * largest[column];
    return (is_symmetric && width > 3) ||
           (sample->is_whole && width >= (has_one_scale ? LIKELY_SQUARE : SURELY_SQUARE));
}

static bool has_only_integers(cell_list row) {
    for (uint32_t column = 0; column < row.count; column++)
        if (!is_whole_number(cell_at(row, column))) return false;
    return true;
}

/* PyTorch Geometric keeps all sources in one row, and all targets in another. */
static bool is_transposed(const row_sample *sample) {
    return sample->is_whole && data_rows(sample) == 2 && sample->columns >= WIDE && sample->names.count == 0 &&
           sample->rows[sample->first + 1].fields == sample->columns &&
           has_only_integers(sample->rows[sample->first].list) &&
           has_only_integers(sample->rows[sample->first + 1].list);
}

typedef struct piece_count {
    size_t pieces, known; /* as vertices, or as integers beside integers */
} piece_count;

static bool separates_neighbours(char c) { return c == ',' || c == ';' || c == '|' || c == ' '; }

static piece_count count_pieces(barge_text cell, const value_set *vertices, bool of_integers) {
    piece_count count = {0, 0};
    const char *end = cell.bytes + cell.size;
    for (const char *start = cell.bytes, *stop = start; start < end; start = ++stop) {
        while (stop < end && !separates_neighbours(*stop) && !(of_integers && (*stop == ':' || *stop == '\t'))) stop++;
        const barge_text piece = {start, (size_t)(stop - start)};
        if (piece.size == 0) continue;
        count.pieces++;
        count.known += of_integers ? barge_is_number(piece) : barge_values_have(vertices, piece);
    }
    return count;
}

/* Whether one column holds plain vertices, and cells of the other hold several. */
static bool has_lists_in_cells(const row_sample *sample, uint32_t plain, uint32_t listing) {
    size_t lists = 0;
    for (size_t row = sample->first; row < sample->count; row++) {
        const barge_text cell = sample_text(sample, row, listing);
        bool is_list = false;
        for (size_t i = 0; i < cell.size; i++) is_list |= separates_neighbours(cell.bytes[i]) || cell.bytes[i] == ':';
        lists += is_list;
    }
    if (10 * lists <= data_rows(sample)) return false;

    column_profile vertices;
    barge_profile(sample, plain, &vertices);
    const bool of_integers = vertices.kind == HOLDS_INTEGERS;
    if (barge_column_kind(sample, listing) == HOLDS_TIMES) return false;
    if (plain < listing ? !vertices.is_unique : !of_integers) return false;
    piece_count all = {0, 0};
    for (size_t row = sample->first; row < sample->count; row++) {
        const barge_text cell = sample_text(sample, row, listing);
        if (!of_integers && count_pieces(sample_text(sample, row, plain), &vertices.values, false).pieces > 1 &&
            barge_values_have(&vertices.values, cell))
            return false;
        const piece_count count = count_pieces(cell, &vertices.values, of_integers);
        if (count.pieces < 2 || barge_values_have(&vertices.values, cell)) continue;
        all.pieces += count.pieces;
        all.known += count.known;
    }
    if (of_integers) return all.pieces > 0 && all.known == all.pieces;
    /* A sample of a large file meets few of the neighbours as vertices too. */
    return sample->is_whole ? 3 * all.known > all.pieces : all.known >= WIDE;
}

/* Whether the columns after the ends hold more neighbours. Each vertex then starts one row. */
static bool has_lists_in_rows(const row_sample *sample, uint32_t first) {
    uint32_t narrowest = UINT32_MAX, widest = 0;
    size_t with_colon = 0;
    for (size_t row = sample->first; row < sample->count; row++) {
        const barge_text vertex = sample_text(sample, row, first);
        narrowest = (uint32_t)barge_min(narrowest, sample->rows[row].filled - first);
        widest = (uint32_t)barge_max(widest, sample->rows[row].filled - first);
        with_colon += vertex.size > 1 && vertex.bytes[vertex.size - 1] == ':';
    }
    if (with_colon == data_rows(sample)) return true;
    if (widest < 3 || widest > MOST_COLUMNS || data_rows(sample) < 2) return false;
    /* Neighbours are of the same kind as their vertex, which rules out most tables at once. */
    const cell_list top = sample->rows[sample->first].list;
    const barge_text last = cell_at(top, sample->rows[sample->first].filled - 1);
    if (narrowest == widest && is_whole_number(cell_at(top, first)) && (widest == 3 || !is_whole_number(last)))
        return false;
    column_profile heads;
    barge_profile(sample, first, &heads);
    if (!heads.is_unique || !can_hold_ids(heads.kind)) return false;

    value_set seconds;
    barge_values_gather(sample, sample->first, first + 1, &seconds);
    const uint64_t highest = barge_max(highest_key(&heads.values), highest_key(&seconds));
    const uint64_t lowest = barge_min(heads.values.keys[0], highest), margin = (highest - lowest) / WIDE;
    size_t cells = 0, known = 0, in_range = 0, in_upper_half = 0, repeats = 0;
    for (size_t row = sample->first; row < sample->count; row++) {
        for (uint32_t column = first + 2; column < barge_min(sample->rows[row].filled, STUDIED_COLUMNS); column++) {
            const barge_text cell = sample_text(sample, row, column);
            uint64_t id = 0;
            if (heads.kind == HOLDS_INTEGERS && barge_classify_id(cell, &id) > ID_SPELLED) return false;
            cells++;
            known += barge_values_have(&heads.values, cell) || barge_values_have(&seconds, cell);
            in_range += id + margin >= lowest && id <= highest + margin;
            in_upper_half += id > lowest + (highest - lowest) / 2;
            for (uint32_t earlier = first; earlier < column; earlier++)
                repeats += barge_text_equal(cell, sample_text(sample, row, earlier));
        }
    }
    if (heads.kind == HOLDS_NAMES) {
        if (barge_holds_relation_words(sample, first + 1))
            return narrowest != widest && is_word(sample_text(sample, sample->first, first + 1), "->");
        const bool ends_overlap = barge_sample_overlap(sample, first, first + 1) > 0;
        if (narrowest == widest && !ends_overlap) return false;
        return 4 * repeats < cells && (sample->is_whole ? 2 * known >= cells : known >= WIDE);
    }
    const bool is_padded = barge_sample_usual_width(sample, sample->first).rows == data_rows(sample);
    /* Small integers are often weights, so they must vary in number, or else be spread just like the vertices. */
    if (narrowest != widest)
        return widest - narrowest > 1 || narrowest < 2 || (repeats == 0 && known == cells && !is_padded);
    return widest > 3 && data_rows(sample) >= WIDE && repeats == 0 && in_range == cells && 3 * in_upper_half > cells;
}

/* Each cell after the vertex is a neighbour and its weight, as in "2,0.5" or "2:0.5". */
static bool has_weighted_lists(const row_sample *sample, uint32_t first) {
    bool has_several = false;
    for (size_t row = sample->first; row < sample->count; row++) {
        if (!is_whole_number(sample_text(sample, row, first))) return false;
        has_several |= sample->rows[row].filled > first + 2;
        for (uint32_t column = first + 1; column < barge_min(sample->rows[row].filled, STUDIED_COLUMNS); column++) {
            const piece_count count = count_pieces(sample_text(sample, row, column), NULL, true);
            if (count.pieces != 2 || count.known != 2) return false;
        }
    }
    return has_several;
}

static uint64_t key_of_words(const row_sample *sample, size_t row, uint32_t first) {
    return barge_mix(barge_value_key(sample_text(sample, row, first)) + 1) +
           barge_value_key(sample_text(sample, row, first + 1));
}

static bool has_split_names(const row_sample *sample, uint32_t first) {
    if (barge_column_kind(sample, first) != HOLDS_NAMES) return false;
    /* NetworkX puts a dict right after the ends. */
    for (size_t row = sample->first; row < sample->count; row++)
        for (uint32_t column = first + 3; column < sample->rows[row].list.count; column++)
            if (starts_with(sample_text(sample, row, column), "{") &&
                !starts_with(sample_text(sample, row, first + 2), "{") &&
                barge_column_kind(sample, first + 2) != HOLDS_FRACTIONS)
                return true;
    if (sample->columns < first + 4 || barge_column_kind(sample, first + 2) != HOLDS_NAMES) return false;

    /* The two words of a source come again as those of a target. */
    enum { COMPARED_ROWS = 100 };
    uint64_t sources[COMPARED_ROWS];
    const size_t rows = barge_min(data_rows(sample), COMPARED_ROWS);
    for (size_t row = 0; row < rows; row++) sources[row] = key_of_words(sample, sample->first + row, first);
    size_t recurring = 0;
    for (size_t row = 0; row < rows; row++) {
        const uint64_t target = key_of_words(sample, sample->first + row, first + 2);
        size_t other = 0;
        while (other < rows && (other == row || sources[other] != target)) other++;
        recurring += other < rows;
    }
    return 4 * recurring >= rows && barge_sample_overlap(sample, first, first + 1) < 0.5;
}

bool barge_check_shape(const row_sample *sample, const column_choice *chosen, bool by_blanks, refusal *why) {
    const uint32_t first = (uint32_t)barge_min(chosen->source, chosen->target);
    char flags[80] = "";
    BARGE_APPEND(flags, "if they are edges after all, give --source %u --target %u", chosen->source + 1,
                 chosen->target + 1);
    /* Under "source,target" only lists of integers are beyond doubt. */
    if (chosen->names_ends) {
        const bool has_lists = chosen->source == 0 && chosen->target == 1 && sample->columns == 2 &&
                               barge_column_kind(sample, 0) == HOLDS_INTEGERS && has_lists_in_cells(sample, 0, 1);
        return !has_lists ||
               barge_refuse_sample(
                   sample, why, "the targets are lists of neighbours; give --format adjacency --header, or %s", flags);
    }
    const bool has_labels = sample->columns > 3 && barge_column_kind(sample, first) == HOLDS_NAMES;
    const bool is_narrow_table = sample->names.count > 0 && sample->columns == 3;
    if (!is_narrow_table && barge_looks_like_matrix(sample, first + has_labels))
        return barge_refuse_sample(sample, why, "the rows look like a matrix; give --format matrix, or %s", flags);
    if (is_transposed(sample))
        return barge_refuse_sample(sample, why,
                                   "one row seems to hold all sources, and one all targets; transpose the "
                                   "table, or %s",
                                   flags);
    if (has_weighted_lists(sample, first))
        return barge_refuse_sample(sample, why,
                                   "the rows are adjacency lists with weights, which Barge does not read; "
                                   "write a row of source, target and weight for each edge");
    if (by_blanks && has_split_names(sample, first))
        return barge_refuse_sample(sample, why,
                                   "the names seem to hold spaces, and were split at them; write the file "
                                   "with a tab or another --delimiter between the columns, or %s",
                                   flags);
    if (!has_lists_in_rows(sample, first) && !has_lists_in_cells(sample, first, first + 1) &&
        !has_lists_in_cells(sample, first + 1, first))
        return true;
    return barge_refuse_sample(sample, why, "the rows look like lists of neighbours; give --format adjacency%s, or %s",
                               sample->first > 0 ? " --header" : " (and --header if the first row is one)", flags);
}

/* A table with a row for each vertex has its id, once, and then a measure or a name for it. */
bool barge_check_not_vertices(const row_sample *sample, const column_choice *chosen, refusal *why) {
    enum { FEWEST_ROWS = 3 };
    if (data_rows(sample) < FEWEST_ROWS) return true;
    const barge_text second = cell_at(sample->names, chosen->target);
    const column_match id = barge_find_familiar(sample->names, MEANS_ID);
    const bool is_labelled = id.column == chosen->source &&
                             (is_word(second, "label") || is_word(second, "name") || is_word(second, "title"));
    const bool is_measured = barge_column_kind(sample, chosen->target) == HOLDS_FRACTIONS &&
                             can_hold_ids(barge_column_kind(sample, chosen->source));
    if (!is_labelled && !is_measured) return true;
    column_profile source, target;
    barge_profile(sample, chosen->source, &source);
    barge_profile(sample, chosen->target, &target);
    if (!source.is_unique || barge_likeness(&source, &target).shared > 0) return true;
    return barge_refuse_sample(sample, why,
                               "the rows seem to describe vertices, with a %s for each; name the file of edges, or if "
                               "these are edges after all, give --source %u --target %u",
                               is_labelled ? "label" : "number", chosen->source + 1, chosen->target + 1);
}

/* Opening brackets less closing ones. */
static int bracket_depth(barge_text text) {
    int depth = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char c = text.bytes[i];
        depth += (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
    }
    return depth;
}

static bool is_list(barge_text text) {
    return text.size > 1 && (text.bytes[0] == '[' || text.bytes[0] == '{') && bracket_depth(text) == 0 &&
           (text.bytes[text.size - 1] == ']' || text.bytes[text.size - 1] == '}');
}

bool barge_check_brackets(const row_sample *sample, const column_choice *chosen, refusal *why) {
    size_t split = 0, lists = 0;
    for (size_t row = sample->first; row < sample->count; row++) {
        const barge_text source = sample_text(sample, row, chosen->source);
        const barge_text target = sample_text(sample, row, chosen->target);
        lists += is_list(target) && !is_list(source);
        if (bracket_depth(source) == 0 && bracket_depth(target) == 0) continue;
        int depth = 0;
        for (uint32_t column = 0; column < sample->rows[row].list.count; column++)
            depth += bracket_depth(sample_text(sample, row, column));
        split += depth == 0;
    }
    if (2 * (split + lists) <= data_rows(sample)) return true;
    return barge_refuse_sample(
        sample, why,
        "the ids are pieces of a list or tuple in brackets; write each edge as two ids with a tab "
        "between them, or give --ids text if these are the names");
}

/* Whether the first row continues a path or a star, whose first edge can look just like counts. */
static bool continues_pattern(const row_sample *sample) {
    const barge_text source = sample_text(sample, sample->first, 0), target = sample_text(sample, sample->first, 1);
    bool is_path = true, is_out_star = true, is_in_star = true;
    for (size_t row = sample->first + 1; row < sample->leading; row++) {
        const bool same_source = barge_text_equal(sample_text(sample, row, 0), source);
        const bool same_target = barge_text_equal(sample_text(sample, row, 1), target);
        is_path &= barge_text_equal(sample_text(sample, row, 0), sample_text(sample, row - 1, 1)) ||
                   barge_text_equal(sample_text(sample, row, 1), sample_text(sample, row - 1, 0));
        is_out_star &= same_source && !same_target;
        is_in_star &= same_target && !same_source;
    }
    return is_path || is_out_star || is_in_star;
}

uint64_t barge_stated_row_count(const row_sample *sample) {
    if (data_rows(sample) < 3) return 0;
    const cell_list top = sample->rows[sample->first].list;
    uint64_t counts[3] = {0, 0, 0};
    for (uint32_t column = 0; column < barge_min(top.count, 3); column++)
        if (!barge_text_to_integer(cell_at(top, column), &counts[column])) return 0;
    uint64_t highest = 0;
    for (size_t row = sample->first + 1; row < sample->count; row++) {
        for (uint32_t column = 0; column < 2; column++) {
            uint64_t id = 0;
            if (barge_text_to_integer(sample_text(sample, row, column), &id)) highest = barge_max(highest, id);
        }
        if (highest > counts[0] && highest > counts[1]) return 0;
    }
    if (continues_pattern(sample)) return 0;
    /* Rows, columns and entries, as in Matrix Market; or vertices and edges; or edges and vertices. */
    if (top.count == 3 && counts[0] == counts[1] && counts[2] >= data_rows(sample) - 1) return counts[2];
    if (counts[0] > counts[1] + 1 && counts[1] >= highest && counts[1] <= highest + 1) return counts[0];
    return counts[0] >= highest ? counts[1] : 0;
}
