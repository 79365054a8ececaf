/* Works out the layout of an edge list or a table of vertices: its delimiter, its header, its columns and its ids. The
 * schema module chooses the columns, and checks that the rows bear them out. */
#include "table.h"

#include <barge/detail/numbers.h>

void barge_count_needed_columns(table_layout *layout, const barge_read_options *options) {
    const column_choice *chosen = &layout->chosen;
    const uint32_t used[] = {chosen->source, chosen->target, chosen->weight, chosen->direction};
    for (size_t i = 0; i < sizeof used / sizeof *used; i++)
        if (used[i] != NO_COLUMN) layout->needed_columns = (uint32_t)barge_max(layout->needed_columns, used[i] + 1);
    for (size_t i = 0; i < options->where_count; i++)
        layout->needed_columns = (uint32_t)barge_max(layout->needed_columns, chosen->filters[i] + 1);
    layout->takes_any_tail =
        are_ends_given(options) && layout->needed_columns == barge_max(chosen->source, chosen->target) + 1;
}

/* Finds the weights' decimal mark, and whether there is text after the columns used. */
static void study_numbers(const table_plan *plan) {
    enum { STUDIED_COLUMNS = 16 };
    table_layout *layout = plan->layout;
    const row_sample *sample = plan->sample;
    const uint32_t last = (uint32_t)barge_min(layout->columns, layout->needed_columns + STUDIED_COLUMNS);
    bool signs[SIGNS] = {false}, has_numbers = false;
    for (size_t row = sample->first; row < sample->count; row++) {
        mark_sign sign = SIGN_NONE;
        if (barge_number_parse(sample_text(sample, row, layout->chosen.weight), MARK_UNSETTLED, &(double){0}, &sign))
            signs[sign] = has_numbers = true;
        for (uint32_t column = layout->needed_columns; column < barge_min(sample->rows[row].fields, last); column++)
            layout->ends_in_text |= !barge_is_number(sample_text(sample, row, column));
    }
    if (signs[SIGN_COMMA]) layout->mark = MARK_COMMA;
    if (signs[SIGN_POINT]) layout->mark = MARK_POINT;
    layout->needs_values = layout->has_header && has_numbers;
}

void barge_describe_columns(table_layout *layout, const row_sample *sample, const barge_read_options *options) {
    static const char *const roles[] = {"; source", ", target", ", weight"};
    const uint32_t used[] = {layout->chosen.source, layout->chosen.target, layout->chosen.weight};
    for (size_t i = 0; i < 3 && used[i] != NO_COLUMN; i++) {
        BARGE_APPEND(layout->description, "%s in column %u", roles[i], used[i] + 1);
        if (layout->has_header)
            BARGE_APPEND(layout->description, " (%s)", barge_show(cell_at(sample->names, used[i])).text);
    }
    if (layout->chosen.mixes_directions)
        BARGE_APPEND(layout->notes, "Edges of type Undirected count as two directed ones.\n");
    if (layout->columns > 2 && !layout->weighted && !layout->has_dicts && !options->unweighted && !options->source)
        BARGE_APPEND(layout->notes, "Ignored %s: every edge counts once, unless --weight names a column.\n",
                     layout->columns > 3 || layout->needed_columns > 2 ? "the other columns" : "column 3");
    barge_list_filter_values(sample, options, &layout->chosen, layout->seen_values, sizeof layout->seen_values);
    barge_sample_show(sample, layout->first_rows, sizeof layout->first_rows);
}

static void describe(const table_plan *plan) {
    table_layout *layout = plan->layout;
    const row_sample *sample = plan->sample;
    barge_describe_delimiter(layout, "edge list");
    BARGE_APPEND(layout->description, ", %s header", layout->has_header ? "with a" : "no");
    if (sample->first > 0 && sample->rows[0].line != (layout->has_header ? sample->names_line : 0))
        BARGE_APPEND(layout->notes, "Skipped a title: \"%s\".\n", barge_show(sample_text(sample, 0, 0)).text);
    barge_describe_columns(layout, sample, plan->reader->options);
}

