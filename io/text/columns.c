/* Works out the layout of an edge list, an adjacency list or a table of vertices. */
#include "sample.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

#include <strings.h>

typedef struct table {
    file_reader *reader;
    table_layout *layout;
    table_sample sample;
    size_t first; /* row of data; the header, if any, is the one before */
} table;

static barge_text column_name(const table *found, uint32_t column) {
    return found->layout->has_header ? barge_sample_cell(&found->sample, found->first - 1, column)
                                     : (barge_text){"", 0};
}

static bool refuse_column(const table *found, const char *problem, barge_text asked) {
    const table_layout *layout = found->layout;
    char columns[600] = "";
    const size_t row = found->first - layout->has_header;
    for (uint32_t column = 0; column < barge_min(layout->columns, 60) && row < found->sample.count; column++)
        BARGE_APPEND(columns, "%s%u \"%s\"", column ? ", " : "", column + 1,
                     barge_show(barge_sample_cell(&found->sample, row, column)).text);
    return barge_reader_refuse(found->reader, barge_sample_line(&found->sample, row),
                               "%s \"%s\"; choose by name or number among %s", problem, barge_show(asked).text,
                               columns);
}

/* Leaves `*column` alone if nothing is asked for. */
static bool choose_column(const table *found, const char *asked, size_t size, uint32_t *column) {
    if (!asked) return true;
    const barge_text name = {asked, size};
    uint64_t number = 0;
    bool twice = false;
    if (barge_text_to_integer(name, &number))
        *column = number >= 1 && number <= found->layout->columns ? (uint32_t)number - 1 : NO_COLUMN;
    else
        *column =
            found->layout->has_header ? barge_find_named(&found->sample, found->first - 1, name, &twice) : NO_COLUMN;
    return twice ? refuse_column(found, "several columns are named", name)
                 : *column != NO_COLUMN || refuse_column(found, "there is no column", name);
}

static bool choose_role(const table *found, const char *asked, column_meaning meaning, uint32_t *column) {
    if (asked || !found->layout->has_header) return choose_column(found, asked, asked ? strlen(asked) : 0, column);
    bool twice = false;
    *column = barge_find_familiar(&found->sample, found->first - 1, meaning, &twice);
    return !twice || meaning == MEANS_TYPE ||
           refuse_column(found, "--source, --target or --weight is needed, since another column is like",
                         column_name(found, *column));
}

static bool choose_ends(const table *found) {
    table_layout *layout = found->layout;
    const barge_read_options *options = found->reader->options;
    layout->source = NO_COLUMN;
    if (!choose_role(found, options->source, MEANS_SOURCE, &layout->source) ||
        !choose_role(found, options->target, MEANS_TARGET, &layout->target))
        return false;
    /* A first column without a name is an index, as pandas and R write it. */
    const uint32_t first = layout->has_header && layout->columns > 2 && column_name(found, 0).size == 0;
    uint32_t *const ends[] = {&layout->source, &layout->target};
    for (uint32_t end = 0; end < 2; end++) {
        const uint32_t other = *ends[!end];
        if (*ends[end] != NO_COLUMN) continue;
        if (other != NO_COLUMN && other - first > 1)
            return refuse_column(found, "give both --source and --target, not only", column_name(found, other));
        *ends[end] = other == first + end ? first + !end : first + end;
    }
    return layout->source != layout->target ||
           refuse_column(found, "source and target cannot both be", column_name(found, layout->source));
}

/* Gephi says for each edge whether it is directed. */
static void choose_direction_column(const table *found) {
    table_layout *layout = found->layout;
    uint32_t column = NO_COLUMN;
    choose_role(found, NULL, MEANS_TYPE, &column);
    size_t undirected = 0, directed = 0;
    for (size_t row = found->first; column != NO_COLUMN && row < found->sample.count; row++) {
        undirected += is_word(barge_sample_cell(&found->sample, row, column), "undirected");
        directed += is_word(barge_sample_cell(&found->sample, row, column), "directed");
    }
    if (undirected + directed == 0 || found->reader->options->direction != BARGE_AS_DECLARED) return;
    layout->direction_column = column;
    layout->declares_undirected = directed == 0;
    if (directed > 0 && undirected > 0)
        BARGE_APPEND(layout->notes, "Edges of type Undirected count as two directed ones.\n");
}

