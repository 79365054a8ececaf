#include "edge_kernels.h"

#include "util/util.h"

#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt")))

AVX2 static inline __m256i load(const char *text) { return _mm256_loadu_si256((const __m256i *)text); }

AVX2 static inline uint32_t where_equal(__m256i bytes, char wanted) {
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(wanted)));
}

/* Moves `low` to the least signed byte, so that one signed compare tests both ends. */
AVX2 static inline uint32_t where_outside(__m256i bytes, char low, char high) {
    const __m256i shifted = _mm256_add_epi8(bytes, _mm256_set1_epi8((char)(-128 - low)));
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpgt_epi8(shifted, _mm256_set1_epi8((char)(-128 + high - low))));
}

/* Appends where the bits of `found` are, for the 64 bytes from `at` of which `left` count, and returns the new end. It
 * writes `run` places without asking how many there are, since that branch cannot be predicted. */
AVX2 static inline uint16_t *list_bits(uint64_t found, size_t at, size_t left, size_t run, uint16_t *places) {
    if (left < 64) found = _bzhi_u64(found, (unsigned)left);
    uint16_t *end = places + __builtin_popcountll(found);
    volatile uint16_t *next = places; /* or GCC packs the places into a vector, which is slower than storing each */
    do {
        for (size_t i = 0; i < run; i++, found = _blsr_u64(found)) *next++ = (uint16_t)(at + _tzcnt_u64(found));
    } while (found);
    return end;
}

AVX2 size_t barge_find_lines_avx2(const char *text, size_t bytes, char line_end, uint16_t *ends) {
    enum { USUAL_LINES = 6 };
    uint16_t *next = ends;
    for (size_t at = 0; at < bytes; at += 64) {
        const uint64_t low = where_equal(load(text + at), line_end), high = where_equal(load(text + at + 32), line_end);
        next = list_bits(low | high << 32, at, bytes - at, USUAL_LINES, next);
    }
    return (size_t)(next - ends);
}

AVX2 static inline uint64_t where_any(__m256i bytes, const char wanted[MARK_KINDS]) {
    __m256i found = _mm256_setzero_si256();
    for (size_t i = 0; i < MARK_KINDS; i++)
        found = _mm256_or_si256(found, _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(wanted[i])));
    return (uint32_t)_mm256_movemask_epi8(found);
}

AVX2 size_t barge_find_marks_avx2(const char *text, size_t bytes, const char wanted[MARK_KINDS], uint16_t *marks) {
    enum { USUAL_MARKS = 4 };
    const char kinds[MARK_KINDS] = {wanted[0], wanted[1], wanted[2], wanted[3]}; /* which `marks` cannot overwrite */
    uint16_t *next = marks;
    for (size_t at = 0; at < bytes; at += 64) {
        const uint64_t low = where_any(load(text + at), kinds), high = where_any(load(text + at + 32), kinds);
        next = list_bits(low | high << 32, at, bytes - at, USUAL_MARKS, next);
    }
    return (size_t)(next - marks);
}

/* Converts the digits before `source_end` and before `target_end` at once, one id in each half of a vector. */
AVX2 static inline void convert_ids(const char *source_end, size_t source_digits, const char *target_end,
                                    size_t target_digits, barge_edge *edge) {
    static const char digit_masks[32] = {0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,  0,
                                         15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15};
    const __m256i digits =
        _mm256_and_si256(_mm256_loadu2_m128i((const __m128i *)(target_end - 16), (const __m128i *)(source_end - 16)),
                         _mm256_loadu2_m128i((const __m128i *)(digit_masks + target_digits),
                                             (const __m128i *)(digit_masks + source_digits)));
    const __m256i twos = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    const __m256i fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
    const __m256i eights = _mm256_madd_epi16(_mm256_packus_epi32(fours, fours), _mm256_set1_epi32(1 << 16 | 10000));
    const __m128i both = _mm256_castsi256_si128(_mm256_permute4x64_epi64(eights, 2 << 2));
    _mm_storeu_si128((__m128i *)edge,
                     _mm_add_epi64(_mm_mul_epu32(both, _mm_set1_epi64x(100000000)), _mm_srli_epi64(both, 32)));
}

/* Whether `rest`, from the separator after the ids, is the right number of fields of digits, '-', '.' and '/'. */
AVX2 static inline bool is_plain_rest(const char *rest, size_t length, row_shape shape) {
    if (length > 32) return false;
    const uint32_t inside = _bzhi_u32(~0U, (unsigned)length);
    const uint32_t separators = where_equal(load(rest), shape.separator) & inside;
    const uint32_t others = where_outside(load(rest), '-', '9') & inside;
    return separators == others && (separators & 1) && (uint32_t)__builtin_popcount(separators) == shape.columns - 2 &&
           (separators & ~((inside & ~separators) >> 1)) == 0;
}

/* The same where fields may hold any text but quotes. */
AVX2 static inline bool is_unquoted_rest(const char *rest, size_t length, row_shape shape) {
    uint32_t separators = 0;
    uint32_t quotes = 0;
    for (size_t at = 0; at < length; at += 32) {
        const uint32_t inside = _bzhi_u32(~0U, (unsigned)(length - at < 32 ? length - at : 32));
        separators += (uint32_t)__builtin_popcount(where_equal(load(rest + at), shape.separator) & inside);
        quotes |= where_equal(load(rest + at), '"') & inside;
    }
    return *rest == shape.separator && separators == shape.columns - 2 && quotes == 0;
}

