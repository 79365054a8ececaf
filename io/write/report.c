/* Fills in report.html, which the build turns into an array. Users' text goes only into the page's elements, escaped,
 * and never into its script. The size is bounded: names are shortened, and rows are dropped once their room is used. */
#include "report.h"

#include "comm/comm.h"
#include "table_names.h"
#include "util/util.h"

#include <barge/exchange.h>
#include <barge/memory.h>

#include <inttypes.h>

/* A word between two @ stands for a part. */
static const unsigned char page[] = {
#include "report_html.inc"
    0};

/* With the page itself, these come to less than 2 MB. */
enum {
    ROWS_BYTES = 1600000,
    PART_BYTES = 100000, /* for the summary, and for the headings */
    NUMBER_CELL_BYTES = 32,
    TAG_BYTES = 5
};

static size_t row_bytes(const sorted_table *table, size_t row) {
    size_t bytes = TAG_BYTES;
    for (const sorted_column *column = table->columns; column < table->columns + table->column_count; column++) {
        char spelled[HTML_NAME_BYTES];
        const bool is_text = column->captions.items && column->captions.items[row].size > 0;
        bytes += TAG_BYTES + (is_text ? (size_t)(barge_spell_for_html(spelled, column->captions.items[row]) - spelled)
                                      : NUMBER_CELL_BYTES);
    }
    return bytes;
}

static barge_status drop_rows_without_room(table_draft *draft, uint64_t *first_row, uint64_t *kept) {
    sorted_table *table = &draft->table;
    uint64_t bytes = 0, before = 0;
    for (size_t row = 0; row < table->rows && bytes <= ROWS_BYTES; row++) bytes += row_bytes(table, row);
    BARGE_TRY(barge_prefix_sum(draft->context, bytes, &before, NULL));
    BARGE_TRY(barge_prefix_sum(draft->context, table->rows, first_row, NULL));
    size_t rows = 0;
    while (rows < table->rows && *first_row + rows < MOST_REPORT_ROWS && before + row_bytes(table, rows) <= ROWS_BYTES)
        before += row_bytes(table, rows++);
    table->rows = rows;
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].captions.items) table->columns[i].captions.count = rows;
    return barge_prefix_sum(draft->context, rows, NULL, kept);
}

/* Leaves the element out if the part has no room for it. */
static void append_element(char *part, const char *opening, barge_text text, const char *closing) {
    char *end = part + strlen(part);
    if ((size_t)(end - part) + strlen(opening) + HTML_GROWTH * text.size + strlen(closing) >= PART_BYTES) return;
    stpcpy(barge_escape_html(stpcpy(end, opening), text), closing);
}

static barge_text whole(const char *text) { return (barge_text){.bytes = text, .size = strlen(text)}; }

typedef struct report_parts {
    const table_draft *draft;
    uint64_t kept_rows, all_rows;
    const char *facts;
} report_parts;

/* Writes any part but the rows into `part`, which starts empty. */
static void make_part(const report_parts *parts, barge_text word, char *part) {
    const barge_scores_options *options = &parts->draft->options;
    const sorted_table *table = &parts->draft->table;
    if (barge_text_equal(word, whole("title"))) {
        *barge_spell_for_html(part, whole(options->title && options->title[0] ? options->title : "Results")) = '\0';
    } else if (barge_text_equal(word, whole("summary"))) {
        for (const char *line = options->summary; line && *line; line += strspn(line, "\n")) {
            const size_t length = strcspn(line, "\n");
            append_element(part, "<li>", (barge_text){.bytes = line, .size = length}, "</li>\n");
            line += length;
        }
    } else if (barge_text_equal(word, whole("headings"))) {
        for (const sorted_column *column = table->columns; column < table->columns + table->column_count; column++) {
            const bool is_number = column->kind != CELL_TEXT && column->kind != CELL_VERTEX;
            append_element(part, is_number ? "<th class=\"number\">" : "<th>", whole(column->name), "</th>");
        }
    } else if (barge_text_equal(word, whole("facts"))) {
        barge_append(part, PART_BYTES, "{%s}", parts->facts);
    } else if (parts->kept_rows < parts->all_rows) {
        barge_append(part, PART_BYTES, "The first %" PRIu64 " of %" PRIu64 " rows.", parts->kept_rows, parts->all_rows);
    } else {
        barge_append(part, PART_BYTES, "%" PRIu64 " row%s.", parts->kept_rows, parts->kept_rows == 1 ? "" : "s");
    }
}

/* Style sheets have an @ of their own, before a word and a space. */
static const char *find_marker(const char *text, barge_text *word) {
    for (const char *at = strchr(text, '@'); at; at = strchr(at + 1, '@')) {
        *word = (barge_text){.bytes = at + 1, .size = strspn(at + 1, "abcdefghijklmnopqrstuvwxyz")};
        if (word->bytes[word->size] == '@') return at;
    }
    return NULL;
}

barge_status barge_report_write(barge_output *output, table_draft *draft, const barge_column *sort_column) {
    BARGE_SCOPED char *facts = barge_allocate_zeroed(draft->context, FACTS_BYTES, 1);
    BARGE_SCOPED char *text = barge_allocate(draft->context, sizeof page + PART_BYTES, 1);
    report_parts parts = {.draft = draft, .all_rows = draft->eligible_rows, .facts = facts};
    BARGE_TRY(barge_reduce(draft->context, &parts.all_rows, 1, BARGE_UINT64, BARGE_SUM));
    uint64_t first_row = 0;
    BARGE_TRY(drop_rows_without_room(draft, &first_row, &parts.kept_rows));
    if (sort_column) BARGE_TRY(barge_report_facts(draft, sort_column, first_row, facts));

    const char *rest = (const char *)page;
    barge_text word;
    for (const char *marker = find_marker(rest, &word); marker; marker = find_marker(rest, &word)) {
        char *part = mempcpy(text, rest, (size_t)(marker - rest));
        *part = '\0';
        const bool is_rows = barge_text_equal(word, whole("rows"));
        if (!is_rows) make_part(&parts, word, part);
        BARGE_TRY(barge_output_print(output, text));
        if (is_rows) BARGE_TRY(barge_html_rows_format.write(output, &draft->table));
        rest = word.bytes + word.size + 1;
    }
    return barge_output_print(output, rest);
}
