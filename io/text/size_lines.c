/* Matrix Market, METIS and DIMACS files, which open with a line of sizes and number their vertices from 1. */
#include "plan.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <strings.h>

enum { MOST_SIZES = 5, BYTES_PER_VERTEX = 64, SURELY_FITTING_VERTICES = 1 << 16 };

typedef struct size_line {
    uint64_t line;
    uint32_t count;
    char words[MOST_SIZES][24];
    uint64_t numbers[MOST_SIZES]; /* UINT64_MAX for a word that is none */
} size_line;

/* The next line that has words; it is passed if `passes`. */
static size_line read_words(file_reader *reader, bool passes) {
    const table_layout *layout = &reader->layout;
    size_line sizes = {0};
    for (barge_text lines; sizes.count == 0 && (lines = barge_head_lines(reader)).size > 0;) {
        field fields[MOST_SIZES];
        row_cursor cursor = barge_row_open(layout, lines.bytes, lines.bytes + lines.size);
        const uint32_t count = barge_row_split(layout, &cursor, fields, MOST_SIZES).fields;
        sizes = (size_line){.line = layout->first_row_line,
                            .count = barge_classify_line(layout, lines.bytes) == LINE_DATA ? count : 0};
        for (size_t i = 0; i < MOST_SIZES; i++) {
            BARGE_APPEND(sizes.words[i], "%.*s", (int)barge_min(fields[i].text.size, sizeof sizes.words[i]),
                         fields[i].text.bytes);
            if (!barge_text_to_integer(fields[i].text, &sizes.numbers[i])) sizes.numbers[i] = UINT64_MAX;
        }
        if (passes || sizes.count == 0) barge_head_skip_to(reader, cursor.line_end + 1);
    }
    return sizes;
}

static size_line begin(file_reader *reader, const char *name, char comment) {
    table_layout *layout = &reader->layout;
    layout->delimiter = layout->separator = ' ';
    layout->ids.integers = layout->ids.integers_only = layout->counts_are_binding = true;
    layout->doubtful_line = 0;
    layout->ids.are_checked = false;
    if (!layout->comment) layout->comment = comment;
    BARGE_APPEND(layout->description, "%s", name);
    return read_words(reader, true);
}

bool barge_declare_vertices(file_reader *reader, uint64_t line, uint64_t vertices, uint64_t targets) {
    reader->layout.declared_vertices = vertices;
    reader->layout.declared_targets = targets;
    vertices = barge_max(vertices, targets);
    /* Asking the host takes longer than reading a small file. */
    if (vertices < SURELY_FITTING_VERTICES ||
        vertices / (uint64_t)barge_ranks(reader->context) <= barge_memory_available() / BYTES_PER_VERTEX)
        return true;
    return barge_reader_refuse(reader, line,
                               "it declares %llu vertices, more than memory can hold; correct that, or use more hosts",
                               (unsigned long long)vertices);
}

static bool declare(file_reader *reader, const size_line *sizes, uint64_t vertices, uint64_t rows,
                    const char *expected) {
    if (vertices == UINT64_MAX || rows == UINT64_MAX || vertices == 0)
        return barge_reader_refuse(reader, sizes->line,
                                   "expected the sizes \"%s\" of a %s file; if it is not one, give --format", expected,
                                   reader->layout.description);
    /* Of these formats only Matrix Market can be bipartite, and its second size counts the columns. */
    const uint64_t targets = reader->options->bipartite ? sizes->numbers[1] : 0;
    if (!barge_declare_vertices(reader, sizes->line, vertices, targets)) return false;
    if (reader->options->ids == BARGE_IDS_TEXT)
        return barge_reader_refuse(reader, 0, "a %s file has integer ids; leave out --ids text",
                                   reader->layout.description);
    reader->layout.ids.highest = barge_max(vertices, targets);
    reader->layout.declared_rows = rows;
    return true;
}

/* The columns follow from the first row. The one after the ids is the weight if `has_weights`, or if it is asked for.
 */
