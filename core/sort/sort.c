/* Radix sort from the most significant end. Each level spreads the range that is really present over its buckets, so
 * crowded keys and long ties cost one more level rather than eight. */
#include "sort_internal.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <string.h>

enum { DIGIT_BITS = 11, MOST_BUCKETS = 1 << DIGIT_BITS, INSERTION_LIMIT = 24, PARALLEL_FROM = 1 << 15 };

typedef struct bounds {
    barge_pair low, high;
} bounds;

typedef struct digit {
    bool of_value;
    uint64_t low;
    unsigned shift;
    size_t buckets; /* 1 if all pairs are equal */
} digit;

static bounds widen(bounds seen, barge_pair low, barge_pair high) {
    return (bounds){{barge_min(seen.low.key, low.key), barge_min(seen.low.value, low.value)},
                    {barge_max(seen.high.key, high.key), barge_max(seen.high.value, high.value)}};
}

static bounds find_bounds(const barge_pair *pairs, size_t count) {
    bounds seen = {{UINT64_MAX, UINT64_MAX}, {0, 0}};
    for (size_t i = 0; i < count; i++) seen = widen(seen, pairs[i], pairs[i]);
    return seen;
}

static digit choose_digit(bounds seen, size_t count) {
    const bool of_value = seen.low.key == seen.high.key;
    const uint64_t low = of_value ? seen.low.value : seen.low.key;
    const uint64_t span = (of_value ? seen.high.value : seen.high.key) - low;
    const unsigned bits = (unsigned)barge_min(barge_bit_width(count) + 1, DIGIT_BITS);
    const unsigned shift = barge_bit_width(span >> bits);
    return (digit){of_value, low, shift, (size_t)(span >> shift) + 1};
}

static inline size_t bucket_of(digit by, barge_pair pair) {
    return (size_t)(((by.of_value ? pair.value : pair.key) - by.low) >> by.shift);
}

static void count_buckets(const barge_pair *pairs, size_t count, digit by, size_t *sizes) {
    memset(sizes, 0, by.buckets * sizeof *sizes);
    for (size_t i = 0; i < count; i++) sizes[bucket_of(by, pairs[i])]++;
}

static void scatter(const barge_pair *pairs, size_t count, digit by, size_t *cursors, barge_pair *into) {
    for (size_t i = 0; i < count; i++) into[cursors[bucket_of(by, pairs[i])]++] = pairs[i];
}

/* Linear when the pairs are nearly in order. `from` and `into` may be the same. */
static void insert_all(const barge_pair *from, size_t count, barge_pair *into) {
    for (size_t i = 0; i < count; i++) {
        const barge_pair pair = from[i];
        size_t place = i;
        for (; place > 0 && barge_pair_less(pair, into[place - 1]); place--) into[place] = into[place - 1];
        into[place] = pair;
    }
}

/* Sorts `pairs` into `result`, which is either `pairs` or `spare`. */
static void sort_serially(barge_pair *pairs, barge_pair *spare, size_t count, barge_pair *result) {
    const digit by = count > INSERTION_LIMIT ? choose_digit(find_bounds(pairs, count), count) : (digit){.buckets = 1};
    if (by.buckets == 1) {
        insert_all(pairs, count, result);
        return;
    }
    size_t cursors[MOST_BUCKETS];
    count_buckets(pairs, count, by, cursors);
    for (size_t bucket = 0, start = 0; bucket < by.buckets; bucket++) {
        const size_t size = cursors[bucket];
        cursors[bucket] = start;
        start += size;
    }
    scatter(pairs, count, by, cursors, spare);
    for (size_t bucket = 0, start = 0; bucket < by.buckets; start = cursors[bucket++])
        if (cursors[bucket] - start > INSERTION_LIMIT)
            sort_serially(spare + start, pairs + start, cursors[bucket] - start, spare + start);
    insert_all(spare, count, result);
}