/* A doubtful line above the table is a comment after all if it has another width, or is a header in a comment. */
static void judge_doubtful_line(table_plan *plan) {
    table_layout *layout = plan->layout;
    if (layout->doubtful_line == 0) return;
    split_comment line;
    barge_split_comment(layout, plan->comments->last_doubtful, &line);
    const column_meaning first_name = layout->role == ROLE_EDGES ? MEANS_SOURCE : MEANS_VERTEX;
    if (layout->has_header || line.list.count != layout->columns ||
        barge_find_familiar(line.list, first_name).column != NO_COLUMN)
        layout->doubtful_line = 0;
}

/* Database shells and Markdown draw a line under the header, and Markdown puts a fence round the table. */
static bool check_no_ruler(const table_plan *plan) {
    enum { STUDIED_ROWS = 3, FEWEST_DASHES = 3 };
    const row_sample *sample = plan->sample;
    for (size_t row = sample->first; row < sample->count; row++) {
        if (row >= STUDIED_ROWS && *sample_text(sample, row, 0).bytes != '`') continue;
        size_t dashes = 0, others = 0;
        for (uint32_t column = 0; column < sample->rows[row].list.count; column++) {
            const barge_text cell = sample_text(sample, row, column);
            for (size_t i = 0; i < cell.size; i++) {
                dashes += cell.bytes[i] == '-' || cell.bytes[i] == '`';
                others += !has_byte(text_of("-+|: `"), cell.bytes[i]);
            }
        }
        if (others > 0 || dashes < FEWEST_DASHES) continue;
        refusal why;
        barge_refuse_sample(sample, &why,
                            "this line is part of a table that was printed for reading; save the "
                            "table as CSV, or remove the line and any footer");
        why.line = sample->rows[row].line;
        return barge_table_refuse(plan, &why);
    }
    return true;
}

static bool refuse_part(const table_plan *plan, const char *difference) {
    refusal why;
    barge_refuse_sample(plan->sample, &why,
                        "%s %s, so they are not parts of one table; give only the files that hold edges", difference,
                        plan->reader->earlier_name);
    return barge_table_refuse(plan, &why);
}

static bool check_like_earlier_part(const table_plan *plan) {
    const table_layout *layout = plan->layout, *earlier = plan->reader->earlier;
    if (!earlier || earlier->format != BARGE_FORMAT_EDGES || data_rows(plan->sample) == 0) return true;
    const bool names_ends = layout->chosen.names_ends && earlier->chosen.names_ends;
    if (layout->has_header && earlier->has_header && !names_ends &&
        (layout->header_source.hash != earlier->header_source.hash ||
         layout->header_target.hash != earlier->header_target.hash))
        return refuse_part(plan, "its header differs from that of");
    const bool uses_first_columns = earlier->chosen.source == 0 && earlier->chosen.target == 1;
    if (layout->columns != earlier->columns && !names_ends && (plan->reader->is_in_folder || !uses_first_columns))
        return refuse_part(plan, "it has another number of columns than");
    if (plan->reader->is_in_folder && !names_ends &&
        ((layout->ids.has_no_names && earlier->ids.has_column_of_names && !layout->ids.has_column_of_names) ||
         (earlier->ids.has_no_names && layout->ids.has_column_of_names && !earlier->ids.has_column_of_names)))
        return refuse_part(plan, "its ids are of another kind than those of");
    return true;
}

/* A weight that no header names is in the third column, if a comment or a dict says that there is one. */
static void find_declared_weights(const table_plan *plan) {
    table_layout *layout = plan->layout;
    const row_sample *sample = plan->sample;
    column_choice *chosen = &layout->chosen;
    if (chosen->weight != NO_COLUMN || plan->reader->options->unweighted || chosen->source > 1 || chosen->target > 1)
        return;
    bool is_declared = plan->comments->is_weighted && layout->columns > 2 && !layout->has_dicts;
    for (size_t row = sample->first; layout->has_dicts && row < sample->count; row++)
        is_declared |= barge_dict_weight(sample_text(sample, row, 2)).bytes != NULL;
    if (is_declared) chosen->weight = 2;
}

