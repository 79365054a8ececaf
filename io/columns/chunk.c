/* Decodes the layouts of Arrow's columnar format. Values are copied out with memcpy, since neither Arrow nor NumPy
 * promises that they are aligned. */
#include "chunk.h"

#include "util/util.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

static value_array values_of_arrow(value_type type, const struct ArrowArray *array, size_t first) {
    value_array values = {.type = type, .length = (size_t)array->length - first, .stride = type.bytes};
    if (type.kind == VALUE_OTHER || type.kind == VALUE_NULL || array->length == 0) return values;
    values.first_bit = (size_t)array->offset + first;
    values.validity = array->null_count != 0 ? array->buffers[0] : NULL;
    values.values = (const char *)array->buffers[1] + values.first_bit * type.bytes;
    values.strings = array->buffers + 2;
    return values;
}

column_chunk barge_chunk_of_arrow(column_type type, const struct ArrowArray *array, size_t first) {
    if (!has_dictionary(type)) return (column_chunk){.values = values_of_arrow(type.values, array, first)};
    return (column_chunk){.values = values_of_arrow(type.values, array->dictionary, 0),
                          .indices = values_of_arrow(type.indices, array, first)};
}

column_chunk barge_chunk_of_array(const barge_array *array, size_t rows) {
    const value_type type = barge_type_of_array(array->type);
    return (column_chunk){.values = {.type = type,
                                     .length = rows,
                                     .values = array->values,
                                     .stride = array->stride ? array->stride : (ptrdiff_t)type.bytes}};
}

#define LOAD(type, address) (*(const type *)memcpy(&(type){0}, address, sizeof(type)))

static inline const char *address_of(const value_array *values, size_t place) {
    return values->values + (ptrdiff_t)place * values->stride;
}

static inline bool bit_at(const void *bitmap, size_t bit) { return ((const uint8_t *)bitmap)[bit / 8] >> bit % 8 & 1; }

/* For integers, and for what is stored as one: decimals, times and offsets. */
static inline wide_integer stored_integer(const value_array *values, size_t place) {
    const char *at = address_of(values, place);
    const bool is_signed = values->type.kind != VALUE_UNSIGNED;
    switch (values->type.bytes) {
    case 1: return is_signed ? (wide_integer)LOAD(int8_t, at) : LOAD(uint8_t, at);
    case 2: return is_signed ? (wide_integer)LOAD(int16_t, at) : LOAD(uint16_t, at);
    case 4: return is_signed ? (wide_integer)LOAD(int32_t, at) : LOAD(uint32_t, at);
    case 8: return is_signed ? (wide_integer)LOAD(int64_t, at) : LOAD(uint64_t, at);
    default: return LOAD(wide_integer, at);
    }
}

static inline bool is_null(const value_array *values, size_t place) {
    if (values->validity) return !bit_at(values->validity, values->first_bit + place);
    if (values->type.kind == VALUE_TEXTS) return LOAD(barge_text, address_of(values, place)).bytes == NULL;
    return values->type.kind == VALUE_NULL;
}

size_t barge_cell_place(const column_chunk *chunk, size_t row) {
    size_t place = row;
    if (is_encoded(chunk)) {
        if (is_null(&chunk->indices, row)) return NULL_CELL;
        place = (size_t)stored_integer(&chunk->indices, row);
        if (place >= chunk->values.length) return NULL_CELL;
    }
    return is_null(&chunk->values, place) ? NULL_CELL : place;
}

static wide_integer power_of_ten(int exponent) {
    wide_integer power = 1;
    for (int i = 0; i < exponent; i++) power *= 10;
    return power;
}

