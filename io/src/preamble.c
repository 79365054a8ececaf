/* Reads the start of a file: what kind it is, what its comments declare, and how its rows are written. */
#include "reader.h"

#include <barge/numbers.h>

#include <fnmatch.h>
#include <string.h>

typedef struct foreign_format {
    const char *mark;
    const char *problem;
} foreign_format;

#define CONVERT "; convert it to an edge list, with two integer ids on each line"
#define UNPACK(tool) "; pipe it through `" tool "` and give - as the file"

/* Several of these would pass for an edge list, and give wrong scores. */
static const foreign_format by_content[] = {
    {"\x28\xb5\x2f\xfd", "this is compressed with zstd" UNPACK("zstd -dc")},
    {"\xfd\x37zXZ", "this is compressed with xz" UNPACK("xz -dc")},
    {"BZh", "this is compressed with bzip2" UNPACK("bzip2 -dc")},
    {"\x1f\x8b", "this is compressed with gzip twice" UNPACK("gzip -dc")},
    {"PK\x03\x04", "this is a zip archive or a spreadsheet" CONVERT},
    {"\xff\xfe", "this is UTF-16 text" UNPACK("iconv -f UTF-16 -t UTF-8")},
    {"\xfe\xff", "this is UTF-16 text" UNPACK("iconv -f UTF-16 -t UTF-8")},
    {"PAR1", "this is a Parquet file" CONVERT},
    {"version https://git-lfs", "this is a Git LFS pointer; fetch the real file with `git lfs pull`"},
    {"<?xml", "this is XML, such as GraphML" CONVERT},
    {"%%MatrixMarket", "this is a Matrix Market file" CONVERT},
    {"%MatrixMarket", "this is a Matrix Market file" CONVERT},
    {"% bip ",
     "this is a bipartite KONECT file, whose two columns number different things; give the second its own ids"},
};

static const foreign_format by_name[] = {
    {"*.mtx", "the name says that this is a Matrix Market file" CONVERT},
    {"*.graph", "the name says that this is a METIS file" CONVERT},
    {"*.metis", "the name says that this is a METIS file" CONVERT},
    {"*.gr", "the name says that this is a DIMACS file" CONVERT},
    {"*.adjlist", "the name says that this is an adjacency list" CONVERT},
};

static bool starts_with(const char *text, const char *end, const char *mark) {
    return (size_t)(end - text) >= strlen(mark) && strncasecmp(text, mark, strlen(mark)) == 0;
}

static const char *find_foreign_format(const char *path, const char *text, const char *end) {
    if (starts_with(text, end, "\xef\xbb\xbf")) text += 3;
    for (size_t i = 0; i < sizeof by_content / sizeof *by_content; i++)
        if (starts_with(text, end, by_content[i].mark)) return by_content[i].problem;
    for (size_t i = 0; i < sizeof by_name / sizeof *by_name; i++) {
        char pattern[32];
        stpcpy(stpcpy(pattern, by_name[i].mark), "?(.gz)");
        if (fnmatch(pattern, path, FNM_EXTMATCH | FNM_CASEFOLD) == 0) return by_name[i].problem;
    }
    return NULL;
}

/* SNAP and KONECT files say in a comment what they hold. Returns a problem, or null. */
static const char *read_declaration(const char *line, const char *end, file_plan *plan) {
    while (*line != '#' && *line != '%') line++;
    const bool symmetric = starts_with(line, end, "% sym ");
    plan->declares_undirected |= symmetric || starts_with(line, end, "# Undirected graph");
    if ((symmetric || starts_with(line, end, "% asym ")) && !memmem(line, (size_t)(end - line), "unweighted", 10))
        return "the file gives weights, which are not read; remove this line to rank it without them";
    return NULL;
}

/* Reads on until `head` holds a whole line from `*start`, and returns its end; null at the end or if it is too long. */
static char *next_line_end(file_reader *reader, size_t *start) {
    text_buffer *head = &reader->head;
    char *line_end = &reader->plan.shape.line_end;
    for (;;) {
        char *line = head->text + *start, *end = head->text + head->bytes;
        const char *carriage = *line_end ? NULL : memchr(line, '\r', (size_t)(end - line));
        const char *feed = *line_end ? NULL : memchr(line, '\n', (size_t)(end - line));
        if (feed || (carriage && end - carriage > 2)) *line_end = feed ? '\n' : '\r';
        char *found = *line_end ? memchr(line, *line_end, (size_t)(end - line)) : NULL;
        if (found || end - line > LONGEST_LINE) return found;

        head->bytes -= *start;
        memmove(head->text, line, head->bytes);
        *start = 0;
        const size_t got = barge_source_read(&reader->source, head->text + head->bytes, HEAD_STEP_BYTES);
        head->bytes += got;
        if (got > 0) continue;
        if (head->bytes == 0) return NULL;
        if (!*line_end) *line_end = carriage ? '\r' : '\n';
        head->text[head->bytes++] = *line_end;
    }
}

static void find_first_row(file_reader *reader) {
    file_plan *plan = &reader->plan;
    text_buffer *head = &reader->head;
    char reason[REASON_BYTES];
    const char *problem = NULL;
    size_t start = 0;
    for (plan->first_row_line = 1;; plan->first_row_line++) {
        const char *end = next_line_end(reader, &start), *line = head->text + start;
        if (!end) {
            if (head->bytes > start) problem = barge_row_too_long;
            break;
        }
        const row_kind kind = barge_row_measure(line, end, &plan->shape, reason);
        problem = kind == ROW_BAD ? reason : kind == ROW_COMMENT ? read_declaration(line, end, plan) : NULL;
        plan->has_rows = kind == ROW_EDGE;
        if (plan->has_rows || problem) break;
        plan->first_row_offset += (size_t)(end + 1 - line);
        start += (size_t)(end + 1 - line);
    }
    head->bytes -= start;
    memmove(head->text, head->text + start, head->bytes);
    if (problem)
        barge_fail(reader->context, BARGE_ERROR_INPUT, "%s:%llu: %s", reader->source.name,
                   (unsigned long long)plan->first_row_line, problem);
}

void barge_reader_plan(file_reader *reader) {
    text_buffer *head = &reader->head;
    if (!barge_source_open(&reader->source, reader->context, reader->path)) return;
    head->text = barge_text_allocate(reader->context, HEAD_BYTES);
    if (!head->text) return;
    reader->plan.is_plain_file = reader->source.is_plain_file;
    reader->plan.size = reader->source.size;
    head->bytes = barge_source_read(&reader->source, head->text, HEAD_STEP_BYTES);
    const char *problem = find_foreign_format(reader->path, head->text, head->text + head->bytes);
    if (problem)
        barge_fail(reader->context, BARGE_ERROR_INPUT, "%s: %s", reader->source.name, problem);
    else
        find_first_row(reader);
    reader->plan.is_all_read = reader->source.drained;
}