/* KONECT numbers vertices from 1, and counts those without edges too. */
static bool take_declared_vertices(const table_plan *plan) {
    const row_sample *sample = plan->sample;
    if (plan->comments->vertices == 0 || !plan->layout->ids.has_no_names) return true;
    for (size_t row = sample->first; row < sample->count; row++)
        if (is_word(sample_text(sample, row, 0), "0") || is_word(sample_text(sample, row, 1), "0")) return true;
    return barge_declare_vertices(plan->reader, 0, plan->comments->vertices, plan->comments->targets);
}

/* The counts of a METIS file are followed by rows of any length, with ids up to the first count. */
static bool looks_like_metis(const row_sample *sample) {
    const cell_list top = sample->rows[0].list;
    uint64_t vertices = 0, edges = 0;
    if (sample->first > 0 || sample->names.count > 0 || top.count < 2 || top.count > 4 ||
        !barge_text_to_integer(cell_at(top, 0), &vertices) || !barge_text_to_integer(cell_at(top, 1), &edges))
        return false;
    if (barge_sample_usual_width(sample, 0).rows == sample->count || sample->count - 1 > vertices) return false;
    const barge_text flags = cell_at(top, 2);
    for (size_t i = 0; i < flags.size; i++)
        if (i >= 3 || (flags.bytes[i] != '0' && flags.bytes[i] != '1')) return false;
    uint64_t fields = 0;
    for (size_t row = 1; row < sample->count; row++) fields += sample->rows[row].filled;
    if (!sample->is_whole) return barge_sample_usual_width(sample, 0).rows + 1 < sample->count && edges > sample->count;
    return has_byte(flags, '1') ? fields >= 2 * edges && 2 * (sample->count - 1) >= vertices && sample->count > 2
                                : fields == 2 * edges || fields == edges;
}

/* Whether the edges below the first row come again backwards, as far as the sample can tell. */
static bool has_reversed_rows(const row_sample *sample) {
    uint64_t balance = 0;
    for (size_t row = 1; row < sample->count; row++) {
        const uint64_t source = barge_value_key(sample_text(sample, row, 0)),
                       target = barge_value_key(sample_text(sample, row, 1));
        balance += barge_mix(barge_mix(source) + target) - barge_mix(barge_mix(target) + source);
    }
    return balance == 0 || !sample->is_whole;
}

static bool choose_edge_columns(table_plan *plan) {
    table_layout *layout = plan->layout;
    const row_sample *sample = plan->sample;
    const barge_read_options *options = plan->reader->options;
    const table_layout *earlier = plan->reader->earlier;
    refusal why;
    const bool continues =
        earlier && earlier->format == BARGE_FORMAT_EDGES && !layout->has_header && earlier->columns == layout->columns;
    if (continues) {
        layout->chosen = earlier->chosen;
    } else {
        if (!barge_choose_edge_columns(sample, options, &layout->chosen, &why)) return barge_table_refuse(plan, &why);
        find_declared_weights(plan);
        if (layout->chosen.direction != NO_COLUMN) layout->declares_undirected = layout->chosen.is_undirected;
    }
    layout->header_source = print_of(layout->has_header ? cell_at(sample->names, layout->chosen.source)
                                                        : sample_text(sample, sample->first, layout->chosen.source));
    layout->header_target = print_of(layout->has_header ? cell_at(sample->names, layout->chosen.target)
                                                        : sample_text(sample, sample->first, layout->chosen.target));
    /* Files that were joined repeat their header; but "0,1" may be an edge as well. */
    layout->skips_repeated_header =
        layout->has_header && !barge_is_number(cell_at(sample->names, layout->chosen.source));
    barge_study_ids(plan->sample, plan->reader->options, layout->chosen.source, layout->chosen.target, &layout->ids);
    if (!check_like_earlier_part(plan)) return false;
    if (plan->comments->is_konect) return take_declared_vertices(plan);

    const bool is_guess = !layout->chosen.names_ends;
    if (is_guess && layout->delimiter == ' ' && looks_like_metis(sample)) {
        barge_refuse_sample(sample, &why,
                            "this looks like a METIS file, with counts and then adjacency lists; give "
                            "--format metis");
        return barge_table_refuse(plan, &why);
    }
    if (!barge_check_ends(sample, options, &layout->chosen, layout->delimiter == ' ', &why))
        return barge_table_refuse(plan, &why);
    if (is_guess && !layout->has_header && sample->first == 0 && options->header == BARGE_HEADER_AUTO)
        layout->stated_rows = barge_stated_row_count(sample);
    layout->has_reversed_rows = layout->stated_rows > 0 && has_reversed_rows(sample);
    return true;
}