/* IEEE 754's binary16, for which C11 has no type. */
static double half_to_double(uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(1024 + fraction, exponent - 25);
    if (exponent == 31) size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

double barge_value_number(const value_array *values, size_t place) {
    const value_type type = values->type;
    if (type.kind == VALUE_BOOLEAN) return bit_at(values->values, values->first_bit + place);
    if (type.kind != VALUE_REAL) return (double)stored_integer(values, place) / (double)power_of_ten(type.scale);
    const char *at = address_of(values, place);
    if (type.bytes == sizeof(double)) return LOAD(double, at);
    return type.bytes == sizeof(float) ? LOAD(float, at) : half_to_double(LOAD(uint16_t, at));
}

bool barge_value_integer(const value_array *values, size_t place, wide_integer *integer) {
    const value_type type = values->type;
    if (type.kind == VALUE_REAL) {
        /* From here on, two integers round to one float. */
        const double limit = type.bytes == sizeof(double) ? 0x1p53 : type.bytes == sizeof(float) ? 0x1p24 : 0x1p11;
        const double number = barge_value_number(values, place);
        if (!(fabs(number) < limit)) return false;
        *integer = (int64_t)number;
        return (double)(int64_t)number == number;
    }
    *integer = stored_integer(values, place);
    if (type.scale == 0) return true;
    const wide_integer unit = power_of_ten(type.scale), rest = *integer % unit;
    *integer /= unit;
    return rest == 0;
}

/* `integer` is in units of 10^-scale. The digits are written backwards from the buffer's end. */
static barge_text spell_decimal(wide_integer integer, int scale, cell_buffer *buffer) {
    char *const end = buffer->bytes + sizeof buffer->bytes, *start = end;
    wide_integer rest = integer;
    for (int digit = 0; rest != 0 || digit <= scale; digit++) {
        if (digit == scale && scale > 0) *--start = '.';
        *--start = (char)('0' + (integer < 0 ? -(rest % 10) : rest % 10));
        rest /= 10;
    }
    if (integer < 0) *--start = '-';
    return (barge_text){.bytes = start, .size = (size_t)(end - start)};
}

static char *spell_integer(wide_integer integer, char *text) {
    if (integer < 0) *text++ = '-';
    return barge_format_integer(text, (uint64_t)(integer < 0 ? -integer : integer));
}

barge_text barge_integer_text(wide_integer integer, cell_buffer *buffer) {
    if (integer < INT64_MIN || integer > UINT64_MAX) return spell_decimal(integer, 0, buffer);
    return (barge_text){.bytes = buffer->bytes,
                        .size = (size_t)(spell_integer(integer, buffer->bytes) - buffer->bytes)};
}

/* With the fewest digits that give the number back, so that 0.1 is not 0.10000000000000001. */
static char *spell_real(const value_array *values, size_t place, char *text) {
    wide_integer integer;
    if (barge_value_integer(values, place, &integer)) return spell_integer(integer, text);
    const double number = barge_value_number(values, place);
    const bool is_double = values->type.bytes == sizeof(double);
    for (int digits = is_double ? DBL_DIG : FLT_DIG; digits < DBL_DECIMAL_DIG; digits++) {
        char *end = barge_format_general(text, number, digits);
        double back = 0;
        barge_parse_double(text, (size_t)(end - text), &back);
        if ((is_double ? back : (float)back) == number) return end;
    }
    return barge_format_general(text, number, DBL_DECIMAL_DIG);
}

static char *spell_time(const value_array *values, size_t place, cell_buffer *buffer) {
    enum { SECONDS_PER_DAY = 86400 };
    const value_type type = values->type;
    const int64_t unit = (int64_t)power_of_ten(type.scale);
    const int64_t ticks = (int64_t)stored_integer(values, place) * (type.bytes == 4 ? SECONDS_PER_DAY : 1);
    const int64_t fraction = (ticks % unit + unit) % unit;
    const time_t seconds = ticks / unit - (ticks % unit < 0);
    struct tm time;
    if (!gmtime_r(&seconds, &time)) return spell_integer(ticks, buffer->bytes);
    snprintf(buffer->bytes, sizeof buffer->bytes, "%04lld-%02d-%02d", time.tm_year + 1900LL, time.tm_mon + 1,
             time.tm_mday);
    if (!type.is_date) BARGE_APPEND(buffer->bytes, " %02d:%02d:%02d", time.tm_hour, time.tm_min, time.tm_sec);
    if (!type.is_date && fraction != 0) BARGE_APPEND(buffer->bytes, ".%0*lld", type.scale, (long long)fraction);
    return strchr(buffer->bytes, '\0');
}

static char *spell_uuid(const char *bytes, char *text) {
    static const char hex[] = "0123456789abcdef";
    for (int i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) *text++ = '-';
        *text++ = hex[(unsigned char)bytes[i] >> 4];
        *text++ = hex[bytes[i] & 15];
    }
    return text;
}

static barge_text text_at_offset(const value_array *values, size_t place) {
    const size_t start = (size_t)stored_integer(values, place), end = (size_t)stored_integer(values, place + 1);
    /* A column of empty strings may have no buffer. */
    return (barge_text){.bytes = start == end ? "" : (const char *)values->strings[0] + start, .size = end - start};
}