static bool set_columns(file_reader *reader, bool has_weights) {
    table_layout *layout = &reader->layout;
    const barge_read_options *options = reader->options;
    layout->chosen.source = layout->row_prefix != 0;
    layout->chosen.target = layout->chosen.source + 1;
    layout->chosen.weight = layout->chosen.source + 2;
    const char number[] = {(char)('1' + layout->chosen.weight), '\0'};
    if (options->weight && strcmp(options->weight, number) != 0)
        return barge_reader_refuse(reader, 0, "the weights of a %s file are in column %s", layout->description, number);
    layout->weighted = (has_weights || options->weight) && !options->unweighted;
    layout->needed_columns = layout->chosen.weight + layout->weighted;
    layout->columns = (uint32_t)barge_max(read_words(reader, false).count, layout->needed_columns);
    if (layout->columns > layout->chosen.weight && !layout->weighted && !options->unweighted)
        BARGE_APPEND(layout->notes, "Ignored column %s: give --weight %s to use it.\n", number, number);
    return true;
}

static bool plan_matrix_market(file_reader *reader, const preamble *comments) {
    const char *banner = comments->banner;
    table_layout *layout = &reader->layout;
    const size_line sizes = begin(reader, "Matrix Market", '%');
    if (strcasestr(banner, "array"))
        return barge_reader_refuse(reader, 1, "this is a dense Matrix Market array; save it in coordinate form");
    if (strcasestr(banner, "complex") && !reader->options->unweighted)
        return barge_reader_refuse(reader, 1, "its values are complex; give --unweighted");
    if (strcasestr(banner, "skew") && !reader->options->unweighted)
        return barge_reader_refuse(reader, 1,
                                   "it is skew-symmetric, so half of its weights are negative; give --unweighted");
    if (!declare(reader, &sizes, sizes.count == 3 ? sizes.numbers[0] : UINT64_MAX, sizes.numbers[2],
                 "rows columns entries"))
        return false;
    if (sizes.numbers[0] != sizes.numbers[1] && !reader->options->bipartite)
        return barge_reader_refuse(reader, sizes.line,
                                   "the matrix is not square, so the graph is bipartite; give --bipartite");
    layout->lacks_banner = !banner[0];
    layout->declares_undirected = strcasestr(banner, "symmetric") || strcasestr(banner, "hermitian");
    if (layout->declares_undirected && reader->options->bipartite)
        return barge_reader_refuse(
            reader, 1, "it is symmetric, so its rows and columns are the same vertices; leave out --bipartite");
    return set_columns(reader, banner[0] ? !strcasestr(banner, "pattern") : read_words(reader, false).count > 2);
}

static bool plan_metis(file_reader *reader, const preamble *comments BARGE_UNUSED) {
    table_layout *layout = &reader->layout;
    const size_line sizes = begin(reader, "METIS", '%');
    /* Three digits say whether rows have a size, vertex weights and edge weights. */
    const char *flags = sizes.words[2];
    const size_t length = strlen(flags);
    const uint64_t vertex_weights = sizes.count > 3 ? sizes.numbers[3] : 1;
    const bool valid = sizes.count <= 4 && length <= 3 && strspn(flags, "01") == length &&
                       vertex_weights <= MOST_COLUMNS && sizes.numbers[1] < UINT64_MAX / 2;
    if (!declare(reader, &sizes, sizes.numbers[0], valid ? 2 * sizes.numbers[1] : UINT64_MAX,
                 "vertices edges [format [constraints]]"))
        return false;
    layout->has_edge_weights = length > 0 && flags[length - 1] == '1';
    layout->vertex_fields =
        (uint32_t)((length > 1 && flags[length - 2] == '1' ? vertex_weights : 0) + (length > 2 && flags[0] == '1'));
    layout->weighted = layout->has_edge_weights && !reader->options->unweighted;
    layout->declares_undirected = true;
    layout->may_count_twice = reader->options->direction == BARGE_DIRECTED;
    return !reader->options->weight ||
           barge_reader_refuse(reader, 0, "a METIS file declares its own weights; leave out --weight");
}

