#include "edge_kernels.h"

#include <immintrin.h>

__attribute__((target("avx512bw,avx512vl,avx512vbmi2,bmi2,popcnt"))) size_t
barge_find_lines_avx512(const char *text, size_t bytes, char line_end, uint16_t *ends) {
    const __m512i wanted = _mm512_set1_epi8(line_end);
    const __m512i offsets =
        _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
                         0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    size_t count = 0;
    for (size_t at = 0; at < bytes; at += 64) {
        uint64_t found = _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(text + at), wanted);
        if (bytes - at < 64) found = _bzhi_u64(found, (unsigned)(bytes - at));
        const __m512i packed = _mm512_maskz_compress_epi8(found, offsets), base = _mm512_set1_epi16((short)at);
        const size_t more = (size_t)__builtin_popcountll(found);
        _mm256_storeu_si256(
            (__m256i *)(ends + count),
            _mm256_add_epi16(_mm256_cvtepu8_epi16(_mm512_castsi512_si128(packed)), _mm512_castsi512_si256(base)));
        for (size_t half = 0; more > 16 && half < 2; half++) {
            const __m256i some = half ? _mm512_extracti64x4_epi64(packed, 1) : _mm512_castsi512_si256(packed);
            _mm512_storeu_si512(ends + count + 32 * half, _mm512_add_epi16(_mm512_cvtepu8_epi16(some), base));
        }
        count += more;
    }
    return count;
}
