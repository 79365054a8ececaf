/* Adjacency lists: each row is a vertex and then its neighbours. Gephi separates them all with semicolons, and Hadoop
 * jobs put a tab after the vertex and commas between the neighbours. Names may hold any of these, so the rows decide.
 */
#include "table.h"

static barge_text without_colon(barge_text vertex) {
    vertex.size -= vertex.size > 1 && vertex.bytes[vertex.size - 1] == ':';
    return vertex;
}

/* The second field may only point from the vertex to its neighbours. */
static bool is_pointer(barge_text text) { return is_word(text, ":") || is_word(text, "->"); }

/* Where a comma or a semicolon stands in rows that were split at blanks. */
typedef struct separator_use {
    size_t rows;            /* that have it */
    size_t in_vertices;     /* rows whose first field has it */
    size_t within_several;  /* rows where it is inside one of several neighbours */
    size_t pairs;           /* of those, rows whose fields are all a number, it, and a number */
    bool is_in_known_names; /* a neighbour that has it also starts a row */
} separator_use;

static bool is_pair_of_numbers(barge_text cell, char separator) {
    const char *middle = memchr(cell.bytes, separator, cell.size);
    if (!middle) return false;
    const size_t before = (size_t)(middle - cell.bytes);
    const barge_text after = {middle + 1, cell.size - before - 1};
    return is_integer((barge_text){cell.bytes, before}) && barge_is_number(after);
}

static separator_use study_separator(const row_sample *sample, char separator) {
    value_set vertices;
    barge_values_gather(sample, 0, 0, &vertices);
    separator_use use = {.rows = 0};
    for (size_t row = 0; row < sample->count; row++) {
        const cell_list cells = sample->rows[row].list;
        const bool is_in_vertex = has_byte(cell_at(cells, 0), separator) && !cells.cells->is_quoted;
        const uint32_t first = 1 + is_pointer(cell_at(cells, 1));
        bool has_it = is_in_vertex, is_within = false, has_only_pairs = true;
        for (uint32_t column = first; column < cells.count; column++) {
            const barge_text cell = cell_at(cells, column);
            has_only_pairs &= is_pair_of_numbers(cell, separator);
            if (!has_byte(cell, separator) || cells.cells[column].is_quoted) continue;
            has_it = true;
            is_within |= cells.count > first + 1 && has_byte((barge_text){cell.bytes, cell.size - 1}, separator);
            use.is_in_known_names |= barge_values_have(&vertices, cell);
        }
        use.rows += has_it;
        use.in_vertices += is_in_vertex;
        use.within_several += is_within;
        use.pairs += is_within && has_only_pairs && is_integer(without_colon(cell_at(cells, 0)));
    }
    return use;
}

static size_t count_split_rows(const row_sample *sample) {
    size_t rows = 0;
    for (size_t row = 0; row < sample->count; row++) rows += sample->rows[row].fields > 1;
    return rows;
}

static void split_at(table_plan *plan, char delimiter) {
    barge_use_delimiter(plan->layout, delimiter);
    barge_sample_leading_rows(plan);
}

/* Tabs separate, unless blanks split clearly more rows, or the ids are integers, which hold no spaces. */
static void choose_tabs_or_blanks(table_plan *plan) {
    split_at(plan, ' ');
    const size_t split_by_blanks = count_split_rows(plan->sample);
    bool has_only_integers = true;
    for (size_t row = 0; row < plan->sample->count; row++) {
        const barge_text last = sample_text(plan->sample, row, plan->sample->rows[row].filled - 1);
        has_only_integers &= is_integer(without_colon(sample_text(plan->sample, row, 0))) &&
                             (is_digit(last.bytes[0]) || is_pointer(last));
    }
    if (has_only_integers || !has_byte(plan->lines, '\t')) return;
    split_at(plan, '\t');
    if (2 * count_split_rows(plan->sample) < split_by_blanks) split_at(plan, ' ');
}