static bool choose_edge_columns(const table *found) {
    table_layout *layout = found->layout;
    const barge_read_options *options = found->reader->options;
    const table_layout *earlier = found->reader->earlier;
    if (earlier && !layout->has_header && earlier->columns == layout->columns &&
        earlier->format == BARGE_FORMAT_EDGES) {
        memcpy(layout->filters, earlier->filters, sizeof layout->filters);
        layout->source = earlier->source;
        layout->target = earlier->target;
        layout->weight = earlier->weight;
        layout->direction_column = earlier->direction_column;
        return true;
    }
    if (!choose_ends(found) ||
        (!options->unweighted && !choose_role(found, options->weight, MEANS_WEIGHT, &layout->weight)))
        return false;
    bool declared = layout->weighted && layout->columns > 2;
    for (size_t row = found->first; layout->has_dicts && row < found->sample.count; row++)
        declared |= barge_dict_weight(barge_sample_cell(&found->sample, row, 2)).bytes != NULL;
    if (declared && layout->weight == NO_COLUMN && !options->unweighted) layout->weight = 2;
    for (size_t i = 0; i < options->where_count; i++)
        if (!choose_column(found, options->where[i], strcspn(options->where[i], "="), &layout->filters[i]))
            return false;
    choose_direction_column(found);
    return true;
}

static bool choose_vertex_columns(const table *found) {
    table_layout *layout = found->layout;
    const char *label = found->reader->options->label;
    layout->source = layout->has_header && layout->columns > 1 && column_name(found, 0).size == 0;
    if (layout->role == ROLE_VERTICES) return choose_column(found, label, label ? strlen(label) : 0, &layout->target);
    if (!choose_role(found, NULL, MEANS_WEIGHT, &layout->weight)) return false;
    if (layout->weight == NO_COLUMN) layout->weight = layout->source + 1;
    layout->has_values = layout->weight < layout->columns;
    layout->columns = (uint32_t)barge_max(layout->columns, 2);
    return true;
}

static void list_seen_values(const table *found) {
    enum { MOST_VALUES = 8 };
    table_layout *layout = found->layout;
    for (size_t i = 0; i < found->reader->options->where_count; i++) {
        const char *filter = found->reader->options->where[i];
        barge_text seen[MOST_VALUES];
        size_t count = 0;
        BARGE_APPEND(layout->seen_values, "%s%.*s has", i ? "; " : "", (int)strcspn(filter, "="), filter);
        for (size_t row = found->first; row < found->sample.count && count < MOST_VALUES; row++) {
            seen[count] = barge_sample_cell(&found->sample, row, layout->filters[i]);
            size_t earlier = 0;
            while (!barge_text_equal(seen[earlier], seen[count])) earlier++;
            if (earlier < count) continue;
            BARGE_APPEND(layout->seen_values, "%s \"%s\"", count ? "," : "", barge_show(seen[count]).text);
            count++;
        }
    }
}

static bool has_integer_ids(const table *found, size_t row) {
    const table_layout *layout = found->layout;
    barge_text first = barge_sample_cell(&found->sample, row, layout->source);
    const bool is_list = layout->format == BARGE_FORMAT_ADJACENCY;
    first.size -= is_list && first.size > 1 && first.bytes[first.size - 1] == ':';
    return barge_is_integer(first) && (is_list || layout->role != ROLE_EDGES ||
                                       barge_is_integer(barge_sample_cell(&found->sample, row, layout->target)));
}