/* A view is a length, and then either the string or its first 4 bytes, its buffer and its offset there. */
static barge_text text_in_view(const value_array *values, const char *view) {
    enum { LONGEST_INLINE = 12 };
    const uint32_t size = LOAD(uint32_t, view);
    if (size <= LONGEST_INLINE) return (barge_text){.bytes = view + 4, .size = size};
    const char *buffer = values->strings[LOAD(uint32_t, view + 8)];
    return (barge_text){.bytes = buffer + LOAD(uint32_t, view + 12), .size = size};
}

barge_text barge_value_text(const value_array *values, size_t place, cell_buffer *buffer) {
    char *end = buffer->bytes;
    switch (values->type.kind) {
    case VALUE_OFFSETS: return text_at_offset(values, place);
    case VALUE_VIEWS: return text_in_view(values, address_of(values, place));
    case VALUE_TEXTS: return LOAD(barge_text, address_of(values, place));
    case VALUE_FIXED: return (barge_text){.bytes = address_of(values, place), .size = values->type.bytes};
    case VALUE_DECIMAL: return spell_decimal(stored_integer(values, place), values->type.scale, buffer);
    case VALUE_UUID: end = spell_uuid(address_of(values, place), end); break;
    case VALUE_UNSIGNED:
    case VALUE_SIGNED: end = spell_integer(stored_integer(values, place), end); break;
    case VALUE_REAL: end = spell_real(values, place, end); break;
    case VALUE_TIME: end = spell_time(values, place, buffer); break;
    case VALUE_BOOLEAN: end = stpcpy(end, barge_value_number(values, place) != 0 ? "true" : "false"); break;
    case VALUE_OTHER:
    case VALUE_NULL: break;
    }
    return (barge_text){.bytes = buffer->bytes, .size = (size_t)(end - buffer->bytes)};
}

barge_text barge_cell_text(const column_chunk *chunk, size_t row, cell_buffer *buffer) {
    const size_t place = barge_cell_place(chunk, row);
    return place == NULL_CELL ? (barge_text){.bytes = NULL} : barge_value_text(&chunk->values, place, buffer);
}

/* Whether the rows have their own values, none of them null. It may also look at a few rows on either side. */
static bool are_plain(const column_chunk *chunk, size_t first, size_t count) {
    const value_array *values = &chunk->values;
    if (is_encoded(chunk)) return false;
    uint8_t valid = UINT8_MAX;
    const size_t end = barge_divide_up(values->first_bit + first + count, 8);
    for (size_t byte = (values->first_bit + first) / 8; values->validity && byte < end; byte++)
        valid &= values->validity[byte];
    return valid == UINT8_MAX;
}

__attribute__((flatten)) bool barge_cells_to_texts(const column_chunk *chunk, size_t first, size_t count,
                                                   barge_text *texts) {
    const value_array values = chunk->values;
    if (!are_plain(chunk, first, count)) return false;
    if (values.type.kind == VALUE_OFFSETS)
        for (size_t i = 0; i < count; i++) texts[i] = text_at_offset(&values, first + i);
    else if (values.type.kind == VALUE_VIEWS)
        for (size_t i = 0; i < count; i++) texts[i] = text_in_view(&values, address_of(&values, first + i));
    else if (values.type.kind == VALUE_TEXTS)
        for (size_t i = 0; i < count; i++) texts[i] = LOAD(barge_text, address_of(&values, first + i));
    else
        return false;
    return true;
}

/* It is inlined for each type, so that the loop has no branch. */
BARGE_FN bool copy_ids(value_array values, uint32_t bytes, value_kind kind, size_t count, int64_t offset,
                       uint64_t *ids) {
    values.type.bytes = bytes;
    values.type.kind = kind;
    bool is_outside = false;
    for (size_t i = 0; i < count; i++) {
        const uint64_t id = (uint64_t)stored_integer(&values, i);
        is_outside |= kind == VALUE_SIGNED ? (int64_t)id < offset : id > highest_id(offset);
        ids[2 * i] = id - (uint64_t)offset;
    }
    return !is_outside;
}

