/* The table formats that have a line of text for each row: TSV, CSV, LDBC, JSON Lines and the rows of the report. They
 * differ only in a few strings, and in how they spell a name. */
#include "sorted_table.h"

#include "score_key.h"
#include "table_names.h"
#include "util/util.h"

#include <barge/memory.h>

enum {
    PIECE_CELLS = 32768,                /* so that a piece's text stays in a core's cache until it is written */
    BATCHED_COLUMNS = 8,                /* whose batches fit the stack; further ones go cell by cell */
    CELL_BYTES = DOUBLE_TEXT_BYTES + 2, /* a number with its sign, an id in quotes, or the quoting of a name */
    PUNCTUATION_BYTES = 5               /* around a cell: a separator or a tag, and a colon or the row's end */
};

typedef struct dialect {
    char separator;
    bool has_header;
    bool is_json; /* a row is an object, with the columns' names as keys */
    bool is_html; /* each cell opens with a tag, which closes the one before */
    spelling_fn *spell;
    size_t growth; /* the most bytes that `spell` writes for one */
    const char *infinity, *minus_infinity, *not_a_number, *empty_text;
} dialect;

typedef struct text_table {
    const sorted_table *table;
    const dialect *dialect;
    const barge_text *headings; /* by column, as they are spelled */
    size_t piece_rows;
} text_table;

static inline char *format_real(const text_table *work, char *text, uint64_t key) {
    if (key == KEY_OF_ZERO) return stpcpy(text, "0");
    if (key == KEY_OF_INFINITY) return stpcpy(text, work->dialect->infinity);
    if (key == KEY_OF_MINUS_INFINITY) return stpcpy(text, work->dialect->minus_infinity);
    if (key == KEY_OF_NAN) return stpcpy(text, work->dialect->not_a_number);
    return barge_score_key_format(text, key, work->table->digits);
}

static inline char *format_signed(char *text, uint64_t key) {
    if (key >= KEY_OF_ZERO) return barge_format_integer(text, key - KEY_OF_ZERO);
    *text = '-';
    return barge_format_integer(text + 1, KEY_OF_ZERO - key);
}

/* A vertex without a label goes by its id, which is then text like the rest of its column. */
static char *format_caption(const text_table *work, char *text, barge_text caption, uint64_t id) {
    if (caption.size > 0) return work->dialect->spell(text, caption);
    char digits[BARGE_INTEGER_DIGITS];
    const char *end = barge_format_integer(digits, id);
    return work->dialect->spell(text, (barge_text){.bytes = digits, .size = (size_t)(end - digits)});
}

static inline char *format_cell(const text_table *work, char *text, const sorted_column *column, size_t row) {
    if (column->kind == CELL_TEXT) {
        const barge_text cell = column->captions.items[row];
        return cell.size > 0 ? work->dialect->spell(text, cell) : stpcpy(text, work->dialect->empty_text);
    }
    const uint64_t key = key_at(column, row);
    if (column->kind == CELL_REAL) return format_real(work, text, key);
    if (column->kind == CELL_SIGNED) return format_signed(text, key);
    if (column->captions.items) return format_caption(work, text, column->captions.items[row], key);
    return barge_format_integer(text, key);
}

/* The numbers of a batch of rows, whose digits have been found together, in vector instructions. */
typedef struct column_batch {
    uint64_t keys[KEY_BATCH];
    union {
        uint64_t digits[KEY_BATCH]; /* of integers that have at most eight */
        short_texts texts;          /* of reals */
    };
} column_batch;

typedef enum batch_kind { NOT_IN_BATCHES, BATCH_OF_INTEGERS, BATCH_OF_REALS } batch_kind;

static batch_kind batch_kind_of(const sorted_table *table, size_t index) {
    const sorted_column *column = &table->columns[index];
    if (index >= BATCHED_COLUMNS || column->captions.items) return NOT_IN_BATCHES;
    if (column->kind == CELL_VERTEX || column->kind == CELL_UNSIGNED) return BATCH_OF_INTEGERS;
    return column->kind == CELL_REAL ? BATCH_OF_REALS : NOT_IN_BATCHES;
}

BARGE_VECTORIZED static void spread_all(const uint64_t *restrict numbers, size_t count, uint64_t *restrict digits) {
    for (size_t i = 0; i < count; i++) digits[i] = barge_spread_digits((uint32_t)numbers[i]);
}