/* Every edge is listed at both its ends. An undirected graph takes it once, and a sum of hashes checks the other. */
static void parse_metis_row(row_parser *parser, row_cursor *cursor) {
    const table_layout *layout = parser->layout;
    const uint64_t vertex = ++parser->vertex;
    for (barge_text text; barge_row_next_filled(layout, cursor, &text);) {
        uint64_t neighbour = 0;
        double weight = 1;
        if (vertex > layout->ids.highest)
            barge_refuse_row(&parser->sink,
                             "there are more rows than the declared number of vertices, %llu; if this is no METIS "
                             "file, give --format",
                             (unsigned long long)layout->ids.highest);
        if (cursor->fields <= layout->vertex_fields && !has_met_bad_line(&parser->sink)) continue;
        if (has_met_bad_line(&parser->sink) || !barge_take_id(&parser->sink, text, &neighbour)) return;
        if (layout->has_edge_weights && !barge_row_next_filled(layout, cursor, &text)) text.size = 0;
        if (layout->weighted && !barge_take_weight(&parser->sink, text, &weight)) return;

        uint64_t weight_bits;
        memcpy(&weight_bits, &weight, sizeof weight);
        const uint64_t hash =
            barge_mix(barge_mix(barge_mix(barge_min(vertex, neighbour)) + barge_max(vertex, neighbour)) + weight_bits);
        parser->sink.tally.counts[COUNT_ASYMMETRY] += vertex < neighbour ? hash : vertex > neighbour ? -hash : 0;
        parser->sink.tally.counts[COUNT_BELOW] += vertex > neighbour;
        parser->sink.tally.counts[COUNT_ROWS]++;
        if (vertex <= neighbour || !parser->sink.rules.undirected)
            barge_take_integers(&parser->sink, (barge_edge){vertex, neighbour}, weight);
    }
}

/* The problems of the DIMACS and PACE challenges whose input is a plain undirected graph. */
static const char undirected_problems[] = "edge edges col clq tw td ds vc cep tww";

/* DIMACS files have comments that start with c, and then a line that starts with p. */
bool barge_looks_like_dimacs(const table_layout *layout, barge_text lines) {
    const char *line = lines.bytes, *end = lines.bytes + lines.size;
    while (line < end && (*line == '\r' || *line == '\n' || (*line == 'c' && line[1] <= ' ')))
        line = (const char *)memchr(line, layout->line_end, (size_t)(end - line)) + 1;
    if (line == end || line[0] != 'p' || !is_blank(line[1])) return false;
    const table_layout by_blanks = {.line_end = layout->line_end, .delimiter = ' '};
    row_cursor cursor = barge_row_open(&by_blanks, line, end);
    field words[4];
    return barge_row_split(&by_blanks, &cursor, words, 4).fields == 4 && is_integer(words[2].text) &&
           (is_word(words[1].text, "sp") || barge_is_among(words[1].text, undirected_problems));
}

static bool plan_dimacs(file_reader *reader, const preamble *comments BARGE_UNUSED) {
    table_layout *layout = &reader->layout;
    const barge_read_options *options = reader->options;
    const size_line sizes = begin(reader, "DIMACS", 'c');
    const bool has_arcs = strcmp(sizes.words[1], "sp") == 0;
    const bool is_known = sizes.count == 4 && strcmp(sizes.words[0], "p") == 0 &&
                          (has_arcs || barge_is_among(text_of(sizes.words[1]), undirected_problems));
    if (!declare(reader, &sizes, is_known ? sizes.numbers[2] : UINT64_MAX, sizes.numbers[3],
                 "p sp|edge|tw vertices edges"))
        return false;
    if (has_arcs) layout->row_prefix = 'a';
    if (!has_arcs && strcmp(read_words(reader, false).words[0], "e") == 0) layout->row_prefix = 'e';
    layout->declares_undirected = !has_arcs;
    layout->may_count_twice = layout->row_prefix == 'e'; /* as many colouring benchmarks do */
    layout->has_lengths = has_arcs && options->lengths && !options->weight && !options->unweighted;
    return set_columns(reader, layout->has_lengths);
}

const text_format barge_matrix_market_text = {.plan = plan_matrix_market, .parse_row = barge_parse_table_row};

const text_format barge_metis_text = {.plan = plan_metis, .parse_row = parse_metis_row};

const text_format barge_dimacs_text = {.plan = plan_dimacs, .parse_row = barge_parse_table_row};