void barge_sort_serially(barge_pair *pairs, barge_pair *spare, size_t count) {
    sort_serially(pairs, spare, count, pairs);
}

typedef struct sorter {
    size_t parts;
    size_t *cursors; /* MOST_BUCKETS for each part */
    bounds *seen;    /* per part */
} sorter;

/* Scatters `pairs` into `spare` on all threads, and returns the number of buckets, whose bounds are in `starts`. */
static size_t split_in_parallel(sorter team, const barge_pair *pairs, barge_pair *spare, size_t count, size_t *starts) {
    bounds seen = find_bounds(pairs, 0);
    digit by = {0};
#pragma omp parallel num_threads(team.parts)
    {
#pragma omp for
        for (size_t part = 0; part < team.parts; part++) {
            const size_t first = barge_share_start(count, part, team.parts);
            team.seen[part] = find_bounds(pairs + first, barge_share_start(count, part + 1, team.parts) - first);
        }
#pragma omp single
        {
            for (size_t part = 0; part < team.parts; part++)
                seen = widen(seen, team.seen[part].low, team.seen[part].high);
            by = choose_digit(seen, count);
        }
#pragma omp for
        for (size_t part = 0; part < team.parts; part++) {
            const size_t first = barge_share_start(count, part, team.parts);
            count_buckets(pairs + first, barge_share_start(count, part + 1, team.parts) - first, by,
                          team.cursors + part * MOST_BUCKETS);
        }
#pragma omp single
        for (size_t bucket = 0, start = 0; bucket < by.buckets; bucket++) {
            starts[bucket] = start;
            for (size_t part = 0; part < team.parts; part++) {
                const size_t size = team.cursors[part * MOST_BUCKETS + bucket];
                team.cursors[part * MOST_BUCKETS + bucket] = start;
                start += size;
            }
        }
#pragma omp for
        for (size_t part = 0; part < team.parts; part++) {
            const size_t first = barge_share_start(count, part, team.parts);
            scatter(pairs + first, barge_share_start(count, part + 1, team.parts) - first, by,
                    team.cursors + part * MOST_BUCKETS, spare);
        }
    }
    starts[by.buckets] = count;
    return by.buckets;
}

static void sort_in_parallel(sorter team, barge_pair *pairs, barge_pair *spare, size_t count, size_t wanted,
                             barge_pair *result) {
    size_t starts[MOST_BUCKETS + 1];
    size_t buckets = split_in_parallel(team, pairs, spare, count, starts);
    if (buckets == 1) return; /* all are equal, and both arrays hold them */
    while (buckets > 0 && starts[buckets - 1] >= wanted) buckets--;
    const size_t crowded = barge_max(count / (4 * team.parts), PARALLEL_FROM);
#pragma omp parallel for schedule(dynamic) num_threads(team.parts)
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        const size_t start = starts[bucket], size = starts[bucket + 1] - start;
        if (size <= crowded) sort_serially(spare + start, pairs + start, size, result + start);
    }
    for (size_t bucket = 0; bucket < buckets; bucket++) {
        const size_t start = starts[bucket], size = starts[bucket + 1] - start;
        if (size > crowded) sort_in_parallel(team, spare + start, pairs + start, size, wanted - start, result + start);
    }
}

bool barge_sort(barge_context *context, barge_pair *pairs, size_t count, size_t wanted) {
    const size_t parts = (size_t)barge_threads(context);
    barge_pair *spare = barge_allocate(context, count, sizeof *spare);
    const sorter team = {parts, barge_allocate(context, parts * MOST_BUCKETS, sizeof(size_t)),
                         barge_allocate(context, parts, sizeof(bounds))};
    const bool allocated = spare && team.cursors && team.seen;
    if (allocated && count < PARALLEL_FROM)
        sort_serially(pairs, spare, count, pairs);
    else if (allocated)
        sort_in_parallel(team, pairs, spare, count, wanted, pairs);
    barge_free(spare);
    barge_free(team.cursors);
    barge_free(team.seen);
    return allocated;
}