static void prepare_batch(const sorted_table *table, size_t index, size_t first, size_t count, column_batch *batch) {
    const batch_kind kind = batch_kind_of(table, index);
    if (kind == NOT_IN_BATCHES) return;
    const sorted_column column = table->columns[index];
    for (size_t i = 0; i < count; i++) batch->keys[i] = key_at(&column, first + i);
    if (kind == BATCH_OF_INTEGERS)
        spread_all(batch->keys, count, batch->digits);
    else
        barge_score_keys_format(batch->keys, count, table->digits, &batch->texts);
}

static inline char *format_batched_integer(char *text, const column_batch *batch, size_t i) {
    return batch->keys[i] < BARGE_EIGHT_DIGITS ? barge_format_digits(text, batch->digits[i])
                                               : barge_format_integer(text, batch->keys[i]);
}

static inline char *format_batched_real(const text_table *work, char *text, const column_batch *batch, size_t i) {
    if (batch->texts.sizes[0][i] == 0) return format_real(work, text, batch->keys[i]);
    for (size_t part = 0; part < TEXT_PARTS; part++) {
        memcpy(text, &batch->texts.parts[part][i], sizeof(uint64_t));
        text += batch->texts.sizes[part][i];
    }
    return text;
}

static char *format_rows(const text_table *work, char *text, const column_batch *batches, size_t first, size_t count) {
    /* Copies, since the compiler must assume that writing text changes anything behind a pointer. */
    const sorted_table table = *work->table;
    const char separator = work->dialect->separator;
    const bool is_json = work->dialect->is_json, is_html = work->dialect->is_html;
    for (size_t i = 0; i < count; i++) {
        if (is_json) *text++ = '{';
        if (is_html) text = stpcpy(text, "<tr>");
        for (size_t column = 0; column < table.column_count; column++) {
            if (is_html)
                text = stpcpy(text, "<td>");
            else if (column > 0)
                *text++ = separator;
            if (is_json) {
                text = mempcpy(text, work->headings[column].bytes, work->headings[column].size);
                *text++ = ':';
            }
            switch (batch_kind_of(&table, column)) {
            case BATCH_OF_INTEGERS: text = format_batched_integer(text, &batches[column], i); break;
            case BATCH_OF_REALS: text = format_batched_real(work, text, &batches[column], i); break;
            case NOT_IN_BATCHES: text = format_cell(work, text, &table.columns[column], first + i); break;
            }
        }
        if (is_json) *text++ = '}';
        *text++ = '\n';
    }
    return text;
}

/* The usual table, of ids and scores between separators, needs none of the questions that format_rows asks of a cell.
 */
static char *format_ids_and_scores(const text_table *work, char *text, const column_batch *batches, size_t count) {
    const char separator = work->dialect->separator;
    for (size_t i = 0; i < count; i++) {
        text = format_batched_integer(text, &batches[0], i);
        *text++ = separator;
        text = format_batched_real(work, text, &batches[1], i);
        *text++ = '\n';
    }
    return text;
}

static char *format_piece(uint64_t piece, char *text, void *user) {
    const text_table *work = user;
    const sorted_table *table = work->table;
    const bool is_usual = table->column_count == 2 && !work->dialect->is_json && !work->dialect->is_html &&
                          batch_kind_of(table, 0) == BATCH_OF_INTEGERS && batch_kind_of(table, 1) == BATCH_OF_REALS;
    const size_t end = barge_min((piece + 1) * work->piece_rows, table->rows);
    column_batch batches[BATCHED_COLUMNS] = {0};
    for (size_t first = piece * work->piece_rows; first < end; first += KEY_BATCH) {
        const size_t count = barge_min(end - first, KEY_BATCH);
        for (size_t column = 0; column < barge_min(table->column_count, BATCHED_COLUMNS); column++)
            prepare_batch(table, column, first, count, &batches[column]);
        text = is_usual ? format_ids_and_scores(work, text, batches, count)
                        : format_rows(work, text, batches, first, count);
    }
    return text;
}