bool barge_cells_to_ids(const column_chunk *chunk, size_t first, size_t count, int64_t offset, uint64_t *ids) {
    const value_type type = chunk->values.type;
    if (!holds_numbers(type)) return false;
    if (type.kind <= VALUE_SIGNED && type.bytes >= 4 && are_plain(chunk, first, count)) {
        value_array rows = chunk->values;
        rows.values = address_of(&rows, first);
        if (type.kind == VALUE_SIGNED && type.bytes == 8) return copy_ids(rows, 8, VALUE_SIGNED, count, offset, ids);
        if (type.kind == VALUE_SIGNED) return copy_ids(rows, 4, VALUE_SIGNED, count, offset, ids);
        if (type.bytes == 8) return copy_ids(rows, 8, VALUE_UNSIGNED, count, offset, ids);
        return copy_ids(rows, 4, VALUE_UNSIGNED, count, offset, ids);
    }
    for (size_t i = 0; i < count; i++) {
        const size_t place = barge_cell_place(chunk, first + i);
        wide_integer id;
        if (place == NULL_CELL || !barge_value_integer(&chunk->values, place, &id)) return false;
        if (id < offset || id > highest_id(offset)) return false;
        ids[2 * i] = (uint64_t)(id - offset);
    }
    return true;
}

/* The commonest ends, signed and without gaps, are interleaved by vector instructions. */
#define DEFINE_INTERLEAVE(name, type)                                                                                  \
    BARGE_VECTORIZED static bool name(const char *restrict sources, const char *restrict targets, size_t count,        \
                                      int64_t offset, barge_edge *restrict edges) {                                    \
        int64_t is_below = 0;                                                                                          \
        for (size_t i = 0; i < count; i++) {                                                                           \
            const int64_t source = LOAD(type, sources + i * sizeof(type)),                                             \
                          target = LOAD(type, targets + i * sizeof(type));                                             \
            is_below |= (source < offset) | (target < offset);                                                         \
            edges[i] = (barge_edge){(uint64_t)source - (uint64_t)offset, (uint64_t)target - (uint64_t)offset};         \
        }                                                                                                              \
        return !is_below;                                                                                              \
    }
DEFINE_INTERLEAVE(interleave_int64, int64_t)
DEFINE_INTERLEAVE(interleave_int32, int32_t)

static bool are_packed(const column_chunk ends[2], uint32_t bytes, size_t first, size_t count) {
    for (const column_chunk *end = ends; end < ends + 2; end++) {
        const value_array *values = &end->values;
        if (values->type.kind != VALUE_SIGNED || values->type.bytes != bytes || values->stride != bytes) return false;
        if (!are_plain(end, first, count)) return false;
    }
    return true;
}

bool barge_cells_to_edges(const column_chunk ends[2], size_t first, size_t count, int64_t offset, barge_edge *edges) {
    const value_array *sources = &ends[0].values, *targets = &ends[1].values;
    if (are_packed(ends, sizeof(int64_t), first, count))
        return interleave_int64(address_of(sources, first), address_of(targets, first), count, offset, edges);
    if (are_packed(ends, sizeof(int32_t), first, count))
        return interleave_int32(address_of(sources, first), address_of(targets, first), count, offset, edges);
    return barge_cells_to_ids(&ends[0], first, count, offset, (uint64_t *)edges) &&
           barge_cells_to_ids(&ends[1], first, count, offset, (uint64_t *)edges + 1);
}

bool barge_cells_to_weights(const column_chunk *chunk, size_t first, size_t count, double *weights) {
    const value_array values = chunk->values;
    if (!holds_numbers(values.type) && values.type.kind != VALUE_BOOLEAN) return false;
    const bool is_plain = are_plain(chunk, first, count);
    if (is_plain && values.type.kind == VALUE_REAL && values.type.bytes == sizeof(double)) {
        for (size_t i = 0; i < count; i++) weights[i] = LOAD(double, address_of(&values, first + i));
    } else if (is_plain && values.type.kind == VALUE_REAL && values.type.bytes == sizeof(float)) {
        for (size_t i = 0; i < count; i++) weights[i] = LOAD(float, address_of(&values, first + i));
    } else if (is_plain && values.type.kind == VALUE_SIGNED) {
        for (size_t i = 0; i < count; i++) weights[i] = (double)(int64_t)stored_integer(&values, first + i);
    } else {
        for (size_t i = 0; i < count; i++) {
            const size_t place = barge_cell_place(chunk, first + i);
            weights[i] = place == NULL_CELL ? NAN : barge_value_number(&values, place);
        }
    }
    bool are_fit = true;
    for (size_t i = 0; i < count; i++) are_fit &= weights[i] >= 0 && weights[i] <= DBL_MAX;
    return are_fit;
}