/* What the rows of data show: the kind of ids, the decimal mark, and whether there is text after the columns used. */
static void study_data(const table *found) {
    table_layout *layout = found->layout;
    const table_sample *sample = &found->sample;
    const barge_read_options *options = found->reader->options;
    const uint32_t used[] = {layout->source, layout->target, layout->weight, layout->direction_column};
    for (size_t i = 0; i < 4 + options->where_count; i++) {
        const uint32_t column = i < 4 ? used[i] : layout->filters[i - 4];
        if (column != NO_COLUMN) layout->needed_columns = (uint32_t)barge_max(layout->needed_columns, column + 1);
    }
    layout->weighted = layout->weight != NO_COLUMN;
    if (found->first == sample->count) return;
    size_t integer_rows = 0;
    for (size_t row = found->first; row < sample->count; row++) integer_rows += has_integer_ids(found, row);
    const bool usually_integers =
        has_integer_ids(found, found->first) || 2 * integer_rows > sample->count - found->first;
    layout->integers = layout->integers_only || (options->ids == BARGE_IDS_AUTO && usually_integers);
    bool signs[SIGNS] = {false};
    for (size_t row = found->first; row < sample->count; row++) {
        mark_sign sign = SIGN_NONE;
        if (layout->weighted &&
            barge_number_parse(barge_sample_cell(sample, row, layout->weight), MARK_UNSETTLED, &(double){0}, &sign))
            signs[sign] = true;
        for (uint32_t column = layout->needed_columns;
             column < barge_min(sample->widths[row].fields, barge_min(layout->columns, layout->needed_columns + 16));
             column++)
            layout->ends_in_text |= !barge_is_number(barge_sample_cell(sample, row, column));
    }
    layout->mark = signs[SIGN_POINT] ? MARK_POINT : signs[SIGN_COMMA] ? MARK_COMMA : MARK_UNSETTLED;
    /* Looking for line ends in quotes costs a pass, which tables of bare numbers are spared. */
    layout->multi_line &=
        layout->delimiter != ' ' && (!layout->integers || layout->ends_in_text || options->where_count > 0);
}

static void describe(const table *found) {
    table_layout *layout = found->layout;
    const barge_read_options *options = found->reader->options;
    const char delimiter[] = {'"', layout->delimiter, '"', '\0'};
    BARGE_APPEND(layout->description, "%s, split at %s, %s header",
                 layout->format == BARGE_FORMAT_EDGES ? "edge list" : "adjacency list",
                 layout->delimiter == ' '    ? "blanks"
                 : layout->delimiter == '\t' ? "tabs"
                                             : delimiter,
                 layout->has_header ? "with a" : "no");
    const uint32_t used[] = {layout->source, layout->target, layout->weight};
    for (size_t i = 0; i < 3 && used[i] != NO_COLUMN && layout->format == BARGE_FORMAT_EDGES; i++) {
        BARGE_APPEND(layout->description, "%s %s in column %u", i ? "," : ";",
                     (const char *[]){"source", "target", "weight"}[i], used[i] + 1);
        if (layout->has_header)
            BARGE_APPEND(layout->description, " (%s)", barge_show(column_name(found, used[i])).text);
    }
    if (found->first > layout->has_header)
        BARGE_APPEND(layout->notes, "Skipped a title: \"%s\".\n",
                     barge_show(barge_sample_cell(&found->sample, 0, 0)).text);
    if (layout->format == BARGE_FORMAT_EDGES && layout->columns > 2 && !layout->weighted && !layout->has_dicts &&
        !options->unweighted && !options->source)
        BARGE_APPEND(layout->notes, "Ignored %s: every edge counts once, unless --weight names a column.\n",
                     layout->columns > 3 || layout->needed_columns > 2 ? "the other columns" : "column 3");
}

/* A doubtful line above the table is a comment after all if it has another width, or is a header in a comment. */
static void judge_doubtful_line(const table *found) {
    table_layout *layout = found->layout, plain = *layout;
    char line[sizeof found->reader->last_doubtful + TEXT_PADDING] = "";
    BARGE_APPEND(line, "%s%c", found->reader->last_doubtful, layout->line_end);
    plain.comment = BARGE_NO_COMMENTS;
    table_sample alone;
    barge_sample_take(&alone, &plain, (barge_text){line, strlen(line)});
    if (alone.count == 0 || layout->has_header ||
        (layout->format == BARGE_FORMAT_EDGES && alone.widths[0].fields != layout->columns) ||
        barge_find_familiar(&alone, 0, layout->role == ROLE_EDGES ? MEANS_SOURCE : MEANS_VERTEX, &(bool){false}) !=
            NO_COLUMN)
        layout->doubtful_line = 0;
}

/* An unfamiliar first row of names may be a header, unless it has a number where a header would have a word. */
static bool may_be_header(const table *found) {
    const table_layout *layout = found->layout;
    if (layout->has_header || found->reader->options->header != BARGE_HEADER_AUTO || found->reader->earlier ||
        layout->role != ROLE_EDGES || layout->format != BARGE_FORMAT_EDGES || layout->has_dicts ||
        found->sample.count < found->first + 2)
        return false;
    for (uint32_t column = 0; column < barge_min(layout->columns, 32); column++)
        if (barge_is_number(barge_sample_cell(&found->sample, found->first, column))) return false;
    return true;
}

