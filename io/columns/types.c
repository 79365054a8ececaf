/* Reads the format strings of Arrow's C data interface. */
#include "types.h"

#include <barge/detail/numbers.h>

#include <stdlib.h>

typedef struct known_format {
    const char *format; /* its start */
    value_type type;
} known_format;

/* The types of plain arrays come first, each at its own number. */
static const known_format formats[] = {
    [BARGE_ARRAY_UINT64] = {"L", {.kind = VALUE_UNSIGNED, .bytes = 8, .described = "integers"}},
    [BARGE_ARRAY_UINT32] = {"I", {.kind = VALUE_UNSIGNED, .bytes = 4, .described = "integers"}},
    [BARGE_ARRAY_UINT16] = {"S", {.kind = VALUE_UNSIGNED, .bytes = 2, .described = "integers"}},
    [BARGE_ARRAY_UINT8] = {"C", {.kind = VALUE_UNSIGNED, .bytes = 1, .described = "integers"}},
    [BARGE_ARRAY_INT64] = {"l", {.kind = VALUE_SIGNED, .bytes = 8, .described = "integers"}},
    [BARGE_ARRAY_INT32] = {"i", {.kind = VALUE_SIGNED, .bytes = 4, .described = "integers"}},
    [BARGE_ARRAY_INT16] = {"s", {.kind = VALUE_SIGNED, .bytes = 2, .described = "integers"}},
    [BARGE_ARRAY_INT8] = {"c", {.kind = VALUE_SIGNED, .bytes = 1, .described = "integers"}},
    [BARGE_ARRAY_DOUBLE] = {"g", {.kind = VALUE_REAL, .bytes = 8, .described = "floats"}},
    [BARGE_ARRAY_FLOAT] = {"f", {.kind = VALUE_REAL, .bytes = 4, .described = "floats"}},
    [BARGE_ARRAY_TEXT] = {"U", {.kind = VALUE_OFFSETS, .bytes = 8, .described = "strings"}},
    {"u", {.kind = VALUE_OFFSETS, .bytes = 4, .described = "strings"}},
    {"Z", {.kind = VALUE_OFFSETS, .bytes = 8, .described = "strings"}},
    {"z", {.kind = VALUE_OFFSETS, .bytes = 4, .described = "strings"}},
    {"vu", {.kind = VALUE_VIEWS, .bytes = 16, .described = "strings"}},
    {"vz", {.kind = VALUE_VIEWS, .bytes = 16, .described = "strings"}},
    {"w:", {.kind = VALUE_FIXED, .described = "strings"}},
    {"e", {.kind = VALUE_REAL, .bytes = 2, .described = "floats"}},
    {"d:", {.kind = VALUE_DECIMAL, .described = "decimals"}},
    {"b", {.kind = VALUE_BOOLEAN, .described = "booleans"}},
    {"n", {.kind = VALUE_NULL, .described = "only nulls"}},
    {"tdD", {.kind = VALUE_TIME, .bytes = 4, .is_date = true, .described = "dates"}},
    {"tdm", {.kind = VALUE_TIME, .bytes = 8, .scale = 3, .is_date = true, .described = "dates"}},
    {"tss", {.kind = VALUE_TIME, .bytes = 8, .scale = 0, .described = "timestamps"}},
    {"tsm", {.kind = VALUE_TIME, .bytes = 8, .scale = 3, .described = "timestamps"}},
    {"tsu", {.kind = VALUE_TIME, .bytes = 8, .scale = 6, .described = "timestamps"}},
    {"tsn", {.kind = VALUE_TIME, .bytes = 8, .scale = 9, .described = "timestamps"}},
    {"t", {.described = "times of day or durations"}},
    {"+s", {.described = "structs"}},
    {"+m", {.described = "maps"}},
    {"+u", {.described = "unions"}},
    {"+r", {.described = "run-end encoded values"}},
    {"+", {.described = "lists"}}};

/* `parameters` are "precision,scale" and perhaps ",bits". */
static value_type decimal_type(value_type type, const char *parameters) {
    enum { USUAL_BITS = 128, MOST_DIGITS = 38 };
    const char *scale_text = strchr(parameters, ',');
    char *end = NULL;
    const long scale = scale_text ? strtol(scale_text + 1, &end, 10) : -1;
    const long bits = end && *end == ',' ? strtol(end + 1, NULL, 10) : USUAL_BITS;
    if (scale < 0 || scale > MOST_DIGITS || (bits != 32 && bits != 64 && bits != USUAL_BITS))
        return (value_type){.described = "decimals of more than 38 digits or with a negative scale"};
    type.scale = (int)scale;
    type.bytes = (uint32_t)bits / 8;
    return type;
}

