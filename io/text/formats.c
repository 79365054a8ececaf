/* Tells what kind of file this is, by its content and then its name, and reads the comments above its rows. */
#include "reader.h"
#include "stored/stored.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

#include <fnmatch.h>
#include <stdlib.h>
#include <strings.h>

#define WITH_NETWORKX(reader)                                                                                          \
    "convert it with NetworkX: nx.write_weighted_edgelist(nx." reader "(FILE), OUT, delimiter='\\t')"
#define AS_CSV "save it as CSV"

/* Several of these would pass for an edge list, and give wrong scores. */
static const struct foreign_format {
    const char *start, *names, *problem;
} foreign_formats[] = {
    {"PAR1", "parquet", "a Parquet file; " AS_CSV ", as with DuckDB's COPY (FROM 'FILE') TO 'OUT.csv'"},
    {"ARROW1", "arrow|feather", "an Arrow file; " AS_CSV},
    {"SQLite format", "sqlite", "an SQLite database; export its edges with sqlite3 -csv"},
    {"\x93NUMPY", "npy", "a NumPy array; write it with numpy.savetxt"},
    {"PK\x03\x04", "xlsx|ods|zip", "an xlsx spreadsheet or a zip archive; " AS_CSV ", or unzip it"},
    {"\xd0\xcf\x11\xe0", "xls", "an xls spreadsheet; " AS_CSV},
    {"\x1f\x8b", "", "compressed twice; unpack it once"},
    {"version https://git-lfs", "", "a Git LFS pointer; fetch the real file with git lfs pull"},
    {"<?xml", "graphml|gexf|xml", "XML, such as GraphML; " WITH_NETWORKX("read_graphml")},
    {"<graphml", "", "GraphML; " WITH_NETWORKX("read_graphml")},
    {"<!DOCTYPE", "html", "a web page, perhaps from a failed download; get the file again"},
    {"<html", "", "a web page, perhaps from a failed download; get the file again"},
    {"graph [", "gml", "GML; " WITH_NETWORKX("read_gml")},
    {"graph\n[", "", "GML; " WITH_NETWORKX("read_gml")},
    {"Creator \"", "", "GML; " WITH_NETWORKX("read_gml")},
    {"*Vertices", "paj", "a Pajek file; " WITH_NETWORKX("read_pajek")},
    {"*Network", "", "a Pajek file; " WITH_NETWORKX("read_pajek")},
    {"digraph ", "dot|gv", "a Graphviz file; " WITH_NETWORKX("nx_pydot.read_dot")},
    {"{\"", "json|jsonl", "JSON; write its edges as CSV, as with jq -r"},
    {"[{", "", "JSON; write its edges as CSV, as with jq -r"},
};

static bool starts_with(barge_text text, const char *start) {
    return text.size >= strlen(start) && strncasecmp(text.bytes, start, strlen(start)) == 0;
}