/* pandas turns a column of integers into 12.0 if it has a gap. As names, those would not match the other column's. */
static bool check_whole_numbers(const table *found) {
    const table_layout *layout = found->layout;
    if (layout->role != ROLE_EDGES || layout->format != BARGE_FORMAT_EDGES ||
        found->reader->options->ids != BARGE_IDS_AUTO)
        return true;
    size_t integers = 0, with_point = 0, first_row = 0;
    for (size_t i = 2 * found->first; i < 2 * found->sample.count; i++) {
        const barge_text id = barge_sample_cell(&found->sample, i / 2, i % 2 ? layout->target : layout->source);
        integers += barge_is_integer(id);
        if (id.size > 2 && memcmp(id.bytes + id.size - 2, ".0", 2) == 0 &&
            barge_is_integer((barge_text){id.bytes, id.size - 2}) && with_point++ == 0)
            first_row = i / 2;
    }
    return integers == 0 || with_point == 0 || integers + with_point < 2 * (found->sample.count - found->first) ||
           barge_reader_refuse(found->reader, barge_sample_line(&found->sample, first_row),
                               "some ids are written like 12.0 and others like 12; write all alike, or give --ids text "
                               "if those differ");
}

/* Barge's own tables have names exactly as they are, with nothing quoted and no comments. */
static void recognise_own_output(table_layout *layout, barge_text lines) {
    layout->is_own_output = layout->role == ROLE_VALUES && lines.size > 15 && memcmp(lines.bytes, "vertex", 6) == 0 &&
                            (memcmp(lines.bytes + 7, "pagerank", 8) == 0 || memcmp(lines.bytes + 7, "part", 4) == 0);
    if (!layout->is_own_output) return;
    layout->delimiter = lines.bytes[6];
    layout->quotes = layout->multi_line = layout->delimiter != '\t';
    layout->comment = BARGE_NO_COMMENTS;
}

bool barge_plan_table(file_reader *reader) {
    table found = {reader, &reader->layout, .first = 0};
    table_layout *layout = found.layout;
    const barge_text lines = barge_head_lines(reader);
    recognise_own_output(layout, lines);
    if (!layout->is_own_output) barge_choose_delimiter(reader, lines);
    barge_sample_take(&found.sample, layout, lines);
    if (found.sample.count == 0 && !reader->source.drained) { /* nothing but empty rows so far */
        barge_head_skip_to(reader, lines.bytes + lines.size);
        return barge_head_lines(reader).size > 0 && (layout->delimiter = 0, barge_plan_table(reader));
    }
    if (found.sample.count == 0) {
        if (lines.size > 0) barge_head_skip_to(reader, lines.bytes + lines.size);
        return true;
    }
    if (!barge_find_header(reader, &found.sample, &found.first)) return false;
    const size_t widest = found.first - layout->has_header;
    layout->columns = layout->has_dicts ? 3 : found.sample.widths[widest].fields;
    for (size_t row = widest; layout->role != ROLE_EDGES && !layout->has_header && row < found.sample.count; row++)
        layout->columns = (uint32_t)barge_max(layout->columns, found.sample.widths[row].fields);
    if (layout->format == BARGE_FORMAT_EDGES && layout->columns > MOST_COLUMNS)
        return barge_reader_refuse(reader, layout->first_row_line,
                                   "there are more than %d columns; if rows list neighbours, give --format adjacency",
                                   MOST_COLUMNS);
    if (layout->role == ROLE_EDGES) layout->columns = (uint32_t)barge_max(layout->columns, 2);
    if (layout->format == BARGE_FORMAT_ADJACENCY && reader->options->weight)
        return barge_reader_refuse(reader, 0, "an adjacency list has no weights; leave out --weight");
    if (layout->format == BARGE_FORMAT_EDGES &&
        !(layout->role == ROLE_EDGES ? choose_edge_columns(&found) : choose_vertex_columns(&found)))
        return false;

    if (!check_whole_numbers(&found)) return false;
    study_data(&found);
    list_seen_values(&found);
    describe(&found);
    judge_doubtful_line(&found);
    layout->may_have_header = may_be_header(&found);
    layout->header_source = print_of(barge_sample_cell(&found.sample, widest, layout->source));
    layout->header_target = print_of(barge_sample_cell(&found.sample, widest, layout->target));
    if (found.first > 0) barge_head_skip_to(reader, found.sample.ends[found.first - 1]);
    return true;
}