/* A table of two columns may keep each list in one cell, as "1:2,3" and a,"b,c" do. Its pieces must then be vertices.
 */
static bool separates_within_cells(const row_sample *sample, char separator) {
    value_set vertices;
    barge_values_gather(sample, 0, 0, &vertices);
    size_t lists = 0, with_vertices = 0;
    for (size_t row = 0; row < sample->count; row++) {
        const barge_text cell = sample_text(sample, row, 1);
        const char *end = memchr(cell.bytes, separator, cell.size);
        if (sample->rows[row].filled > 2 || has_byte(sample_text(sample, row, 0), separator)) return false;
        if (!end) continue;
        const barge_text piece = {cell.bytes, (size_t)(end - cell.bytes)};
        lists++;
        with_vertices += is_integer(piece) || barge_values_have(&vertices, piece);
    }
    return 2 * with_vertices > lists;
}

static bool has_colons_in_vertices(const row_sample *sample) {
    size_t with_colon = 0;
    for (size_t row = 0; row < sample->count; row++) {
        const barge_text first = sample_text(sample, row, 0);
        const char *colon = memchr(first.bytes, ':', first.size);
        if (!colon || !is_integer((barge_text){first.bytes, (size_t)(colon - first.bytes)}) ||
            has_byte(sample_text(sample, row, 1), ':'))
            return false;
        with_colon += colon + 1 < first.bytes + first.size;
    }
    return with_colon > 0;
}

static void choose_list_delimiters(table_plan *plan) {
    const char given = barge_given_delimiter(plan);
    if (given)
        split_at(plan, given);
    else
        choose_tabs_or_blanks(plan);
    if (!given && has_colons_in_vertices(plan->sample)) split_at(plan, ':');
    for (const char *separator = ";,"; *separator && is_blank(plan->layout->delimiter); separator++) {
        const separator_use use = study_separator(plan->sample, *separator);
        if (use.rows == 0 || use.is_in_known_names || use.pairs > 0) continue;
        if (use.in_vertices == 0 && use.within_several == 0) {
            plan->layout->list_separator = *separator;
            return;
        }
        const bool is_commonest = *separator == ',' || use.rows >= study_separator(plan->sample, ',').rows;
        /* Where no vertex is followed by it at once, the names hold spaces, and every list must show it. */
        const size_t lists = count_split_rows(plan->sample);
        const bool is_usual = use.in_vertices > 0 ? 2 * use.rows > lists : use.rows > 1 && use.rows == lists;
        if (!given && plan->layout->delimiter == ' ' && is_commonest && is_usual) split_at(plan, *separator);
    }
    for (const char *separator = ";,| "; *separator && !is_blank(plan->layout->delimiter); separator++) {
        if (!separates_within_cells(plan->sample, *separator)) continue;
        plan->layout->list_separator = *separator;
        return;
    }
}

static bool has_header(const table_plan *plan) {
    const row_sample *sample = plan->sample;
    if (plan->reader->options->header != BARGE_HEADER_AUTO) return plan->reader->options->header == BARGE_HEADER;
    return sample->rows[0].filled == 2 && barge_is_among(sample_text(sample, 0, 0), "source from node vertex id") &&
           barge_is_among(sample_text(sample, 0, 1), "target targets to neighbors neighbours links");
}