static size_t largest_piece(const barge_context *context, const text_table *work) {
    const sorted_table *table = work->table;
    size_t row_bytes = PUNCTUATION_BYTES;
    for (size_t column = 0; column < table->column_count; column++)
        row_bytes += CELL_BYTES + PUNCTUATION_BYTES + (work->dialect->is_json ? work->headings[column].size : 0);
    size_t most_caption_bytes = 0, captions_in_all = 0;
    for (size_t column = 0; column < table->column_count; column++)
        captions_in_all += table->columns[column].captions.count;
#pragma omp parallel for schedule(static) reduction(max                                                                \
                                                    : most_caption_bytes)                                              \
    num_threads(barge_team(context, captions_in_all))
    for (size_t first = 0; first < table->rows; first += work->piece_rows) {
        size_t caption_bytes = 0;
        for (size_t column = 0; column < table->column_count; column++) {
            const barge_text_list *captions = &table->columns[column].captions;
            for (size_t row = first; row < barge_min(first + work->piece_rows, captions->count); row++)
                caption_bytes += captions->items[row].size;
        }
        most_caption_bytes = barge_max(most_caption_bytes, caption_bytes);
    }
    return barge_min(table->rows, work->piece_rows) * row_bytes + most_caption_bytes * work->dialect->growth;
}

static barge_status write_text(barge_output *output, const sorted_table *table, const dialect *chosen) {
    barge_context *context = output->context;
    size_t header_bytes = 1;
    for (size_t column = 0; column < table->column_count; column++)
        header_bytes += strlen(table->columns[column].name) * chosen->growth + MOST_QUOTING_BYTES + 1;
    BARGE_SCOPED char *header = barge_allocate(context, header_bytes, 1);
    BARGE_SCOPED barge_text *headings = barge_allocate(context, table->column_count, sizeof *headings);
    BARGE_TRY(barge_agree(context, "writing a table"));

    char *start = header;
    for (size_t column = 0; column < table->column_count; column++) {
        const char *name = table->columns[column].name;
        char *end = chosen->spell(start, (barge_text){.bytes = name, .size = strlen(name)});
        headings[column] = (barge_text){.bytes = start, .size = (size_t)(end - start)};
        *end = (char)(column + 1 < table->column_count ? chosen->separator : '\n');
        start = end + 1;
    }
    *start = '\0';
    if (chosen->has_header) BARGE_TRY(barge_output_print(output, header));

    text_table work = {.table = table,
                       .dialect = chosen,
                       .headings = headings,
                       .piece_rows = barge_divide_up(PIECE_CELLS, barge_max(table->column_count, 1))};
    const uint64_t pieces = barge_divide_up(table->rows, work.piece_rows);
    return barge_output_write(output, pieces, largest_piece(context, &work), format_piece, &work);
}

static dialect delimited(char separator, spelling_fn *spell) {
    return (dialect){.separator = separator,
                     .has_header = true,
                     .spell = spell,
                     .growth = 2,
                     .infinity = "infinity",
                     .minus_infinity = "-infinity",
                     .not_a_number = "nan",
                     .empty_text = separator == ' ' ? "\"\"" : ""};
}

static barge_status write_tsv(barge_output *output, const sorted_table *table) {
    const dialect tsv = delimited('\t', barge_spell_for_tsv);
    return write_text(output, table, &tsv);
}

static barge_status write_csv(barge_output *output, const sorted_table *table) {
    const dialect csv = delimited(',', barge_spell_for_csv);
    return write_text(output, table, &csv);
}

static barge_status write_ldbc(barge_output *output, const sorted_table *table) {
    dialect ldbc = delimited(' ', barge_spell_between_blanks);
    ldbc.has_header = false;
    return write_text(output, table, &ldbc);
}

/* JSON has only finite numbers. */
static barge_status write_json_lines(barge_output *output, const sorted_table *table) {
    const dialect json = {.separator = ',',
                          .is_json = true,
                          .spell = barge_spell_for_json,
                          .growth = 6,
                          .infinity = "null",
                          .minus_infinity = "null",
                          .not_a_number = "null",
                          .empty_text = "\"\""};
    return write_text(output, table, &json);
}

static barge_status write_html_rows(barge_output *output, const sorted_table *table) {
    dialect html = delimited('\t', barge_spell_for_html);
    html.has_header = false;
    html.is_html = true;
    html.growth = HTML_GROWTH;
    return write_text(output, table, &html);
}

const table_format barge_html_rows_format = {.extension = "html", .write = write_html_rows};
const table_format barge_tsv_format = {.extension = "tsv", .write = write_tsv};
const table_format barge_csv_format = {.extension = "csv", .write = write_csv};
const table_format barge_ldbc_format = {.extension = "txt", .write = write_ldbc};
const table_format barge_json_lines_format = {.extension = "jsonl", .write = write_json_lines};
