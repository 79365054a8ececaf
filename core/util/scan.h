/* Exclusive scans (prefix sums), which turn the counts of a counting sort into the places where its buckets start. */
#ifndef BARGE_UTIL_SCAN_H
#define BARGE_UTIL_SCAN_H

#include <barge/base.h>

/* Sets `starts[i]` to the sum of the counts before i, for each i below `count`, and returns the sum of all. The two
 * arrays may be the same. For CSR offsets, write `starts[count] = barge_scan(counts, count, starts)`. */
static inline uint64_t barge_scan(const uint64_t *counts, size_t count, uint64_t *starts) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t size = counts[i];
        starts[i] = total;
        total += size;
    }
    return total;
}

/* The same for 32-bit counts, such as degrees. */
static inline uint64_t barge_scan_narrow(const uint32_t *counts, size_t count, uint64_t *starts) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        starts[i] = total;
        total += counts[i];
    }
    return total;
}

/* For a stable counting sort whose input is split into `parts`. `cursors[part * stride + bucket]` comes as the number
 * of the part's items in that bucket, and becomes the place of the first of them. Unless it is null, `starts` gets
 * where each bucket starts, and then the total, which is also returned. */
static inline uint64_t barge_scan_parts(uint64_t *cursors, size_t parts, size_t stride, size_t buckets,
                                        uint64_t *starts) {
    uint64_t total = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        if (starts) starts[bucket] = total;
        for (size_t part = 0; part < parts; part++) {
            const uint64_t size = cursors[part * stride + bucket];
            cursors[part * stride + bucket] = total;
            total += size;
        }
    }
    if (starts) starts[buckets] = total;
    return total;
}

#endif