static bool plan_adjacency(file_reader *reader, const preamble *comments) {
    __attribute__((cleanup(barge_table_release))) table_plan plan;
    if (!barge_table_open(&plan, reader, comments, choose_list_delimiters)) return false;
    table_layout *layout = plan.layout;
    row_sample *sample = plan.sample;
    if (sample->count == 0) return true;
    if (reader->options->weight)
        return barge_reader_refuse(reader, 0, "an adjacency list has no weights; leave out --weight");
    if (reader->options->ids != BARGE_IDS_TEXT &&
        study_separator(sample, ',').pairs + study_separator(sample, ':').pairs > 0) {
        refusal why;
        barge_refuse_sample(sample, &why,
                            "the rows are adjacency lists with weights, which Barge does not read; write a "
                            "row of source, target and weight for each edge");
        return barge_table_refuse(&plan, &why);
    }

    sample->first = has_header(&plan);
    for (size_t row = 0; row < sample->count; row++) {
        sample_cell *vertex = &sample->cells[sample->rows[row].list.cells - sample->cells];
        vertex->size = (uint32_t)without_colon(sample_text(sample, row, 0)).size;
    }
    barge_study_ids(sample, reader->options, 0, 0, &layout->ids);
    /* Integers may have names as neighbours. */
    for (size_t row = sample->first; row < sample->count && !layout->list_separator; row++) {
        const barge_text last = sample_text(sample, row, sample->rows[row].filled - 1);
        if (!is_whole_number(last) && !is_pointer(last) && barge_classify_gap(last) == NO_GAP) {
            layout->ids.gaps[1] = GAPS_NEVER;
            layout->ids.takes_spelled = false;
        }
    }
    layout->columns = 2;
    layout->declared_rows = UINT64_MAX; /* lists may give an edge at one end or at both */
    barge_describe_delimiter(layout, "adjacency list");
    if (layout->list_separator) BARGE_APPEND(layout->description, " and \"%c\"", layout->list_separator);
    if (starts_with(text_of(comments->last_doubtful), "#source") ||
        starts_with(text_of(comments->last_doubtful), "#from"))
        layout->doubtful_line = 0;
    if (sample->first > 0) barge_head_skip_to(reader, sample->rows[0].end);
    return true;
}

static barge_text trim(barge_text text) {
    while (text.size > 0 && text.bytes[0] == ' ') text = (barge_text){text.bytes + 1, text.size - 1};
    while (text.size > 0 && text.bytes[text.size - 1] == ' ') text.size--;
    return text;
}

/* Returns how many edges a field gave. */
static uint64_t take_neighbours(row_parser *parser, barge_text vertex, field *listed) {
    const char separator =
        (char)(listed->is_quoted && is_blank(parser->layout->delimiter) ? '\0' : parser->layout->list_separator);
    const barge_text text = barge_field_text(listed);
    if (!separator) return check_id(parser, listed, 1) && barge_take_edge(&parser->sink, vertex, text, 1);
    uint64_t edges = 0;
    for (const char *start = text.bytes, *end = text.bytes + text.size;
         start < end && !has_met_bad_line(&parser->sink);) {
        const char *stop = memchr(start, separator, (size_t)(end - start));
        if (!stop) stop = end;
        const field neighbour = {.text = trim((barge_text){start, (size_t)(stop - start)})};
        if (neighbour.text.size > 0)
            edges += check_id(parser, &neighbour, 1) && barge_take_edge(&parser->sink, vertex, neighbour.text, 1);
        start = stop + 1;
    }
    return edges;
}

static void parse_adjacency_row(row_parser *parser, row_cursor *cursor) {
    barge_text vertex;
    if (!barge_row_next_filled(parser->layout, cursor, &vertex)) return;
    vertex = without_colon(vertex);
    if (!check_id(parser, &(field){.text = vertex, .is_quoted = true}, 0)) return;
    uint64_t edges = 0;
    for (field listed; !has_met_bad_line(&parser->sink) && barge_row_next(parser->layout, cursor, &listed);)
        if (listed.text.size > 0 && !(cursor->fields == 2 && is_pointer(listed.text)))
            edges += take_neighbours(parser, vertex, &listed);
    if (cursor->unclosed) barge_refuse_row(&parser->sink, "a quote is not closed");
    if (edges == 0) barge_take_vertex(&parser->sink, vertex);
    parser->sink.tally.counts[COUNT_ROWS] += edges;
}

const text_format barge_adjacency_text = {.plan = plan_adjacency, .parse_row = parse_adjacency_row};