static bool choose_vertex_columns(const table_plan *plan) {
    table_layout *layout = plan->layout;
    const vertex_wishes wishes = {.label = plan->reader->options->label,
                                  .has_values = layout->role == ROLE_VALUES,
                                  .graph_ids = plan->reader->graph_ids};
    refusal why;
    if (!barge_choose_vertex_columns(plan->sample, wishes, &layout->chosen, &why))
        return barge_table_refuse(plan, &why);
    barge_study_ids(plan->sample, plan->reader->options, layout->chosen.source, layout->chosen.source, &layout->ids);
    if (layout->has_header) layout->header_source = print_of(cell_at(plan->sample->names, layout->chosen.source));
    if (!wishes.has_values) return true;
    layout->has_values = layout->chosen.weight < layout->columns;
    layout->columns = (uint32_t)barge_max(layout->columns, 2);
    return true;
}

static bool count_columns(const table_plan *plan) {
    table_layout *layout = plan->layout;
    row_sample *sample = plan->sample;
    if (layout->has_dicts) sample->columns = 3;
    /* Rows of vertices may leave out their values. */
    for (size_t row = 0; layout->role != ROLE_EDGES && !layout->has_header && row < sample->count; row++)
        sample->columns = (uint32_t)barge_max(sample->columns, sample->rows[row].fields);
    if (layout->role == ROLE_EDGES) sample->columns = (uint32_t)barge_max(sample->columns, 2);
    layout->columns = sample->columns;
    if (layout->columns <= MOST_COLUMNS) return true;
    return barge_reader_refuse(plan->reader, layout->first_row_line,
                               "there are more than %d columns; give --format adjacency if rows list neighbours, or "
                               "--format matrix",
                               MOST_COLUMNS);
}

static bool plan_table(file_reader *reader, const preamble *comments) {
    __attribute__((cleanup(barge_table_release))) table_plan plan;
    if (!barge_table_open(&plan, reader, comments, barge_choose_delimiter)) return false;
    table_layout *layout = plan.layout;
    const row_sample *sample = plan.sample;
    if (sample->count == 0) return true;
    if (barge_is_named_matrix(&plan)) return barge_finish_matrix(&plan);

    if (!barge_find_header(&plan)) return false;
    layout->has_header = sample->names.count > 0;
    if (!check_no_ruler(&plan) || !count_columns(&plan) || !barge_sample_further_rows(&plan)) return false;
    if (layout->role == ROLE_EDGES ? !choose_edge_columns(&plan) : !choose_vertex_columns(&plan)) return false;
    layout->weighted = layout->chosen.weight != NO_COLUMN;
    barge_count_needed_columns(layout, reader->options);
    study_numbers(&plan);
    /* Looking for line ends in quotes costs a pass, which tables of bare numbers are spared. */
    const bool has_inner_text = layout->needed_columns > 2U + layout->weighted && has_byte(plan.lines, '"');
    const bool has_text =
        !layout->ids.integers || layout->ends_in_text || has_inner_text || reader->options->where_count > 0;
    layout->multi_line &= layout->delimiter != ' ' && has_text;
    describe(&plan);
    judge_doubtful_line(&plan);
    if (sample->first > 0) barge_head_skip_to(reader, sample->rows[sample->first - 1].end);
    return true;
}

const text_format barge_edge_list_text = {.plan = plan_table, .parse_row = barge_parse_table_row};
