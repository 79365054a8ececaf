/* What the name of a file promises. Other programs go by the name, so Barge either writes that format or refuses. */
#include "output_internal.h"

#include "util/util.h"

typedef struct known_suffix {
    const char *suffix;
    unsigned contents; /* that may go under this name */
    barge_table_format table_format;
} known_suffix;

static const known_suffix own_formats[] = {
    {.suffix = ".tsv", .contents = CONTENT_TABLE | CONTENT_TEXT, .table_format = BARGE_TABLE_TSV},
    {.suffix = ".csv", .contents = CONTENT_TABLE | CONTENT_TEXT, .table_format = BARGE_TABLE_CSV},
    {.suffix = ".jsonl", .contents = CONTENT_TABLE, .table_format = BARGE_TABLE_JSON_LINES},
    {.suffix = ".ndjson", .contents = CONTENT_TABLE, .table_format = BARGE_TABLE_JSON_LINES},
    {.suffix = ".parquet", .contents = CONTENT_TABLE | CONTENT_EDGES, .table_format = BARGE_TABLE_PARQUET},
    {.suffix = ".html", .contents = CONTENT_TABLE, .table_format = BARGE_TABLE_HTML},
    {.suffix = ".htm", .contents = CONTENT_TABLE, .table_format = BARGE_TABLE_HTML},
    {.suffix = ".txt", .contents = CONTENT_TABLE | CONTENT_TEXT | CONTENT_JSON},
    {.suffix = ".json", .contents = CONTENT_JSON},
    {.suffix = ".barge", .contents = CONTENT_STORED_GRAPH}};

static const char *const foreign_suffixes[] = {
    /* Spreadsheets and documents */
    ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers", ".docx", ".doc", ".pdf", ".xml", ".yaml", ".yml", ".toml",
    ".png", ".svg", ".jpg",
    /* Tables and arrays */
    ".pq", ".arrow", ".feather", ".ipc", ".orc", ".avro", ".npy", ".npz", ".pkl", ".pickle", ".pt", ".h5", ".hdf5",
    ".nc", ".mat", ".rds", ".rdata", ".dta", ".sav", ".sqlite", ".sqlite3", ".db", ".duckdb", ".sql",
    /* Graphs */
    ".graphml", ".gexf", ".gml", ".dot", ".gv", ".mtx", ".metis",
    /* Archives, and other compression */
    ".zip", ".tar", ".tgz", ".7z", ".rar", ".lz4", ".lz", ".lzma", ".br", ".snappy", ".gzip", ".bzip2", ".zstd"};

/* Has a null suffix if the name promises nothing. A compression suffix is looked past. */
static known_suffix promise_of(const output_target *target) {
    const size_t length = strlen(target->name) - strlen(barge_compression_suffix(target->compression));
    for (size_t i = 0; i < sizeof own_formats / sizeof *own_formats; i++)
        if (ends_with_suffix(target->name, length, own_formats[i].suffix)) return own_formats[i];
    for (size_t i = 0; i < sizeof foreign_suffixes / sizeof *foreign_suffixes; i++)
        if (ends_with_suffix(target->name, length, foreign_suffixes[i]))
            return (known_suffix){.suffix = foreign_suffixes[i]};
    return (known_suffix){0};
}

barge_table_format barge_table_format_of_name(const barge_output *output) {
    const barge_table_format format = promise_of(&output->target).table_format;
    return format == BARGE_TABLE_BY_NAME ? BARGE_TABLE_TSV : format;
}

bool barge_output_names_parquet(const barge_output *output) {
    return barge_table_format_of_name(output) == BARGE_TABLE_PARQUET;
}

void barge_output_check_content(barge_output *output, output_content content) {
    if (content == CONTENT_STORED_GRAPH) barge_output_make_binary(output, "a stored graph");
    const known_suffix promise = promise_of(&output->target);
    if (promise.table_format == BARGE_TABLE_PARQUET && promise.contents & content) barge_output_check_parquet(output);
    if (!promise.suffix || promise.contents & content) return;
    char choices[BARGE_MESSAGE_BYTES] = "";
    for (size_t i = 0; i < sizeof own_formats / sizeof *own_formats; i++)
        if (own_formats[i].contents & content)
            BARGE_APPEND(choices, "%s%s", choices[0] ? " or " : "", own_formats[i].suffix);
    barge_fail(output->context, BARGE_ERROR_ARGUMENT, "%s: Barge cannot write this as a %s file; end its name with %s",
               output->target.name, promise.suffix, choices);
}

/* The delimited formats may go under each other's names, as they commonly do. */
static bool is_delimited(barge_table_format format) {
    return format == BARGE_TABLE_TSV || format == BARGE_TABLE_CSV || format == BARGE_TABLE_LDBC;
}

void barge_output_check_table(barge_output *output, barge_table_format format) {
    barge_output_check_content(output, CONTENT_TABLE);
    const known_suffix promise = promise_of(&output->target);
    if (output->target.kind == TARGET_FOLDER &&
        (format == BARGE_TABLE_HTML || promise.table_format == BARGE_TABLE_HTML))
        barge_fail(output->context, BARGE_ERROR_ARGUMENT, "%s: a report is one file, not a folder",
                   output->target.name);
    if (format == BARGE_TABLE_PARQUET) barge_output_check_parquet(output);
    if (format == BARGE_TABLE_BY_NAME || promise.table_format == BARGE_TABLE_BY_NAME) return;
    if (format == promise.table_format || (is_delimited(format) && is_delimited(promise.table_format))) return;
    barge_fail(output->context, BARGE_ERROR_ARGUMENT,
               "%s: a %s file cannot hold the output format that was asked for; change one or the other",
               output->target.name, promise.suffix);
}