AVX2 static inline bool is_usual_rest(const char *rest, size_t length, row_shape shape) {
    if (shape.columns <= 2) return length == 0;
    return shape.is_between_blanks ? is_plain_rest(rest, length, shape) : is_unquoted_rest(rest, length, shape);
}

/* Adds the up to four digits that come before an id's last sixteen. */
AVX2 static inline bool add_leading_digits(const char *end, size_t digits, uint64_t *id) {
    uint32_t four;
    memcpy(&four, end - 20, sizeof four);
    four &= (uint32_t)(0x0f0f0f0f00000000U >> 8 * (digits > 16 ? digits - 16 : 0));
    four = (four * 10 + (four >> 8)) & 0x00ff00ffU;
    uint64_t leading = (four * 100 + (four >> 16)) & 0xffffU;
    return !__builtin_mul_overflow(leading, 10000000000000000U, &leading) && !__builtin_add_overflow(*id, leading, id);
}

/* Returns where the ids end, or 0 if the row does not start with two. */
AVX2 static inline size_t convert_long_ids(const char *row, char separator, barge_edge *edge) {
    const uint64_t others = where_outside(load(row), '0', '9') | (uint64_t)where_outside(load(row + 32), '0', '9')
                                                                     << 32;
    const size_t source_digits = _tzcnt_u64(others), target_end = _tzcnt_u64(_blsr_u64(others)),
                 target_digits = target_end - source_digits - 1;
    if (source_digits - 1 >= 20 || target_digits - 1 >= 20 || row[source_digits] != separator ||
        (row[0] == '0' && source_digits > 1) || (row[source_digits + 1] == '0' && target_digits > 1))
        return 0;
    convert_ids(row + source_digits, source_digits < 16 ? source_digits : 16, row + target_end,
                target_digits < 16 ? target_digits : 16, edge);
    return add_leading_digits(row + source_digits, source_digits, &edge->source) &&
                   add_leading_digits(row + target_end, target_digits, &edge->target)
               ? target_end
               : 0;
}

AVX2 static inline size_t convert_two_ids(const char *row, char separator, barge_edge *edge) {
    const __m256i bytes = load(row);
    const uint32_t others = where_outside(bytes, '0', '9');
    const size_t source_end = _tzcnt_u32(others), target_end = _tzcnt_u32(_blsr_u32(others));
    const size_t target_digits = target_end - source_end - 1;
    const uint32_t leading_zeros = where_equal(bytes, '0') & ~(others >> 1) & ((others & -others) << 1 | 1);
    if (__builtin_expect(source_end - 1 >= 15 || target_digits - 1 >= 15, 0))
        return convert_long_ids(row, separator, edge);
    convert_ids(row + source_end, source_end, row + target_end, target_digits, edge);
    return row[source_end] == separator && !leading_zeros ? target_end : 0;
}

/* `rest` starts with the separator before the weight. */
AVX2 static inline bool convert_weight(const char *rest, size_t length, row_shape shape, double *weight) {
    const __m256i bytes = load(rest + 1);
    const uint32_t beyond_row = ~_bzhi_u32(~0U, (unsigned)(length < 33 ? length - 1 : 32));
    const size_t size = _tzcnt_u32(where_equal(bytes, shape.separator) | beyond_row);
    const bool is_known_plain = shape.is_between_blanks;
    if (!is_known_plain && (size - 1 >= 31 || _tzcnt_u32(where_outside(bytes, '-', '9')) < size)) return false;
    if (_tzcnt_u32(where_outside(bytes, '0', '9')) < size || size > 15)
        return shape.takes_points && barge_parse_double(rest + 1, size, weight) && *weight >= 0;
    barge_edge whole;
    convert_ids(rest + 1 + size, size, rest + 1 + size, size, &whole);
    *weight = (double)(int64_t)whole.source;
    return true;
}

AVX2 static inline __attribute__((always_inline)) size_t convert_rows(const char *text, size_t start,
                                                                      const uint16_t *ends, size_t count,
                                                                      row_shape shape, barge_edge *edges,
                                                                      double *weights) {
    for (size_t i = 0; i < count; start = ends[i++] + 1U) {
        if (shape.prefix && (text[start] != shape.prefix || text[start + 1] != ' ')) return i;
        const char *row = text + start + (shape.prefix ? 2 : 0);
        const size_t length = (size_t)(text + ends[i] - row) - (text[ends[i] - 1] == '\r');
        const size_t ids = convert_two_ids(row, shape.separator, &edges[i]);
        if (ids == 0 || !is_usual_rest(row + ids, length - ids, shape)) return i;
        if (weights && !convert_weight(row + ids, length - ids, shape, &weights[i])) return i;
    }
    return count;
}

AVX2 size_t barge_convert_rows_avx2(const char *text, size_t start, const uint16_t *ends, size_t count, row_shape shape,
                                    barge_edge *edges, double *weights) {
    // NOLINTBEGIN(bugprone-branch-clone): each gets a loop that knows the answer
    if (shape.columns > 2 && !shape.is_between_blanks)
        return convert_rows(text, start, ends, count, shape, edges, weights);
    if (shape.columns > 2 || shape.prefix) return convert_rows(text, start, ends, count, shape, edges, weights);
    // NOLINTEND(bugprone-branch-clone)
    /* Where one row has a long id, those after it are likely to, so they go one by one too. */
    const size_t done = barge_convert_short_rows_avx2(text, start, ends, count, shape.separator, edges);
    if (done > 0) start = ends[done - 1] + 1U;
    const row_shape pairs = {.separator = shape.separator, .columns = 2};
    return done + convert_rows(text, start, ends + done, count - done, pairs, edges + done, NULL);
}
