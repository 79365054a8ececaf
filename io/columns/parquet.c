/* The module is looked for as any library is. Barge's own programs and shared library have its folder in their run
 * path.
 */
#include "parquet.h"

#include "util/util.h"

#include <barge/memory.h>

#include <ctype.h>
#include <dlfcn.h>
#include <stdlib.h>

const parquet_calls *barge_parquet_load(barge_context *context, const char *name, barge_status failure) {
    if (barge_parquet_of_binding) {
        const parquet_calls *calls = barge_parquet_of_binding();
        if (!calls) barge_fail(context, failure, "%s: reading Parquet needs pyarrow: pip install pyarrow", name);
        return calls;
    }
    /* It stays loaded, since Arrow has global state; so a second call costs little. */
    void *module = dlopen("libbarge-parquet-" BARGE_VERSION ".so", RTLD_LAZY | RTLD_LOCAL);
    const parquet_calls *calls = module ? dlsym(module, "barge_parquet_module") : NULL;
    if (!calls)
        barge_fail(context, failure,
                   "%s: this Barge has no Parquet module (%s); install Apache Arrow, with `pip install pyarrow` or as "
                   "libparquet, and build Barge again; scripts/run does both",
                   name, dlerror());
    return calls;
}

bool barge_parquet_refuse(const parquet_input *input, const char *reason) {
    barge_fail(input->context, BARGE_ERROR_INPUT,
               "%s: this is cut short, damaged, or not Parquet that Barge can read; get the file again (%s)",
               input->name, reason);
    return false;
}

static bool refuse_error(const parquet_input *input, const barge_error *error) {
    if (error->status != BARGE_ERROR_MEMORY) return barge_parquet_refuse(input, error->message);
    barge_fail(input->context, error->status, "%s: %s", input->name, error->message);
    return false;
}

/* Undoes percent-encoding in place. */
static barge_text unescape(char *text) {
    size_t size = 0;
    for (const char *next = text; *next; next++) {
        char byte = *next;
        if (byte == '%' && isxdigit((unsigned char)next[1]) && isxdigit((unsigned char)next[2])) {
            byte = (char)strtol((const char[]){next[1], next[2], '\0'}, NULL, 16);
            next += 2;
        }
        text[size++] = byte;
    }
    text[size] = '\0';
    return (barge_text){.bytes = text, .size = size};
}

static bool has_column(const batch_list *list, const char *name) {
    for (uint32_t column = 0; column < list->column_count; column++)
        if (strcmp(list->columns[column].name, name) == 0) return true;
    return false;
}

/* Some writers store a key in the files too; that column then serves. */
static bool find_keys(parquet_input *input, const batch_list *stored, const char *folders) {
    input->key_text = barge_allocate(input->context, strlen(folders) + 1, 1);
    if (!input->key_text) return false;
    char *rest = memcpy(input->key_text, folders, strlen(folders) + 1);
    while (strchr(rest, '/') && input->key_count < MOST_PARTITION_KEYS) {
        char *value = strsep(&rest, "/");
        const char *name = unescape(strsep(&value, "=")).bytes;
        if (!value || has_column(stored, name)) continue;
        partition_key *key = &input->keys[input->key_count++];
        *key = (partition_key){.name = name, .text = unescape(value)};
        key->is_integer = barge_text_to_integer(key->text, &key->integer);
        if (strcmp(value, "__HIVE_DEFAULT_PARTITION__") == 0) key->text = (barge_text){.bytes = NULL};
    }
    return true;
}

static bool add_key(const partition_key *key, batch_list *list) {
    const barge_array value = {.name = key->name,
                               .type = key->is_integer ? BARGE_ARRAY_UINT64 : BARGE_ARRAY_TEXT,
                               .values = key->is_integer ? (const void *)&key->integer : &key->text};
    return barge_batches_add_constant(list, &value);
}

static bool open_stream(parquet_input *input, batch_list *list) {
    return barge_batches_open(list, input->context, input->name, &(barge_dataframe){.stream = &input->stream});
}

bool barge_parquet_open_schema(parquet_input *input, batch_list *list) {
    barge_error error;
    if (!input->calls->read_schema(input->file, &input->stream, &error)) return refuse_error(input, &error);
    if (!open_stream(input, list)) return false;
    for (size_t i = 0; i < input->key_count; i++)
        if (!add_key(&input->keys[i], list)) return false;
    return true;
}

bool barge_parquet_open_group(parquet_input *input, size_t group, const uint32_t *columns, size_t column_count,
                              size_t batch_rows, batch_list *list) {
    size_t stored = 0;
    while (columns && stored < column_count && columns[stored] < input->stored_columns) stored++;
    barge_error error;
    if (!input->calls->read_group(input->file, group, columns, stored, batch_rows, &input->stream, &error))
        return refuse_error(input, &error);
    if (!open_stream(input, list)) return false;
    list->is_file = true;
    for (size_t group_before = 0; group_before < group; group_before++)
        list->rows_before += rows_in_group(input, group_before);
    for (size_t i = 0; i < (columns ? column_count - stored : input->key_count); i++)
        if (!add_key(&input->keys[columns ? columns[stored + i] - input->stored_columns : i], list)) return false;
    return true;
}

bool barge_parquet_open(parquet_input *input, barge_context *context, const char *name, int descriptor,
                        const char *folders) {
    *input = (parquet_input){
        .context = context, .name = name, .calls = barge_parquet_load(context, name, BARGE_ERROR_INPUT)};
    if (!input->calls) return false;
    barge_error error;
    input->file = input->calls->open_file(descriptor, &error);
    if (!input->file) return refuse_error(input, &error);
    input->groups = input->calls->count_groups(input->file);
    for (size_t group = 0; group < input->groups; group++) input->rows += rows_in_group(input, group);
    __attribute__((cleanup(barge_batches_close))) batch_list stored = {.context = context};
    if (!barge_parquet_open_schema(input, &stored)) return false;
    input->stored_columns = stored.column_count;
    return find_keys(input, &stored, folders);
}

void barge_parquet_close(parquet_input *input) {
    if (input->file) input->calls->close_file(input->file);
    barge_free(input->key_text);
    *input = (parquet_input){.file = NULL};
}