/* Metadata is a count of pairs, and then each key and value behind its length. */
static bool is_uuid(const char *metadata) {
    static const char extension[] = "arrow.uuid";
    int32_t pairs = 0;
    if (metadata) memcpy(&pairs, metadata, sizeof pairs);
    size_t at = sizeof pairs;
    for (int32_t i = 0; i < 2 * pairs; i++) {
        uint32_t size;
        memcpy(&size, metadata + at, sizeof size);
        at += sizeof size;
        if (size == strlen(extension) && memcmp(metadata + at, extension, size) == 0) return true;
        at += size;
    }
    return false;
}

static value_type type_of_schema(const struct ArrowSchema *schema) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        const size_t length = strlen(formats[i].format);
        if (strncmp(schema->format, formats[i].format, length) != 0) continue;
        value_type type = formats[i].type;
        if (type.kind == VALUE_DECIMAL) return decimal_type(type, schema->format + length);
        if (type.kind != VALUE_FIXED) return type;
        type.bytes = (uint32_t)strtoul(schema->format + length, NULL, 10);
        if (type.bytes == 16 && is_uuid(schema->metadata)) type.kind = VALUE_UUID;
        return type;
    }
    return (value_type){.described = "values of an unknown type"};
}

column_type barge_type_of_arrow(const struct ArrowSchema *schema) {
    if (!schema->dictionary) return (column_type){.values = type_of_schema(schema)};
    if (schema->dictionary->dictionary) return (column_type){.values = {.described = "nested dictionaries"}};
    return (column_type){.values = type_of_schema(schema->dictionary), .indices = type_of_schema(schema)};
}

value_type barge_type_of_array(barge_array_type type) {
    if (type != BARGE_ARRAY_TEXT) return formats[type].type;
    return (value_type){.kind = VALUE_TEXTS, .bytes = sizeof(barge_text), .described = "strings"};
}

const char *barge_arrow_format(barge_array_type type) { return formats[type].format; }

static barge_array_type array_type_of(value_kind kind, uint64_t bytes) {
    unsigned type = 0;
    while (formats[type].type.kind != kind || formats[type].type.bytes != bytes) type++;
    return (barge_array_type)type;
}

unsigned barge_id_types(value_type type) {
    if (holds_text(type)) return 1U << BARGE_ARRAY_TEXT;
    if (type.kind == VALUE_DECIMAL) return 1U << BARGE_ARRAY_INT64;
    if (type.kind == VALUE_REAL) return 1U << array_type_of(VALUE_REAL, barge_max(type.bytes, sizeof(float)));
    return holds_numbers(type) ? 1U << array_type_of(type.kind, type.bytes) : 0;
}

barge_array_type barge_common_id_type(unsigned types, bool has_negative_ids) {
    if (types == 0) return BARGE_ARRAY_INT64;
    if (types >> BARGE_ARRAY_TEXT) return BARGE_ARRAY_TEXT;
    if (types == 1U << BARGE_ARRAY_FLOAT) return BARGE_ARRAY_FLOAT;
    if (types >> BARGE_ARRAY_DOUBLE && types % (1U << BARGE_ARRAY_DOUBLE) == 0) return BARGE_ARRAY_DOUBLE;
    /* Beside integers, whole floats count as integers too, since a double could not hold them all. */
    uint64_t signed_bytes = types >> BARGE_ARRAY_DOUBLE ? sizeof(int64_t) : 0, unsigned_bytes = 0;
    for (unsigned type = 0; type < BARGE_ARRAY_DOUBLE; type++) {
        uint64_t *widest = formats[type].type.kind == VALUE_SIGNED ? &signed_bytes : &unsigned_bytes;
        if (types >> type & 1) *widest = barge_max(*widest, formats[type].type.bytes);
    }
    if (signed_bytes == 0) return array_type_of(VALUE_UNSIGNED, unsigned_bytes);
    if (unsigned_bytes == sizeof(uint64_t)) return has_negative_ids ? BARGE_ARRAY_INT64 : BARGE_ARRAY_UINT64;
    return array_type_of(VALUE_SIGNED, barge_max(signed_bytes, 2 * unsigned_bytes));
}
