/* The comments above a file's rows, in which SNAP, KONECT and others say what the file holds. */
#include "plan.h"

#include <barge/detail/numbers.h>

#include <stdlib.h>

/* The number that `text` starts with, perhaps with commas between its thousands, or UINT64_MAX. */
static uint64_t leading_count(const char *text) {
    if (!is_digit(*text)) return UINT64_MAX;
    char *end = NULL;
    uint64_t count = strtoull(text, &end, 10);
    while (*end == ',' && strspn(end + 1, "0123456789") == 3) count = 1000 * count + strtoull(end + 1, &end, 10);
    return is_letter(*end) || (*end == '.' && is_digit(end[1])) ? UINT64_MAX : count;
}

/* "Nodes: 9 Edges: 20", "Number of edges = 20" or "9 vertices, 20 edges"; not just any remark about some edges. */
static uint64_t declared_edges(const char *words) {
    const char *edges = strcasestr(words, "edges");
    if (!edges) return UINT64_MAX;
    const char *vertices = strcasestr(words, "nodes") ? strcasestr(words, "nodes") : strcasestr(words, "vertices");
    const bool counts_vertices = vertices && vertices < edges;
    const char *after = edges + strlen("edges");
    after += strspn(after, " \t");
    if (*after == ':' || *after == '=') {
        const bool is_plain = counts_vertices || edges == words || starts_with(text_of(words), "number of edges");
        return is_plain ? leading_count(after + 1 + strspn(after + 1, " \t")) : UINT64_MAX;
    }
    static const char *const of_another_graph[] = {"sample", "subset", "original", "full", "remov", "from"};
    for (size_t i = 0; i < sizeof of_another_graph / sizeof *of_another_graph; i++)
        if (strcasestr(words, of_another_graph[i])) return UINT64_MAX;
    if (!counts_vertices || edges[-1] != ' ') return UINT64_MAX;
    const char *number = edges - 1;
    while (number > vertices && (is_digit(number[-1]) || number[-1] == ',')) number--;
    return leading_count(number + (*number == ','));
}

static bool calls_weighted(const char *words) {
    const char *word = strcasestr(words, "weighted");
    if (!word) return false;
    const char *end = word;
    while (end > words && strchr(" -_", end[-1])) end--;
    const char *start = end;
    while (start > words && is_letter(start[-1])) start--;
    const barge_text before = {start, (size_t)(end - start)};
    if (barge_is_among(before, "un not non no never nor neither") || strcasestr(words, "not a weighted") ||
        strcasestr(words, "n't weighted"))
        return false;
    const char *value = word + strlen("weighted");
    value += strspn(value, " \t:=?\"'");
    return !barge_is_among((barge_text){value, strcspn(value, " \t,;.)\r")}, "false no 0");
}

/* The first line gives the kinds of edges and of weights: "% asym posweighted". */
static bool read_konect_kinds(file_reader *reader, const char *words, preamble *found) {
    table_layout *layout = &reader->layout;
    const barge_read_options *options = reader->options;
    found->is_konect = true;
    layout->declares_undirected |= starts_with(text_of(words), "sym");
    /* "positive" numbers count repeated edges, which make no path longer. */
    found->is_weighted = !strstr(words, "unweighted") && !(options->lengths && strstr(words, " positive"));
    if (strstr(words, "dynamic"))
        return barge_reader_refuse(
            reader, layout->first_row_line,
            "this is a dynamic KONECT file, in which -1 removes an edge; keep the edges that remain:\n"
            "  awk '!/^%%/ {n[%s] += $3} END {for (e in n) if (n[e] > 0) print e}' 'FILE' >edges.txt\n"
            "  pagerank edges.txt --no-header%s",
            layout->declares_undirected ? "$1 < $2 ? $1 \" \" $2 : $2 \" \" $1" : "$1 \" \" $2",
            layout->declares_undirected ? " --undirected" : "");
    if (starts_with(text_of(words), "bip") && !are_ends_given(options) && !options->bipartite)
        return barge_reader_refuse(
            reader, layout->first_row_line,
            "this KONECT file is bipartite: its two columns number different things, so the same "
            "id would join two of them; give --bipartite, or if they do share their ids, give --source 1 --target 2");
    return true;
}

/* The second gives the numbers of edges, and of vertices on each side: "% 2672 217 217". */
static void read_konect_sizes(file_reader *reader, const char *words, preamble *found) {
    char *end = NULL;
    reader->layout.declared_rows = strtoull(words, &end, 10);
    const uint64_t sources = strtoull(end, &end, 10), targets = strtoull(end, &end, 10);
    if (reader->options->bipartite) found->targets = targets;
    if (reader->options->bipartite || sources == targets || targets == 0) found->vertices = sources;
}

static bool read_declaration(file_reader *reader, const char *line, const char *words, preamble *found) {
    table_layout *layout = &reader->layout;
    const barge_text text = text_of(line);
    if (starts_with(text, "%%MatrixMarket") || starts_with(text, "%MatrixMarket"))
        BARGE_APPEND(found->banner, "%s", line);
    if (found->banner[0]) return true;
    if (starts_with(text, "% sym ") || starts_with(text, "% asym ") || starts_with(text, "% bip "))
        return read_konect_kinds(reader, words, found);
    if (found->is_konect) {
        if (layout->declared_rows == UINT64_MAX && is_digit(*words)) read_konect_sizes(reader, words, found);
        return true;
    }
    layout->declares_undirected |= starts_with(text, "# Undirected graph");
    found->is_weighted |= calls_weighted(words);
    const uint64_t edges = declared_edges(words);
    if (edges != UINT64_MAX) layout->declared_rows = edges;
    return true;
}

static bool has_letter(const char *text) {
    while (*text && !is_letter(*text)) text++;
    return *text != '\0';
}

static bool read_comment(file_reader *reader, const char *line, line_kind kind, preamble *found) {
    table_layout *layout = &reader->layout;
    /* A doubtful line is remembered, since it may yet turn out to be a row. */
    if (kind == LINE_DOUBTFUL) {
        layout->doubtful_line = layout->first_row_line;
        memcpy(found->last_doubtful, line, strlen(line) + 1);
    }
    const char *words = line + strspn(line, " \t");
    for (const char mark = *words; mark && *words == mark;) words++;
    words += strspn(words, " \t");
    if (has_letter(words)) {
        memcpy(found->last_comment, words, strlen(words) + 1);
        found->last_comment_line = layout->first_row_line;
    }
    return layout->role != ROLE_EDGES || read_declaration(reader, line, words, found);
}

bool barge_read_preamble(file_reader *reader, preamble *found) {
    table_layout *layout = &reader->layout;
    for (;;) {
        const barge_text lines = barge_head_lines(reader);
        if (lines.size == 0) return !barge_failed(reader->context);
        const row_cursor cursor = barge_row_open(layout, lines.bytes, lines.bytes + lines.size);
        const size_t size = (size_t)(cursor.line_end - cursor.next);
        char line[LONGEST_COMMENT];
        *(char *)mempcpy(line, cursor.next, barge_min(size, sizeof line - 1)) = '\0';
        const line_kind kind = barge_classify_line(layout, lines.bytes);

        if (starts_with(text_of(line), "sep=") && line[4] && size <= strlen("sep=;\r"))
            layout->delimiter = line[4]; /* Excel's hint */
        else if (kind == LINE_DATA && strspn(line, " \t\r") < size)
            return true;
        else if (kind != LINE_DATA && !read_comment(reader, line, kind, found))
            return false;
        barge_head_skip_to(reader, cursor.line_end + 1);
    }
}
