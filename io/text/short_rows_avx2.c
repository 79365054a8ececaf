/* Converts the commonest rows of an edge list, four at a time: two ids of up to eight digits, with one separator
 * between them. Each row has a 64-bit lane, which holds a whole id, so no step depends on a row's own lengths.
 *
 *     "1207 93\n"     The source is the digits with which the row's first eight bytes start.
 *                     The target is what is then left of the row, and lies at the top of its last eight bytes. */
#include "edge_kernels.h"

#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

/* Sixteen bytes of each row, with digits turned into their values. */
typedef struct row_bytes {
    __m256i first, second;
} row_bytes;

AVX2 static inline __m256i each_row(int64_t value) { return _mm256_set1_epi64x(value); }

AVX2 static inline __m256i load_two(const char *low, const char *high) {
    return _mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low) ^ _mm256_set1_epi8('0');
}

AVX2 static inline row_bytes load_rows(const char *text, size_t a, size_t b, size_t c, size_t d) {
    const __m256i even = load_two(text + a, text + c);
    const __m256i odd = load_two(text + b, text + d);
    return (row_bytes){.first = _mm256_unpacklo_epi64(even, odd), .second = _mm256_unpackhi_epi64(even, odd)};
}

/* These two give 0 for a count that is not from 0 to 63. */
AVX2 static inline __m256i shift_down(__m256i lanes, __m256i bits) { return _mm256_srlv_epi64(lanes, bits); }
AVX2 static inline __m256i shift_up(__m256i lanes, __m256i bits) { return _mm256_sllv_epi64(lanes, bits); }

/* Not 0 in each byte that is no digit. */
AVX2 static inline __m256i beyond_digits(__m256i bytes) { return _mm256_subs_epu8(bytes, _mm256_set1_epi8(9)); }

AVX2 static inline __m256i where_zero(__m256i bytes) { return _mm256_cmpeq_epi8(bytes, _mm256_setzero_si256()); }

/* Not 0 in a lane's lowest byte, if the id that starts there is empty or has a leading zero. `inside` marks its bytes.
 */
AVX2 static inline __m256i starts_badly(__m256i id, __m256i inside) {
    return ~inside | (where_zero(id) & _mm256_srli_epi64(inside, 8));
}

/* Turns each four digits into a 32-bit number. */
AVX2 static inline __m256i join_digits(__m256i digits) {
    return _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10)),
                             _mm256_set1_epi32(1 << 16 | 100));
}

/* The ids' digits are at the top of their lanes, with zeros below. */
AVX2 static inline void store_edges(__m256i sources, __m256i targets, barge_edge *edges) {
    const __m256i fours = _mm256_packus_epi32(join_digits(sources), join_digits(targets));
    const __m256i ids = _mm256_madd_epi16(fours, _mm256_set1_epi32(1 << 16 | 10000));
    _mm256_storeu2_m128i((__m128i *)&edges[2], (__m128i *)&edges[0], ids & each_row(UINT32_MAX));
    _mm256_storeu2_m128i((__m128i *)&edges[3], (__m128i *)&edges[1], _mm256_srli_epi64(ids, 32));
}

/* Writes four edges, and returns whether they are right. */
AVX2 static inline __attribute__((always_inline)) bool convert_group(const char *text, size_t start,
                                                                     const uint16_t *ends, char separator,
                                                                     bool has_return, barge_edge *edges) {
    const row_bytes head = load_rows(text, start, ends[0] + 1U, ends[1] + 1U, ends[2] + 1U);
    const row_bytes tail = load_rows(text - 16, ends[0], ends[1], ends[2], ends[3]);

    /* Subtracting 1 sets the bytes below the first that is no digit. */
    const __m256i others = ~where_zero(beyond_digits(head.first));
    const __m256i in_source = (others - each_row(1)) & ~others;
    const __m256i source_bits = _mm256_sad_epu8(in_source & _mm256_set1_epi8(8), _mm256_setzero_si256());
    const __m256i spare_source_bits = each_row(64) - source_bits;
    const __m256i after_source = shift_down(head.first, source_bits) | shift_up(head.second, spare_source_bits);

    const __m128i row_ends = _mm_loadl_epi64((const __m128i *)ends);
    const __m128i earlier_ends = _mm_insert_epi16(_mm_slli_si128(row_ends, 2), (short)(start - 1), 0);
    const __m256i row_bits = _mm256_slli_epi64(_mm256_cvtepu16_epi64(_mm_sub_epi16(row_ends, earlier_ends)), 3);
    const int bytes_beside_ids = 2 + has_return;
    const __m256i spare_target_bits = each_row(64 + 8 * bytes_beside_ids) - (row_bits - source_bits);
    __m256i last_eight = tail.second;
    if (has_return) last_eight = _mm256_slli_epi64(tail.second, 8) | _mm256_srli_epi64(tail.first, 56);
    const __m256i target = shift_down(last_eight, spare_target_bits);
    const __m256i in_target = shift_down(each_row(-1), spare_target_bits);

    store_edges(shift_up(head.first, spare_source_bits), shift_up(target, spare_target_bits), edges);

    __m256i faults = starts_badly(head.first, in_source) | starts_badly(target, in_target);
    faults |= after_source ^ each_row(separator ^ '0');
    if (has_return) faults |= _mm256_srli_epi64(tail.second, 56) ^ each_row('\r' ^ '0');
    faults = (faults & each_row(UINT8_MAX)) | beyond_digits(target);
    return _mm256_testz_si256(faults, faults);
}

AVX2 static inline __attribute__((always_inline)) size_t convert_groups(const char *text, size_t start,
                                                                        const uint16_t *ends, size_t count,
                                                                        char separator, bool has_return,
                                                                        barge_edge *edges) {
    size_t done = 0;
    while (done + SHORT_ROW_GROUP <= count &&
           convert_group(text, start, ends + done, separator, has_return, edges + done)) {
        done += SHORT_ROW_GROUP;
        start = ends[done - 1] + 1U;
    }
    return done;
}

AVX2 size_t barge_convert_short_rows_avx2(const char *text, size_t start, const uint16_t *ends, size_t count,
                                          char separator, barge_edge *edges) {
    if (count > 0 && text[ends[0] - 1] == '\r') return convert_groups(text, start, ends, count, separator, true, edges);
    return convert_groups(text, start, ends, count, separator, false, edges);
}