static bool is_named(const file_reader *reader, const char *endings) {
    char pattern[96] = "";
    BARGE_APPEND(pattern, "*.@(%s)?(.gz|.zst|.xz|.bz2)", endings);
    return *endings && fnmatch(pattern, reader->path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool refuse_foreign(const file_reader *reader, barge_text text, bool by_name) {
    for (size_t i = 0; i < sizeof foreign_formats / sizeof *foreign_formats; i++)
        if (by_name ? is_named(reader, foreign_formats[i].names) : starts_with(text, foreign_formats[i].start))
            return !barge_reader_refuse(reader, 0, "this is %s", foreign_formats[i].problem);
    return false;
}

static bool refuse_binary(const file_reader *reader, barge_text text) {
    if (text.size > 262 && memcmp(text.bytes + 257, "ustar", 5) == 0)
        return !barge_reader_refuse(reader, 0, "this is a tar archive; unpack it with tar -xf");
    const char *zero = memchr(text.bytes, '\0', barge_min(text.size, 1024));
    return zero && !barge_reader_refuse(reader, 1 + barge_count_lines(&reader->layout, text.bytes, zero),
                                        "a zero byte shows that this is binary, damaged, or UTF-16 without a "
                                        "byte-order mark; save it as UTF-8 text");
}

static uint64_t number_after(const char *line, const char *label) {
    const char *found = strcasestr(line, label);
    return found ? strtoull(found + strlen(label), NULL, 10) : UINT64_MAX;
}

typedef struct preamble {
    char banner[128];
    bool is_konect, is_weighted;
} preamble;

/* SNAP and KONECT files say in comments what they hold. */
static bool read_declaration(file_reader *reader, const char *line, preamble *found) {
    table_layout *layout = &reader->layout;
    const barge_text text = {line, strlen(line)};
    if (starts_with(text, "%%MatrixMarket") || starts_with(text, "%MatrixMarket"))
        BARGE_APPEND(found->banner, "%s", line);
    if (found->is_konect && layout->declared_rows == UINT64_MAX && starts_with(text, "% ") && is_digit(line[2]))
        layout->declared_rows = number_after(line, "% ");
    if (starts_with(text, "# Nodes: ")) layout->declared_rows = number_after(line, "Edges: ");
    layout->declares_undirected |= starts_with(text, "% sym ") || starts_with(text, "# Undirected graph");
    if (starts_with(text, "% sym ") || starts_with(text, "% asym ")) {
        found->is_konect = true;
        found->is_weighted = !strstr(line, "unweighted");
    }
    return !starts_with(text, "% bip ") || barge_reader_refuse(reader, layout->first_row_line,
                                                               "this is a bipartite KONECT file, whose two columns "
                                                               "number different things; set them apart first, as with "
                                                               "awk '!/^%%/ {print \"a\" $1, \"b\" $2}'");
}

/* Passes comments and empty lines. A doubtful line is remembered, since it may yet turn out to be a row. */
static bool read_preamble(file_reader *reader, preamble *found) {
    table_layout *layout = &reader->layout;
    for (barge_text lines; (lines = barge_head_lines(reader)).size > 0;) {
        const row_cursor cursor = barge_row_open(layout, lines.bytes, lines.bytes + lines.size);
        char line[sizeof reader->last_doubtful] = "";
        BARGE_APPEND(line, "%.*s", (int)barge_min((size_t)(cursor.line_end - cursor.next), sizeof line), cursor.next);
        const line_kind kind = barge_classify_line(layout, lines.bytes);
        const bool is_empty =
            line[strspn(line, " \t\r")] == '\0' && cursor.line_end - cursor.next < (ptrdiff_t)sizeof line;
        if (starts_with((barge_text){line, strlen(line)}, "sep=") && line[4] && strlen(line) <= 6)
            layout->delimiter = line[4]; /* Excel's hint */
        else if (kind == LINE_DATA && !is_empty)
            break;
        if (kind == LINE_DOUBTFUL) {
            layout->doubtful_line = layout->first_row_line;
            memcpy(reader->last_doubtful, line, sizeof line);
        }
        if (layout->role == ROLE_EDGES && !read_declaration(reader, line, found)) return false;
        barge_head_skip_to(reader, cursor.line_end + 1);
    }
    return !barge_failed(reader->context);
}

/* DIMACS files have comments that start with c, and then a line that starts with p. */
static bool looks_like_dimacs(const table_layout *layout, barge_text lines) {
    const char *line = lines.bytes, *end = lines.bytes + lines.size;
    while (line < end && (*line == '\r' || *line == '\n' || (*line == 'c' && line[1] <= ' ')))
        line = (const char *)memchr(line, layout->line_end, (size_t)(end - line)) + 1;
    const barge_text rest = {line, (size_t)(end - line)};
    return starts_with(rest, "p sp ") || starts_with(rest, "p tw ") || starts_with(rest, "p edge ");
}

static barge_format recognise(file_reader *reader, const preamble *found) {
    if (reader->layout.role != ROLE_EDGES) return BARGE_FORMAT_EDGES;
    if (reader->options->format != BARGE_FORMAT_AUTO) return reader->options->format;
    if (found->banner[0]) return BARGE_FORMAT_MATRIX_MARKET;
    if (found->is_konect) return BARGE_FORMAT_EDGES;
    if (looks_like_dimacs(&reader->layout, barge_head_lines(reader)) || is_named(reader, "gr|dimacs"))
        return BARGE_FORMAT_DIMACS;
    if (is_named(reader, "mtx")) return BARGE_FORMAT_MATRIX_MARKET;
    if (is_named(reader, "graph|metis")) return BARGE_FORMAT_METIS;
    return is_named(reader, "adjlist|adj") ? BARGE_FORMAT_ADJACENCY : BARGE_FORMAT_EDGES;
}

static bool is_stored(const file_reader *reader) {
    return starts_with((barge_text){reader->head.text, reader->head.bytes}, STORED_MAGIC) || is_named(reader, "barge");
}

bool barge_plan_file(file_reader *reader) {
    table_layout *layout = &reader->layout;
    const barge_read_options *options = reader->options;
    layout->comment = options->comment;
    layout->integers_only = options->ids == BARGE_IDS_INTEGER;
    const barge_text start = barge_head_lines(reader);
    const bool is_open = options->format == BARGE_FORMAT_AUTO;
    if (layout->role == ROLE_EDGES && (options->format == BARGE_FORMAT_STORED || (is_open && is_stored(reader)))) {
        layout->format = BARGE_FORMAT_STORED;
        return reader->source.is_plain_file ||
               barge_reader_refuse(reader, 0,
                                   "a stored graph cannot be empty, compressed or piped; give it as a plain file");
    }
    preamble found = {0};
    if ((is_open && refuse_foreign(reader, start, false)) || refuse_binary(reader, start) ||
        !read_preamble(reader, &found))
        return false;
    if (is_open && (refuse_foreign(reader, barge_head_lines(reader), false) || refuse_foreign(reader, start, true)))
        return false;
    layout->format = recognise(reader, &found);
    layout->weighted = found.is_weighted;
    if (layout->format != BARGE_FORMAT_EDGES && (options->source || options->target || options->where_count > 0))
        return barge_reader_refuse(
            reader, 0, "--source, --target and --where are for edge lists; give --format edges if this is one");
    switch (layout->format) {
    case BARGE_FORMAT_MATRIX_MARKET: return barge_plan_matrix_market(reader, found.banner);
    case BARGE_FORMAT_METIS: return barge_plan_metis(reader);
    case BARGE_FORMAT_DIMACS: return barge_plan_dimacs(reader);
    default: return barge_plan_table(reader);
    }
}
